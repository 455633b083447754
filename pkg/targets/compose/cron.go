package compose

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/utils/ptr"

	"dekube/pkg/kube"
	"dekube/pkg/report"
)

var (
	cronIsManual = report.Code{
		ID: "cronjob-not-scheduled", Severity: report.Note,
		Title:  "A CronJob fires only while the supervise command runs",
		Remedy: "Without that, run it with `docker compose run --rm NAME`, or install the crontab file as its first lines say.",
	}
	scheduleDropped = report.Code{
		ID: "cron-schedule", Severity: report.Warning,
		Title:  "The crontab file cannot carry a CronJob's schedule as it is",
		Remedy: "Let the supervise command fire it, or write the schedule as five fields in this machine's time zone.",
	}
)

const crontabPreamble = `# Written by dekube. To add these lines to your crontab, run this in the project's folder:
#   { crontab -l; echo "DEKUBE_PROJECT=$PWD"; cat crontab; } | crontab -
`

var schedule = regexp.MustCompile(`^(@(yearly|annually|monthly|weekly|daily|midnight|hourly)|[\w*,/-]+( [\w*,/-]+){4})$`)

func (p *project) writeCrontab() {
	var lines []string
	for _, w := range p.Plan.Workloads {
		if w.CronJob != nil && len(w.Pods) > 0 {
			p.Report.Add(cronIsManual, w.Object.Subject(), "", "")
			lines = append(lines, p.cronLine(w))
		}
	}
	if len(lines) > 0 {
		p.Project.AddFile("crontab", []byte(crontabPreamble+strings.Join(lines, "\n")+"\n"))
	}
}

func (p *project) cronLine(w *kube.Workload) string {
	fields := strings.Fields(strings.ReplaceAll(w.CronJob.Schedule, "?", "*"))
	zone := ptr.Deref(w.CronJob.TimeZone, "")
	if len(fields) > 0 && strings.Contains(fields[0], "TZ=") {
		_, zone, _ = strings.Cut(fields[0], "=")
		fields = fields[1:]
	}
	if zone != "" {
		p.Report.Add(scheduleDropped, w.Object.Subject(), "spec.timeZone", "it fires by this machine's clock, not by %s", zone)
	}
	when := strings.Join(fields, " ")
	if !schedule.MatchString(when) {
		p.Report.Add(scheduleDropped, w.Object.Subject(), "spec.schedule", "cron does not read %q", w.CronJob.Schedule)
		return "# " + w.Name + " has a schedule that cron does not read."
	}
	steps := []string{`cd "${DEKUBE_PROJECT:?}"`}
	flags := "--rm -T"
	// Runs share the pod's network and emptyDirs, so then they must not overlap either.
	if first := p.pods[w.Pods[0]]; w.CronJob.ConcurrencyPolicy == batchv1.ForbidConcurrent || first.Sandbox != "" || len(first.storage.preparation.steps) > 0 {
		container := p.Project.Name + "-" + w.Name + "-cron"
		steps = append(steps, fmt.Sprintf("! docker container inspect %s >/dev/null 2>&1", container))
		flags += " --name " + container
	}
	// cron reads a bare percent sign as the end of a line.
	line := when + " " + strings.ReplaceAll(strings.Join(slices.Concat(steps, p.runCommands(w, flags)), " && "), "%", `\%`)
	if ptr.Deref(w.CronJob.Suspend, false) {
		return "# Suspended: " + line
	}
	return line
}
