package manifest

import (
	"encoding/base64"
	"slices"
	"strings"
	"testing"
)

func TestSOPSIsRefused(t *testing.T) {
	const cipher = "ENC[AES256_GCM,data:AAAA,iv:AAAA,tag:AAAA,type:str]"
	const secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: db}\n"
	for _, text := range []string{
		secret + "stringData:\n  password: " + cipher + "\nsops: {version: 3.9.0}",
		secret + "data:\n  password: " + cipher,
		secret + "data:\n  url: " + base64.StdEncoding.EncodeToString([]byte("db://app:"+cipher+"@db")),
		"apiVersion: v1\nkind: ConfigMap\nmetadata: {name: db}\ndata:\n  a: " + cipher + "\nsops: {version: 3.9.0}",
		"apiVersion: " + cipher + "\nkind: " + cipher + "\nmetadata:\n  name: " + cipher,
	} {
		objects, err := Read([]byte(text), "in.yaml")
		if len(objects) > 0 || err == nil || !strings.Contains(err.Error(), "sops decrypt") || strings.Contains(err.Error(), "AAAA") {
			t.Errorf("%s\ngives %v", text, err)
		}
	}
	if _, err := Read([]byte(secret+"stringData:\n  app.yaml: |\n    a: "+cipher+"\n    sops: {lastmodified: now}"), "in.yaml"); err != nil {
		t.Errorf("a file for the application to decrypt: %v", err)
	}
}

func TestValuesOfRefusedSecrets(t *testing.T) {
	got := SecretValues(Read([]byte(`
{apiVersion: v1, kind: Secret, metadata: {name: a}, data: {plain: "not base64!", fine: aHVudGVyMg==}}
---
{apiVersion: v1, kind: Secret, metadata: {name: b}, stringData: {pin: 12345678901}}
---
{apiVersion: v1, kind: Secret, metadata: {name: c}, stringData: {valid: one}}`), "in.yaml"))
	slices.Sort(got)
	if want := []string{"12345678901", "aHVudGVyMg==", "hunter2", "not base64!", "one"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
