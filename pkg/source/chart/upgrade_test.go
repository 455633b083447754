package chart_test

import (
	"slices"
	"strings"
	"testing"

	"dekube/pkg/manifest"
	"dekube/pkg/source/sourcetest"
)

// upgraded installs a chart, and upgrades it to the same.
func upgraded(t *testing.T, files map[string]string) (before, after *manifest.Set, err error) {
	t.Helper()
	in := sourcetest.Read(t, newChart(t, files), sourcetest.Env())
	objects, _, err := in.Releases[0].Upgrade(t.Context(), in.Objects, 2)
	return manifest.NewSet(in.Objects...), manifest.NewSet(objects...), err
}

func TestAnUpgradeKeepsPasswordsAndSeesTheLastRelease(t *testing.T) {
	before, after, err := upgraded(t, map[string]string{"templates/a.yaml": `
{apiVersion: v1, kind: Secret, metadata: {name: careless}, stringData: {password: "{{ randAlphaNum 16 }}"}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: conf}
data: {trail: "{{ dig "data" "trail" "" (lookup "v1" "ConfigMap" "shop" "conf") }} {{ .Release.Revision }}:{{ .Release.IsUpgrade }}"}`})
	if err != nil {
		t.Fatal(err)
	}
	if got := after.ConfigMap("shop", "conf").Data["trail"]; got != " 1:false 2:true" {
		t.Errorf("the trail is %q", got)
	}
	if !slices.Equal(before.Secret("shop", "careless").Data["password"], after.Secret("shop", "careless").Data["password"]) {
		t.Error("the password has changed")
	}
}

func TestWhatHelmLeavesSurvivesAnUpgrade(t *testing.T) {
	_, after, err := upgraded(t, map[string]string{"templates/a.yaml": `{{ if .Release.IsInstall }}
{apiVersion: v1, kind: Secret, metadata: {name: kept, annotations: {helm.sh/resource-policy: keep}}}
---
{apiVersion: v1, kind: Secret, metadata: {name: hook, annotations: {helm.sh/hook: pre-install}}}
---
{apiVersion: v1, kind: Secret, metadata: {name: deleted, annotations: {helm.sh/hook: pre-install, helm.sh/hook-delete-policy: hook-succeeded}}}
---
{apiVersion: v1, kind: Secret, metadata: {name: plain}}
{{ end }}`})
	if got := sourcetest.Names(after.All()); err != nil || !slices.Equal(got, []string{"Secret shop/hook", "Secret shop/kept"}) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestNotesMayRefuseAnUpgradeButNotForItsPasswords(t *testing.T) {
	for reason, refused := range map[string]bool{"give your current PASSWORDS": false, "upgrade to version 2 first": true} {
		_, _, err := upgraded(t, map[string]string{"templates/NOTES.txt": `{{ if .Release.IsUpgrade }}{{ fail "` + reason + `" }}{{ end }}`})
		if (err != nil) != refused || refused && !strings.Contains(err.Error(), reason) {
			t.Errorf("%s: got %v", reason, err)
		}
	}
}
