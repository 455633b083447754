package generated_test

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"testing"

	"dekube/pkg/manifest"
	"dekube/pkg/source"
	"dekube/pkg/source/chart"
	"dekube/pkg/source/generated"
	"dekube/pkg/source/sourcetest"
	"dekube/pkg/state"
)

// as renders one release of a project that also has the others.
func (p *project) as(namespace, release string, others ...string) map[string]string {
	p.Helper()
	p.env.OtherReleases = others
	return secretData(sourcetest.Read(p, chart.Source{Location: chart.Location{Chart: p.folder}, Namespace: namespace, Release: release}, p.env).Objects)
}

var perRelease = secret("{{ .Release.Name }}-db", "password: {{ randAlpha 12 }}", `hash: {{ printf "salt%s" (randAlpha 9) | sha256sum | quote }}`)

func TestEachReleaseHasItsOwnValues(t *testing.T) {
	p := newProject(t, perRelease)
	one := p.as("shop", "one")
	two := p.as("shop", "two", "one")
	if one["one-db/password"] == two["two-db/password"] || one["one-db/hash"] == two["two-db/hash"] {
		t.Errorf("%v and %v", one, two)
	}
	same(t, one, p.as("shop", "one", "two"), "one-db/password", "one-db/hash")
	same(t, two, p.as("elsewhere", "two", "one"), "two-db/password", "two-db/hash")
	if renamed := p.as("shop", "three", "two"); renamed["three-db/password"] != one["one-db/password"] || renamed["three-db/hash"] != one["one-db/hash"] {
		t.Errorf("the renamed release has %v, and had %v", renamed, one)
	}
}

// Release 0.1.0 wrote testdata/single.json, for the release "one" of perRelease.
func TestSingleEntryIsMigrated(t *testing.T) {
	want := map[string]string{"one-db/password": "mgPTcMKUwmcG", "one-db/hash": "59f0d2ce9e5feaf0aea966d690710ac1812fae7b6cab0ad1c9236a3f94b3593e"}
	for _, order := range [][]string{{"one"}, {"one", "two"}, {"two", "one"}} {
		p := newProject(t, perRelease)
		data, err := os.ReadFile("testdata/single.json")
		if err == nil {
			p.env.State, err = state.Parse(data)
		}
		if err != nil {
			t.Fatal(err)
		}
		for range 2 {
			for i, release := range order {
				got := p.as("shop", release, slices.Delete(slices.Clone(order), i, i+1)...)
				if release == "one" && !maps.Equal(got, want) || got["two-db/password"] == want["one-db/password"] || got["two-db/hash"] == want["one-db/hash"] {
					t.Errorf("%v: %s has %v", order, release, got)
				}
			}
		}
	}
}

func TestUpgradeThatGeneratesOtherwise(t *testing.T) {
	ways := []string{"randAlphaNum 16", "uuidv4", "randBytes 24", "randAlphaNum 16 | b64enc", "randAlpha 9 | sha256sum | trunc 20"}
	template := func(way string) string {
		return "{{ $p := " + way + " }}\n" + secret("db", "password: {{ quote $p }}", "url: db://app:{{ urlquery $p }}@db")
	}
	for _, from := range ways {
		for _, to := range ways {
			p := newProject(t, template(from))
			before := p.run()
			p.release("2.0.0", template(to))
			same(t, before, p.run(), "db/password", "db/url")
			same(t, before, p.run(), "db/password", "db/url")
		}
	}
}

func TestCallAddedBeforeAJoinedValue(t *testing.T) {
	const joined = `key: {{ printf "%s-%s-%s" .Release.Name (randAlpha 9) (randAlpha 9) | sha256sum | quote }}`
	p := newProject(t, secret("db", joined))
	before := p.run()
	p.release("2.0.0", secret("db", "added: {{ randAlpha 9 }}", joined))
	same(t, before, p.run(), "db/key")
}

// On an upgrade, a chart takes from the last release what it would otherwise generate.
func TestRenderingThatLooksUpTheLastRelease(t *testing.T) {
	p := newProject(t, `{{ $last := (lookup "v1" "Secret" "shop" "db").data | default dict }}`+"\n"+
		secret("db", "first: {{ if $last.first }}{{ b64dec $last.first }}{{ else }}{{ randAlpha 12 }}{{ end }}", "second: {{ randAlpha 12 }}"))
	s := chart.Source{Location: chart.Location{Chart: p.folder}, Namespace: "shop"}
	installed := sourcetest.Read(t, s, p.env).Objects
	for _, last := range [][]*manifest.Object{installed, nil, installed} {
		p.env.Earlier = last
		same(t, secretData(installed), p.run(), "db/first", "db/second")
	}
}

func TestComparedValueFollowsItsNamespace(t *testing.T) {
	env, count := source.Env{State: state.New()}, 0
	run := func(namespaces ...string) (passwords []string) {
		var renderings [2][]*manifest.Object
		for i := range renderings {
			for _, namespace := range namespaces {
				count++
				objects, err := manifest.Read(fmt.Appendf(nil, "{apiVersion: v1, kind: Secret, metadata: {name: db, namespace: %s}, stringData: {p: random%d}}", namespace, count), "db.yaml")
				if err != nil {
					t.Fatal(err)
				}
				renderings[i] = append(renderings[i], objects...)
			}
		}
		objects, err := generated.Keep(env, renderings[0], renderings[1])
		if err != nil {
			t.Fatal(err)
		}
		for _, o := range objects {
			passwords = append(passwords, string(o.Data()["p"]))
		}
		return passwords
	}
	first := run("a")
	both := run("a", "b")
	if moved := run("c", "b"); both[0] != first[0] || both[1] == first[0] || !slices.Equal(moved, both) {
		t.Errorf("%v, then %v, then %v", first, both, moved)
	}
}
