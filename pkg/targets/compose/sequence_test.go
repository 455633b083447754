package compose_test

import (
	"strings"
	"testing"

	ct "dekube/internal/converttest"
)

func hook(name, events string) string {
	return strings.Replace(ct.Workload("Job", name, "", "", ""), "namespace: demo", `namespace: demo, annotations: {helm.sh/hook: "`+events+`"}`, 1)
}

func TestOrdinalsWaitOnlyWhereKubernetesDoes(t *testing.T) {
	const probe = "readinessProbe: {exec: {command: [ready]}}"
	_, p := ct.Convert(t, "",
		ct.Workload("StatefulSet", "ordered", "replicas: 2", "", probe),
		ct.Workload("StatefulSet", "quorum", "replicas: 2, podManagementPolicy: Parallel", "", probe),
		hook("seed", "post-install"))
	ct.Equal(t, "ordered", ct.Waits(p.Services["ordered-1"]), map[string]string{"ordered": "healthy"})
	ct.Equal(t, "parallel", ct.Waits(p.Services["quorum-1"]), map[string]string{})
	ct.Equal(t, "a post-install hook", ct.Waits(p.Services["seed"]), map[string]string{"ordered": "started", "quorum": "started"})
}

func TestOtherHooksWaitInProfiles(t *testing.T) {
	input := []string{ct.Deployment("web", "", ""), hook("backup", "pre-upgrade"), hook("reindex", "post-upgrade, post-rollback"), hook("smoke", "test-success")}
	f := ct.New(t, "")
	f.ChartVersion = "1.0.0"
	p := f.Convert(input...)
	ct.Equal(t, "profiles", p.Services["reindex"].Profiles, []string{"post-upgrade", "post-rollback"})
	ct.Equal(t, "a test", p.Services["smoke"].Profiles, []string{"test"})
	ct.Equal(t, "notes of an install", f.Summary.Notes, nil)

	f.ChartVersion = "1.1.0"
	f.Convert(input...)
	ct.Equal(t, "notes of an upgrade", f.Summary.Notes, []string{
		"The chart went from version 1.0.0 to 1.1.0, and has upgrade hooks. The up command runs them. With plain Compose, first run: docker compose run --rm backup",
	})
	ct.Equal(t, "next", f.Summary.Next[1:], []string{"docker compose up --wait --remove-orphans", "docker compose run --rm reindex"})
	f.Convert(input...)
	ct.Equal(t, "notes of the run after", f.Summary.Notes, nil)
}

func TestJobs(t *testing.T) {
	f, p := ct.Convert(t, "",
		ct.Workload("Job", "plain", "backoffLimit: 2", "", ""),
		ct.Workload("Job", "held", "suspend: true", "", "command: [work]"))
	ct.Equal(t, "restart", p.Services["plain"].Restart, "on-failure:2")
	ct.Equal(t, "a suspended Job", p.Services["held"].Profiles, []string{"manual"})
	ct.Equal(t, "the waiter", ct.Waits(p.Services["wait-for-jobs"]), map[string]string{"plain": "completed_successfully"})
	ct.Equal(t, "reported", len(f.Reported("runs-on-every-up")), 1)
	f.WantReported("runs-on-every-up", "Job demo/plain")
}

func TestCrontab(t *testing.T) {
	cron := func(name, spec string) string {
		return ct.Object("batch/v1", "CronJob", name, "spec: {"+spec+", jobTemplate: {spec: {template: {spec: {containers: [{name: c, image: app}]}}}}}")
	}
	f, _ := ct.Convert(t, "",
		cron("a", `schedule: "0 3 ? * MON-FRI", timeZone: Asia/Tokyo`),
		cron("b", `schedule: "@daily", suspend: true`),
		cron("c", `schedule: "* * * * * touch /tmp/x"`))
	ct.Equal(t, "lines", strings.Split(f.Read("crontab"), "\n")[2:], []string{
		`0 3 * * MON-FRI cd "${DEKUBE_PROJECT:?}" && docker compose run --rm -T a`,
		`# Suspended: @daily cd "${DEKUBE_PROJECT:?}" && docker compose run --rm -T b`,
		"# c has a schedule that cron does not read.", "",
	})
	f.WantReported("cron-schedule", "Asia/Tokyo", "CronJob demo/c")
}
