//go:build e2e

// Package routing_test sends real requests through the real proxies.
package routing_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/crypto/bcrypt"
	"k8s.io/client-go/util/cert"

	"dekube/test/lab"
)

const password = "open sesame"

// features are the files in testdata that are served together.
var features = []string{"spec", "nginx", "haproxy", "traefik", "gateway"}

// setup is an output folder, and the Secrets that the routes in testdata name.
type setup struct {
	out, secrets string
	// front is the certificate of secure.example, and hash is the password's.
	front, hash []byte
}

func newSetup(t *testing.T) *setup {
	t.Helper()
	s := &setup{out: t.TempDir(), secrets: filepath.Join(t.TempDir(), "secrets.json")}
	var items []any
	secret := func(name string, data map[string][]byte) {
		items = append(items, map[string]any{"apiVersion": "v1", "kind": "Secret", "metadata": map[string]string{"name": name}, "data": data})
	}
	keyPair := func(name string, hosts ...string) []byte {
		chain, key, err := cert.GenerateSelfSignedCertKey(hosts[0], nil, hosts[1:])
		must(t, err)
		secret(name, map[string][]byte{"tls.crt": chain, "tls.key": key, "ca.crt": chain})
		return chain
	}
	s.front = keyPair("front", "secure.example", "tls.gateway.example")
	keyPair("backend", "backend.internal")
	var err error
	s.hash, err = bcrypt.GenerateFromPassword([]byte(password), bcrypt.MinCost)
	must(t, err)
	secret("users", map[string][]byte{"auth": fmt.Appendf(nil, "ann:%s\r\nimport:%[1]s\n", s.hash)})
	secret("user-keys", map[string][]byte{"ann": s.hash})
	secret("plain-user", map[string][]byte{"username": []byte("ann"), "password": []byte(password)})
	secret("md5-users", map[string][]byte{"auth": []byte("ann:$apr1$saltsalt$HIDXe7D36X22w1CH4M1cQ.")}) // The password, as htpasswd hashes it by default.
	writeJSON(t, s.secrets, items)
	s.configure(t, "extensions: {ingress: {allow_unprotected: [nginx-excused]}}")
	return s
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func writeJSON(t *testing.T, file string, items []any) {
	t.Helper()
	data, err := json.Marshal(map[string]any{"apiVersion": "v1", "kind": "List", "items": items})
	must(t, err)
	must(t, os.WriteFile(file, data, 0o600))
}

func (s *setup) configure(t *testing.T, settings string) {
	t.Helper()
	must(t, os.WriteFile(filepath.Join(s.out, "dekube.yaml"), []byte("name: routes\n"+settings+"\n"), 0o600))
}

// convert gives the command that converts some files of testdata, with the backends.
func (s *setup) convert(names []string, flags ...string) lab.Command {
	args := append([]string{"convert", "--output-dir", s.out, "-f", s.secrets, "-f", "testdata/backends.yaml"}, flags...)
	for _, name := range names {
		args = append(args, "-f", "testdata/"+name+".yaml")
	}
	return lab.Dekube(args...)
}

func (s *setup) read(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(s.out, name))
	must(t, err)
	return string(data)
}

// send makes a request to the port that its URL names, on the engine's host.
func send(engine *lab.Engine, r request) (*http.Response, string, error) {
	fields := append([]string{http.MethodGet}, strings.Fields(r.line)...)
	target, err := url.Parse(fields[len(fields)-1])
	if err != nil {
		return nil, "", err
	}
	client := engine.HTTPClient("127.0.0.1:" + cmp.Or(target.Port(), map[string]string{"https": "443"}[target.Scheme], "80"))
	if target.Scheme == "h2c" {
		transport := client.Transport.(*http.Transport)
		target.Scheme, transport.Protocols = "http", new(http.Protocols)
		transport.Protocols.SetUnencryptedHTTP2(true)
	}
	sent, err := http.NewRequest(fields[len(fields)-2], target.String(), strings.NewReader(r.body))
	if err != nil {
		return nil, "", err
	}
	for _, header := range r.headers {
		name, value, _ := strings.Cut(header, ": ")
		sent.Header.Add(name, value)
	}
	response, err := client.Do(sent)
	if err != nil {
		return nil, "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return response, string(body), err
}

func try(engine *lab.Engine, r request) error {
	response, body, err := send(engine, r) //nolint:bodyclose // send has closed it.
	if err != nil {
		return err
	}
	if response.StatusCode != r.status {
		return fmt.Errorf("%s: got %s, want %d: %s", r.line, response.Status, r.status, body)
	}
	for _, want := range r.want {
		name, value, _ := strings.Cut(want, ":")
		unwanted, negated := strings.CutPrefix(want, "without ")
		switch got := strings.Join(response.Header.Values(name), ", "); {
		case negated && strings.Contains(" "+body, " "+unwanted+" "):
			return fmt.Errorf("%s: the answer has %q: %s", r.line, unwanted, body)
		case negated:
		case want[0] >= 'a' && !strings.Contains(" "+body, " "+want+" "):
			return fmt.Errorf("%s: the answer lacks %q: %s", r.line, want, body)
		case want[0] < 'a' && got != strings.TrimPrefix(value, " "):
			return fmt.Errorf("%s: got %s: %q, want %q", r.line, name, got, value)
		}
	}
	return nil
}

// await waits until the proxy and both backends answer.
func await(t *testing.T, engine *lab.Engine) {
	t.Helper()
	lab.Eventually(t, func() error {
		return cmp.Or(try(engine, get("http://paths.example/api", 200)), try(engine, get("http://paths.example/api/v2", 200)))
	})
}

func check(t *testing.T, engine *lab.Engine, name string, requests []request) {
	t.Run(name, func(t *testing.T) {
		for _, r := range requests {
			if err := try(engine, r); err != nil {
				t.Error(err)
			}
		}
	})
}

func checkWeights(t *testing.T, engine *lab.Engine) {
	t.Helper()
	toA := 0
	for range 40 {
		if try(engine, get("http://www.gateway.example/weights", 200, "from=a")) == nil {
			toA++
		}
	}
	if toA != 30 {
		t.Errorf("a got %d of 40 requests, want three quarters", toA)
	}
}

// checkCertificate verifies a handshake for a host against one authority.
func checkCertificate(t *testing.T, engine *lab.Engine, host string, authority []byte) {
	t.Helper()
	roots, err := cert.NewPoolFromBytes(authority)
	must(t, err)
	client := engine.HTTPClient("127.0.0.1:443")
	config := client.Transport.(*http.Transport).TLSClientConfig
	config.InsecureSkipVerify, config.RootCAs = false, roots
	response, err := client.Get("https://" + host + "/")
	must(t, err)
	must(t, response.Body.Close())
}
