package compose

import (
	"fmt"
	"slices"
	"strings"

	"dekube/pkg/kube"
	"dekube/pkg/model"
)

// orderHooks runs an install as Helm does: the pre-install hooks one by one, then everything else,
// then the post-install hooks.
func (p *project) orderHooks() {
	var previous []gate
	runInTurn := func(w *kube.Workload) {
		next := []gate{{p.pods[w.Pods[0]].entry, model.Started}}
		for _, pod := range w.Pods {
			p.pods[pod].waitFor(previous)
			if w.Finite() {
				next = append(next, p.pods[pod].settled()...)
			}
		}
		previous = next
	}
	for _, w := range p.Plan.Install.Before {
		runInTurn(w)
	}
	// Helm goes on once the objects exist. Waiting for more than each workload's first service could
	// wait for an init container or a probe that is itself waiting for the hook.
	var created []gate
	for _, w := range p.Plan.Install.Main {
		for _, pod := range w.Pods {
			p.pods[pod].waitFor(previous)
		}
		created = append(created, gate{p.pods[w.Pods[0]].entry, model.Started})
	}
	previous = append(created, previous...)
	for _, w := range p.Plan.Install.After {
		runInTurn(w)
	}
}

// noteUpgrade gives the commands for the upgrade hooks, if the chart's version has changed. A hook
// that is an install hook too needs none: its mark changes with the version.
func (p *project) noteUpgrade() {
	last, now := p.Plan.LastChartVersion, p.Plan.ChartVersion
	commands := func(event string) (lines []string) {
		for _, w := range p.Plan.Hooks(event) {
			if slices.Contains(w.Profiles(), event) {
				lines = append(lines, p.runCommands(w, "--rm")...)
			}
		}
		return lines
	}
	if before, after := commands("pre-upgrade"), commands("post-upgrade"); last != "" && last != now && len(before)+len(after) > 0 {
		note := fmt.Sprintf("The chart went from version %s to %s, and has upgrade hooks.", last, now)
		if len(before) > 0 {
			note += " Before you start the project, run: " + strings.Join(before, " && ")
		}
		p.Report.Notes, p.Report.Next = append(p.Report.Notes, note), append(p.Report.Next, after...)
	}
}

func (p *project) runCommands(w *kube.Workload, flags string) []string {
	var commands []string
	for _, pod := range w.Pods {
		commands = append(commands, p.Project.Compose()+" run "+flags+" "+pod.Service)
	}
	return commands
}
