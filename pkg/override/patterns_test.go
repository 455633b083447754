package override_test

import (
	"testing"

	. "dekube/internal/converttest"
)

func TestPatterns(t *testing.T) {
	f, project := Convert(t, `overrides:
  web-a: {environment: {A: exact}}
  "web-*": {environment: {A: narrow, B: narrow}}
  "*": {environment: {A: all, B: all, C: all}}
  "old-*": null
  old-kept: {user: "5"}
  "none-*": {user: "5"}`,
		Deployment("web-a", "", ""), Deployment("web-b", "", ""), Deployment("db", "", ""), Deployment("old-gone", "", ""), Deployment("old-kept", "", ""))
	Equal(t, "services", project.ServiceNames(), []string{"db", "old-kept", "web-a", "web-b"})
	Equal(t, "web-a", Environment(project.Services["web-a"]), map[string]string{"A": "exact", "B": "narrow", "C": "all"})
	Equal(t, "web-b", Environment(project.Services["web-b"]), map[string]string{"A": "narrow", "B": "narrow", "C": "all"})
	Equal(t, "db", Environment(project.Services["db"]), map[string]string{"A": "all", "B": "all", "C": "all"})
	Equal(t, "unused", len(f.Reported("override-unused")), 1)
	Fails(t, New(t, `overrides: {"a[": {}}`).Try(Deployment("db", "", "")), "not a shell pattern")
}

func TestLogsAreRotated(t *testing.T) {
	_, project := Convert(t, `overrides: {"own*": {logging: {driver: journald}}, plain: {logging: null}}`,
		Deployment("web", "", ""), Deployment("own", "", ""), Deployment("plain", "", ""), Workload("Job", "job", "", "restartPolicy: Never", ""))
	Equal(t, "web", map[string]string(project.Services["web"].Logging.Options), map[string]string{"max-size": "10m", "max-file": "5"})
	Equal(t, "another driver's options", len(project.Services["own"].Logging.Options), 0)
	Equal(t, "the engine's default", project.Services["plain"].Logging == nil && project.Services["job"].Logging == nil, true)
}
