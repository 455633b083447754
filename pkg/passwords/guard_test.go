package passwords_test

import (
	"strings"
	"testing"

	"dekube/internal/converttest"
	"dekube/pkg/builtin"
	"dekube/pkg/passwords"
)

func (p *project) has(service, name, want string) {
	p.t.Helper()
	if got := p.variable(service, name); got != want || want == "" {
		p.t.Errorf("%s of %s is %q, and should be %q", name, service, got, want)
	}
}

func TestPipe(t *testing.T) {
	p := newProject(t)
	input := func(password string) string {
		return database("db", "PASSWORD: "+password) + client("URL: db://app:"+strings.ReplaceAll(password, "@", "%40")+"@db")
	}
	p.must(passwords.Stop, p.pipe(input("never-used")))
	p.must(passwords.Stop, p.pipe(input("first@password")))
	p.fill()
	p.must(passwords.Stop, p.pipe(input("first@password")))
	p.Conversion.Force = true
	p.stops(passwords.Stop, p.pipe(input("second@password")), "Secret shop/db, key PASSWORD", "claim shop/rows (folder ./data/rows)")

	for _, choice := range []passwords.Choice{passwords.Keep, passwords.Stop} {
		p.must(choice, p.pipe(input("second@password")))
		p.has("db", "PASSWORD", "first@password")
		p.has("web", "URL", "db://app:first%40password@db")
		p.WantReported("secret-kept", "Secret shop/db")
		p.WantHidden("first%40", "second%40")
	}
	p.stops(passwords.Stop, p.pipe(input("third@password")))
	p.must(passwords.Replace, p.pipe(input("third@password")))
	p.must(passwords.Stop, p.pipe(input("third@password")))
	p.has("db", "PASSWORD", "third@password")
	if _, replaced, _ := strings.Cut(p.Read(".dekube/state/state.json"), "replaced-secrets"); !strings.Contains(replaced, `"first@password"`) {
		t.Errorf("the old password is not in %s", replaced)
	}
}

func TestPasswordIsFollowedWhereverThePodGetsIt(t *testing.T) {
	const secret = "{apiVersion: v1, kind: Secret, metadata: {name: NAME}, stringData: {key: VALUE}}\n---\n"
	for name, pod := range map[string][2]string{
		"variable":  {"", "env: [{name: A, valueFrom: {secretKeyRef: {name: NAME, key: key}}}], volumeMounts: ["},
		"literal":   {"", "env: [{name: DB_PASSWORD, value: VALUE}], volumeMounts: ["},
		"file":      {", {name: s, secret: {secretName: NAME}}", "volumeMounts: [{name: s, mountPath: /s}, "},
		"projected": {", {name: s, projected: {sources: [{secret: {name: NAME, items: [{key: key, path: a/b}]}}]}}", "volumeMounts: [{name: s, mountPath: /s, subPath: a/b}, "},
	} {
		input := func(name, value string) string {
			return strings.NewReplacer("NAME", name, "VALUE", value).Replace(secret +
				"{apiVersion: v1, kind: Pod, metadata: {name: db}, spec: {volumes: [{name: d, persistentVolumeClaim: {claimName: rows}}" + pod[0] +
				"], containers: [{name: c, image: i, " + pod[1] + "{name: d, mountPath: /d}]}]}}")
		}
		for _, lost := range [][]string{nil, {".dekube/state"}} {
			t.Run(name, func(t *testing.T) {
				p := newProject(t)
				p.must(passwords.Stop, p.pipe(input("one", "first-password")))
				p.fill()
				p.remove(lost...)
				p.Conversion.Force = true
				p.stops(passwords.Stop, p.pipe(input("two", "second-password")), "shop/rows")
				p.must(passwords.Keep, p.pipe(input("two", "second-password")))
				var all string
				for name, text := range p.files() {
					if !strings.HasPrefix(name, ".dekube/") {
						all += text
					}
				}
				if !strings.Contains(all, "first-password") || strings.Contains(all, "second-password") {
					t.Errorf("the output is\n%s", all)
				}
			})
		}
	}
}

func TestWhatMayChange(t *testing.T) {
	p := newProject(t)
	input := func(text string) string {
		return database("db", "ca: '-----BEGIN CERTIFICATE-----"+text+"'", "tls.key: "+text) + client("PASSWORD: "+text)
	}
	p.must(passwords.Stop, p.pipe(input("first-text")))
	p.fill()
	p.must(passwords.Stop, p.pipe(input("second-text")))
}

func TestChartValues(t *testing.T) {
	template := `{{ $p := .Values.password | default "postgres" }}{{ $g := randAlphaNum 12 }}` + database("db",
		"PASSWORD: {{ $p }}", "HASH: {{ sha256sum $p }}", "USER: {{ .Values.username }}", "LEVEL: {{ .Release.Name }}",
		"URL: db://app:{{ $p }}@{{ .Release.Name }}", `CONF: "host {{ .Release.Name }}\nadmin {{ $g }}"`)
	p := newProject(t)
	p.must(passwords.Stop, p.chart(template, "one", "username=a", "password=first-password"))
	p.fill()
	p.must(passwords.Stop, p.chart(template, "two", "username=b", "password=second-password"))
	p.has("db", "URL", "db://app:second-password@two")
	p.stops(passwords.Stop, p.chart(template, "two", "username=postgres"), "key PASSWORD", "key HASH", "key URL")
	p.must(passwords.Keep, p.chart(template, "two", "username=b"))
	p.has("db", "PASSWORD", "second-password")
	p.has("db", "URL", "db://app:second-password@two")
}

var generating = `{{ $p := .Values.password | default (randAlphaNum 20) }}` +
	database("{{ .Release.Name }}-db", "PASSWORD: {{ quote $p }}", `CONF: "host {{ .Release.Name }}\nadmin {{ $p }}"`) + client("LOGIN: app/{{ $p }}")

func TestDroppedSetDoesNotBringBackAnother(t *testing.T) {
	p := newProject(t)
	p.must(passwords.Stop, p.chart(generating, "one"))
	p.must(passwords.Stop, p.chart(generating, "one", "password=from-the-user"))
	p.fill()
	p.stops(passwords.Stop, p.chart(generating, "one"), "key PASSWORD")
	p.must(passwords.Keep, p.chart(generating, "two"))
	p.has("db", "CONF", "host two\nadmin from-the-user")
	p.has("web", "LOGIN", "app/from-the-user")
}

func TestLostState(t *testing.T) {
	for _, swarm := range []bool{false, true} {
		p := newProject(t)
		if p.Conversion.Force = true; swarm {
			p.Pipeline = builtin.Swarm
		}
		p.must(passwords.Stop, p.chart(generating, "one"))
		password := p.variable("db", "PASSWORD")
		p.fill()
		p.must(passwords.Stop, p.chart(generating, "two"))
		p.has("db", "PASSWORD", password)

		p.remove(".dekube/state")
		p.stops(passwords.Stop, p.chart(generating, "two"), "Secret shop/two-db, key PASSWORD")
		for _, choice := range []passwords.Choice{passwords.Keep, passwords.Stop} {
			p.must(choice, p.chart(generating, "two"))
			p.has("db", "PASSWORD", password)
			p.has("web", "LOGIN", "app/"+password)
		}

		// With a named volume, this is what a clone looks like, until `up` asks the engine.
		if p.remove(".dekube/state", "secrets"); swarm {
			p.must(passwords.Stop, p.chart(generating, "two"))
			continue
		}
		p.stops(passwords.Keep, p.chart(generating, "two"), "from a backup")
		p.must(passwords.Stop, p.chart(generating, "two", "password="+password))
	}
}

func TestDataThatMovesKeepsItsRecord(t *testing.T) {
	for name, settings := range map[string]string{"claim": "volumes: {renamed: {host_path: rows}}", "folder": "volume_root: ./moved"} {
		p := newProject(t)
		p.must(passwords.Stop, p.pipe(database("db", "PASSWORD: first-password")))
		p.fill()
		p.put("moved/rows/table", "rows")
		p.Write("dekube.yaml", settings)
		input := database("db", "PASSWORD: second-password")
		if name == "claim" {
			input = strings.ReplaceAll(input, "rows", "renamed")
		}
		p.remove("secrets")
		p.must(passwords.Keep, p.pipe(input))
		converttest.Equal(t, name, p.variable("db", "PASSWORD"), "first-password")
	}
}

func TestOverrides(t *testing.T) {
	p := newProject(t)
	set := func(value string) { p.Write("dekube.yaml", "overrides: {db: {environment: {PASSWORD: '"+value+"'}}}") }
	set("first-password")
	p.must(passwords.Stop, p.chart(generating, "one"))
	p.fill()
	set("second-password")
	p.must(passwords.Stop, p.chart(generating, "one"))
	p.Write("dekube.yaml", "name: shop")
	p.stops(passwords.Stop, p.chart(generating, "one"), "key PASSWORD")
	p.must(passwords.Keep, p.chart(generating, "one"))
	p.has("db", "PASSWORD", "second-password")

	p = newProject(t)
	set("$secret:apart:key")
	input := func(value string) string {
		return "{apiVersion: v1, kind: Secret, metadata: {name: apart}, stringData: {key: " + value + "}}\n---\n" + database("db", "USER: app")
	}
	p.must(passwords.Stop, p.pipe(input("first-password")))
	p.fill()
	p.stops(passwords.Stop, p.pipe(input("second-password")), "PASSWORD")
	p.must(passwords.Keep, p.pipe(input("second-password")))
	p.has("db", "PASSWORD", "first-password")
}
