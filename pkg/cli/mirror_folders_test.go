package cli

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

func TestEveryCloneHasTheSameOrigin(t *testing.T) {
	for _, remote := range []string{"git@example.com:Shop/deploy.git", "https://me:token@example.com/shop/deploy", "ssh://git@example.com:22/shop/deploy.git/"} {
		dir := t.TempDir()
		for _, args := range [][]string{{"init"}, {"remote", "add", "origin", remote}} {
			if out, err := exec.Command("git", append([]string{"-C", dir}, args...)...).CombinedOutput(); err != nil {
				t.Fatalf("%v: %s", err, out)
			}
		}
		if err := os.Mkdir(filepath.Join(dir, "base"), 0o700); err != nil {
			t.Fatal(err)
		}
		if got := (folderOrigins{}).of(t.Context(), filepath.Join(dir, "base")); got != "file/shop/deploy/base" {
			t.Errorf("%s: got %q", remote, got)
		}
	}
}
