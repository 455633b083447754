package generated_test

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"maps"
	"strings"
	"testing"

	"golang.org/x/crypto/bcrypt"
	helmchart "helm.sh/helm/v3/pkg/chart"
	corev1 "k8s.io/api/core/v1"
	"pgregory.net/rapid"

	"dekube/internal/property"
	"dekube/pkg/manifest"
	"dekube/pkg/source"
	"dekube/pkg/source/chart"
	"dekube/pkg/source/generated"
	"dekube/pkg/source/sourcetest"
	"dekube/pkg/state"
)

// project is a chart, and the state that its runs share.
type project struct {
	*testing.T
	folder string
	env    source.Env
}

func newProject(t *testing.T, template string) *project {
	p := &project{t, t.TempDir(), sourcetest.Env()}
	p.release("1.0.0", template)
	return p
}

func (p *project) release(version, template string) {
	sourcetest.Write(p, p.folder, map[string]string{
		"Chart.yaml": "{apiVersion: v2, name: app, version: " + version + "}", "templates/all.yaml": template,
	})
}

// run gives the data of the Secrets, by "name/key".
func (p *project) run(set ...string) map[string]string {
	p.Helper()
	s := chart.Source{Location: chart.Location{Chart: p.folder}, Namespace: "shop"}
	s.Values.Values = set
	return secretData(sourcetest.Read(p, s, p.env).Objects)
}

func secretData(objects []*manifest.Object) map[string]string {
	data := map[string]string{}
	for _, o := range objects {
		for key, value := range o.Value.(*corev1.Secret).Data {
			data[o.Name+"/"+key] = string(value)
		}
	}
	return data
}

func secret(name string, lines ...string) string {
	return "---\napiVersion: v1\nkind: Secret\nmetadata:\n  name: " + name + "\nstringData:\n  " + strings.Join(lines, "\n  ") + "\n"
}

func same(t *testing.T, before, after map[string]string, keys ...string) {
	t.Helper()
	for _, key := range keys {
		if before[key] == "" || before[key] != after[key] {
			t.Errorf("%s was %q, and is now %q", key, before[key], after[key])
		}
	}
}

func TestEveryRandomFunctionIsReplayed(t *testing.T) {
	var lines []string
	for i, call := range []string{
		"randAlphaNum 20", "randAlpha 20", "randNumeric 20", "randAscii 20", "randBytes 20", "randInt 0 1000000000", "uuidv4",
		`shuffle "abcdefghijklmnopqrstuvwxyz"`, "now", `bcrypt "a"`, `htpasswd "a" (randAlpha 9)`, `encryptAES "key" "text"`,
		`genPrivateKey "ecdsa"`, `(genCA "ca" 9).Cert`, `(genSelfSignedCert "a" nil nil 9).Key`, `(genSignedCert "a" nil nil 9 (genCA "b" 9)).Cert`,
		`(genCAWithKey "ca" 9 (genPrivateKey "ed25519")).Cert`, `tpl "{{ randAlpha 30 }}" .`, `printf "salt%s" (randAlpha 9) | sha256sum`,
	} {
		lines = append(lines, fmt.Sprintf("k%d: {{ %s | quote }}", i, call))
	}
	template := secret("all", lines...)
	p := newProject(t, template)
	first := p.run()
	saved, _ := p.env.State.Bytes()
	if second := p.run(); !maps.Equal(first, second) {
		t.Errorf("first %q\nsecond %q", first, second)
	}
	if again, _ := p.env.State.Bytes(); string(again) != string(saved) {
		t.Error("the second run changed the state")
	}
	for key, value := range newProject(t, template).run() {
		if value == first[key] {
			t.Errorf("two projects share %s", key)
		}
	}
}

func TestMapsAreListedInOrder(t *testing.T) {
	p := newProject(t, `{{ $d := dict "d" 4 "a" 1 "c" 3 "e" 5 "b" 2 }}`+"\n"+secret("s", "k: {{ keys $d | join \"\" }}{{ values $d | join \"\" }}"))
	if got := p.run()["s/k"]; got != "abcde12345" {
		t.Errorf("got %q", got)
	}
}

// However users come, go and set their own passwords, each has one generated password of its own.
func TestNoPasswordGoesToAnother(t *testing.T) {
	const value = "{{ if eq $how \"set\" }}mine{{ else }}{{ %s }}{{ end }}"
	each := func(body string) string { return "{{ range $name, $how := .Values.users }}\n" + body + "\n{{ end }}" }
	for name, template := range map[string]string{
		"keys":    secret("s", "x: z", each("  {{ $name }}: "+fmt.Sprintf(value, "randAlpha 12"))),
		"secrets": each(secret("{{ $name }}", "password: "+fmt.Sprintf(value, `randAlpha 12 | upper | trunc 10 | quote`))),
		"hashed":  secret("s", "x: z", each("  {{ $name }}: "+fmt.Sprintf(value, "randAlpha 12 | sha256sum | quote"))),
		"file":    secret("s", "file: |", "  #", each("    {{ $name }}="+fmt.Sprintf(value, "randAlpha 12"))),
	} {
		t.Run(name, func(t *testing.T) {
			// Within one file, a user who takes another's turn looks just like one who was renamed.
			p, mayRename := newProject(t, template), name == "file"
			property.Check(t, func(r *rapid.T) {
				p.env = sourcetest.Env()
				passwords, owners := map[string]string{}, map[string]string{}
				for run := range 5 {
					users := []string{"users.z=generated"}
					for _, user := range []string{"a", "b", "c"} {
						// A password that was set before any was generated is kept, which is another test's.
						how := rapid.SampledFrom([]string{"off", "generated", "set"}).Draw(r, user)
						if how == "generated" || how == "set" && run > 0 && passwords[user] != "" {
							users = append(users, "users."+user+"="+how)
						}
					}
					for user, got := range byUser(p.run(users...)) {
						if strings.Contains(strings.Join(users, " "), "users."+user+"=set") {
							if got != "mine" {
								r.Fatalf("%s has %q, not what was set", user, got)
							}
						} else if want, had := passwords[user]; had && got != want || owners[got] != "" && owners[got] != user && !mayRename {
							r.Fatalf("run %d: %s has %q (%s's), and had %q", run, user, got, owners[got], want)
						} else {
							passwords[user], owners[got] = got, user
						}
					}
				}
			})
		})
	}
}

func byUser(data map[string]string) map[string]string {
	users := map[string]string{}
	for key, value := range data {
		if key != "s/x" && key != "s/file" {
			users[strings.TrimSuffix(strings.TrimPrefix(key, "s/"), "/password")] = value
		}
	}
	for _, line := range strings.Fields(data["s/file"]) {
		if user, password, ok := strings.Cut(line, "="); ok {
			users[user] = password
		}
	}
	return users
}

func TestPasswordsInOneFile(t *testing.T) {
	p := newProject(t, secret("s", "file: |", "  {{- range .Values.users }}", "  {{ . }}={{ randAlpha 12 }}", "  {{- end }}"))
	first := byUser(p.run("users={b,c}"))
	more := byUser(p.run("users={a,c,b}"))
	same(t, first, more, "b", "c")
	if more["a"] == more["b"] || more["a"] == more["c"] {
		t.Error("the added user has another's password")
	}
	if renamed := byUser(p.run("users={a,x,b}")); renamed["x"] != first["c"] {
		t.Error("a renamed user lost its password")
	}
}

func TestUpgrade(t *testing.T) {
	p := newProject(t, secret("db", "admin: {{ randAlpha 10 }}", "user: {{ randAlpha 10 }}")+secret("old", "token: {{ uuidv4 }}"))
	before := p.run()
	p.release("2.0.0", secret("db", "added: {{ randAlpha 10 }}", "user: {{ randAlphaNum 32 | quote }}", "admin: {{ randAlpha 10 }}")+
		secret("renamed", "token: {{ uuidv4 }}"))
	after := p.run()
	same(t, before, after, "db/admin", "db/user")
	if added := after["db/added"]; added == after["db/admin"] || added == after["db/user"] {
		t.Error("the added password is another's")
	}
	if after["renamed/token"] != before["old/token"] {
		t.Error("the token did not follow its Secret's new name")
	}
}

func TestPasswordThatIsNoLongerPassedStays(t *testing.T) {
	p := newProject(t, secret("db", "password: {{ .Values.password | default (randAlpha 10) }}"))
	for _, set := range [][]string{{"password=from-the-user"}, nil, nil} {
		if got := p.run(set...)["db/password"]; got != "from-the-user" {
			t.Errorf("with %v: got %q", set, got)
		}
	}
}

const derived = `{{ $password := .Values.password | default (randAlpha 12) }}{{ $ca := genCA "ca" 30 }}
{{ $leaf := genSignedCert "leaf" nil (list (.Values.host | default "a.test")) 30 $ca }}
`

var derivedFields = []string{
	"password: {{ $password }}", "hash: {{ bcrypt $password }}", `url: db://app:{{ $password }}@{{ .Values.host | default "a.test" }}/db`,
	"ca: {{ $ca.Cert | quote }}", "cert: {{ $leaf.Cert | quote }}", "key: {{ $leaf.Key | quote }}",
}

// consistent checks that the values of derivedFields fit each other, and a host.
func consistent(t *testing.T, data map[string]string, host string) {
	t.Helper()
	if data["s/url"] != "db://app:"+data["s/password"]+"@"+host+"/db" {
		t.Errorf("the URL is %q", data["s/url"])
	}
	if err := bcrypt.CompareHashAndPassword([]byte(data["s/hash"]), []byte(data["s/password"])); err != nil {
		t.Error(err)
	}
	pair, err := tls.X509KeyPair([]byte(data["s/cert"]), []byte(data["s/key"]))
	if err != nil {
		t.Fatal(err)
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(data["s/ca"]))
	if _, err := pair.Leaf.Verify(x509.VerifyOptions{Roots: roots, DNSName: host}); err != nil {
		t.Error(err)
	}
}

// Both ways of keeping values must let a change through to all that depends on it.
func TestDerivedValuesFollowChanges(t *testing.T) {
	template := derived + secret("s", derivedFields...)
	p, saved := newProject(t, template), state.New()
	compared := func(set ...string) map[string]string {
		var renderings [2][]*manifest.Object
		for i := range renderings {
			s := chart.Source{Location: chart.Location{Chart: p.folder}, Namespace: "shop"}
			s.Values.Values = set
			renderings[i] = sourcetest.Read(t, s, sourcetest.Env()).Objects
		}
		objects, err := generated.Keep(source.Env{State: saved}, renderings[0], renderings[1])
		if err != nil {
			t.Fatal(err)
		}
		return secretData(objects)
	}
	for _, run := range []func(...string) map[string]string{p.run, compared} {
		first := run()
		consistent(t, first, "a.test")
		same(t, first, run(), "s/password", "s/hash", "s/url", "s/ca", "s/cert", "s/key")
		moved := run("host=b.test")
		consistent(t, moved, "b.test")
		same(t, first, moved, "s/password", "s/hash")
		set := run("host=b.test", "password=from-the-user")
		consistent(t, set, "b.test")
		same(t, moved, set, "s/ca", "s/cert", "s/key")
		if set["s/password"] != "from-the-user" {
			t.Errorf("the password is %q", set["s/password"])
		}
		back := run("host=b.test")
		consistent(t, back, "b.test")
		same(t, first, back, "s/password")
	}
}

func TestExpiredCertificateIsRenewed(t *testing.T) {
	p := newProject(t, secret("s", `ca: {{ (genCA "ca" -1).Cert | quote }}`))
	if first := p.run(); first["s/ca"] == p.run()["s/ca"] {
		t.Error("it was kept")
	}
}

func TestChartThatGeneratesNothingIsRenderedOnce(t *testing.T) {
	saved, renderings := state.New(), 0
	for range 2 {
		_, err := generated.Replay(source.Env{State: saved}, generated.Release{Chart: &helmchart.Chart{Metadata: &helmchart.Metadata{}}}, func() (int, []*manifest.Object, error) {
			renderings++
			return renderings, nil, nil
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	if renderings != 2 {
		t.Errorf("%d renderings in two runs", renderings)
	}
}
