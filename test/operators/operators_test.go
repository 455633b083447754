//go:build e2e

// Package operators runs what stands in for operators, with the real servers and their real clients.
package operators

import (
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"dekube/test/lab"
)

// start converts a file of testdata, with nothing lost but replicas, and starts the project.
func start(t *testing.T, name string) (project *lab.Project, dir string) {
	t.Helper()
	t.Parallel()
	dir = t.TempDir()
	for line := range strings.Lines(lab.Dekube("convert", "-f", filepath.Join("testdata", name), "--output-dir", dir).Must(t).Output()) {
		if strings.HasPrefix(line, "warning:") && !strings.Contains(line, "[replica-service-writable]") {
			t.Error(line)
		}
	}
	project = lab.SharedEngine(t).Project(t, dir)
	project.Up(t)
	return project, dir
}

// wantOutput waits until a shell command in the client prints a text, among others.
func wantOutput(t *testing.T, project *lab.Project, command, want string) {
	t.Helper()
	lab.Eventually(t, func() error {
		if got := project.Compose("exec", "-T", "client", "sh", "-c", command).Run(t).Output(); !strings.Contains(got, want) {
			return fmt.Errorf("%s: got %q, want %q", command, got, want)
		}
		return nil
	})
}

func TestHandshakeVerifiesAgainstTheBundle(t *testing.T) {
	project, _ := start(t, "tls.yaml")
	const curl = "curl -sS --cert /tls/tls.crt --key /tls/tls.key "
	wantOutput(t, project, curl+"--cacert /trust/ca.pem https://secure.shop.svc", "hello CN=clerk")
	wantOutput(t, project, curl+"--cacert /trust/ca.pem https://secure.shop", "subject name")
	wantOutput(t, project, curl+"--cacert /tls/tls.crt https://secure.shop.svc", "unable to get local issuer")
}

func TestPostgreSQL(t *testing.T) {
	project, dir := start(t, "postgres.yaml")
	query := func(connection, sql, want string) {
		t.Helper()
		wantOutput(t, project, fmt.Sprintf(`psql -At %s -c %q`, connection, sql), want)
	}
	query(`"$APP"`, "SELECT current_user, current_database(), note, current_setting('max_connections') FROM notes", `o'wner|my shop|:first \q|42`)
	query("-h db-ro -U reader postgres", "SELECT pg_has_role('pg_monitor', 'member'), count(*) >= 0 FROM pg_stat_statements", "t|t")
	query(`"host=db-r.shop.svc user=postgres password=$SUPERUSER"`, "SHOW is_superuser", "on")
	query("-h db-rw -U postgres", "SELECT 1", "password authentication failed")
	query(`"host=pool user=reader dbname=postgres sslmode=verify-ca"`, "SELECT 'pooled ' || current_user", "pooled reader")
	query(`"host=pool user=postgres sslmode=verify-ca"`, "SELECT 1", "authentication failed")
	query(`"$APP"`, "INSERT INTO notes VALUES ('kept')", "INSERT 0 1")
	if logs := project.Logs(t); strings.Contains(logs, "a \\ password") || strings.Contains(logs, "PASSWORD") {
		t.Errorf("the log shows a password:\n%s", logs)
	}

	// After a crash and a change of password, the data is whole and the first start's SQL has not run again.
	project.Compose("kill").Must(t)
	text, err := os.ReadFile(filepath.Join("testdata", "postgres.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	convert := lab.Dekube("convert", "-f", "-", "--output-dir", dir)
	convert.Stdin = strings.Replace(string(text), "$a", "another", 1)
	convert.Must(t)
	project.Up(t)
	query(`"$APP"`, "SELECT 'rows ' || count(*) FROM notes", "rows 2")
	query("-h db-rw -U reader postgres", "SELECT 'in ' || current_user", "in reader")
}

func TestPrometheus(t *testing.T) {
	project, dir := start(t, "prometheus.yaml")
	configs, _ := filepath.Glob(filepath.Join(dir, "secrets", "*", "prometheus.yml"))
	if len(configs) != 1 {
		t.Fatalf("configurations: %q", configs)
	}
	if checked := lab.Program("promtool", "check", "config", configs[0]).Must(t).Output(); !strings.Contains(checked, "3 rules found") {
		t.Error(checked)
	}
	for query, want := range map[string]string{
		`{__name__=~"orders|noise"}`:  "shop/worker  4, web front 3",
		"shop:orders + on() shop:one": "  8",
	} {
		lab.Eventually(t, func() error {
			address := "http://prometheus-operated.monitoring:9090/api/v1/query?query=" + url.QueryEscape(query)
			if got, err := samples(project.Exec(t, "worker", "wget", "-qO-", address)); got != want {
				return fmt.Errorf("%s: got %q (%w), want %q", query, got, err, want)
			}
			return nil
		})
	}
}

// samples lists the job, tier and value of each result of a query.
func samples(answer string) (string, error) {
	var parsed struct {
		Data struct {
			Result []struct {
				Metric map[string]string
				Value  [2]any
			}
		}
	}
	err := json.Unmarshal([]byte(answer), &parsed)
	var found []string
	for _, r := range parsed.Data.Result {
		found = append(found, fmt.Sprintf("%s %s %v", r.Metric["job"], r.Metric["tier"], r.Value[1]))
	}
	slices.Sort(found)
	return strings.Join(found, ", "), err
}
