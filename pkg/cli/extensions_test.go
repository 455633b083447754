package cli

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"dekube/pkg/source/sourcetest"
)

func TestExtensionsAreListedInOrder(t *testing.T) {
	project := sourcetest.Folder(t, map[string]string{"dekube.yaml": "extensions: {early: {enabled: false}}"})
	var listing, messages strings.Builder
	args := []string{"extensions", "--extensions-dir", filepath.Join("..", "..", "examples", "extensions"), "--output-dir", project}
	if code := New(nil, &listing, &messages).Run(t.Context(), args); code != ExitDone {
		t.Fatalf("exit %d: %s", code, &messages)
	}
	rows := []string{
		`converter +redis +1000 +true +\S+redis_converter.star +Redis`, `converter +cnpg +- +true +built-in`,
		`rewriter +edge`, `rewriter +nginx`,
		`transform +early +500 +false`, `transform +add-whoami +1000 +true`, `transform +remap-ports +1500 +false +built-in`,
		`transform +flatten-internal-urls +2000 +true +\S+\.star`, `transform +fix-permissions +8000`,
	}
	if !regexp.MustCompile(`(?s)` + strings.Join(rows, `.*`)).MatchString(listing.String()) {
		t.Error(listing.String())
	}
}
