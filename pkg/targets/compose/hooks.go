package compose

import (
	"fmt"
	"slices"
	"strings"

	"dekube/pkg/kube"
	"dekube/pkg/manifest"
	"dekube/pkg/model"
	"dekube/pkg/plan"
)

// orderHooks installs the releases in turn, each as Helm does: the pre-install hooks one by one, then
// everything else, then the post-install hooks.
func (p *project) orderHooks() {
	var previous []gate
	// running has the workloads that have been started, and that nothing has waited for yet.
	var running []*kube.Workload
	awaitRunning := func() {
		for _, w := range running {
			for _, pod := range w.Pods {
				previous = append(previous, p.pods[pod].settled()...)
			}
		}
		running = nil
	}
	// Helm goes on once the objects exist. Waiting for more than each workload's first service could
	// wait for an init container or a probe that is itself waiting for a later hook.
	start := func(workloads ...*kube.Workload) (created []gate) {
		for _, w := range workloads {
			for _, pod := range w.Pods {
				p.pods[pod].waitFor(previous)
			}
			created = append(created, gate{p.pods[w.Pods[0]].entry, model.Started})
		}
		return created
	}
	runInTurn := func(hook *kube.Workload) {
		previous = start(hook)
		for _, pod := range hook.Pods {
			if hook.Finite() {
				previous = append(previous, p.pods[pod].settled()...)
			}
		}
	}
	for _, release := range p.Plan.Install {
		for _, hook := range release.Before {
			awaitRunning() // A migration is there to use the database of an earlier release.
			runInTurn(hook)
		}
		for i, wave := range release.Waves {
			if i > 0 {
				awaitRunning()
			}
			previous, running = append(start(wave...), previous...), append(running, wave...)
		}
		for _, hook := range release.After {
			if hook.Object.ArgoHook() {
				awaitRunning()
			}
			runInTurn(hook)
		}
	}
}

// noteUpgrade gives the commands for the upgrade hooks, if the chart's version has changed. A hook
// that is an install hook too needs none: its mark changes with the version.
func (p *project) noteUpgrade() {
	last, now := p.Plan.LastChartVersion, p.Plan.ChartVersion
	commands := func(event string) (lines []string) {
		for _, w := range plan.Hooks(p.Plan.Workloads, event) {
			if slices.Contains(w.Profiles(), event) {
				lines = append(lines, p.runCommands(w, "--rm")...)
			}
		}
		return lines
	}
	if before, after := commands(manifest.PreUpgrade), commands(manifest.PostUpgrade); last != "" && last != now && len(before)+len(after) > 0 {
		note := fmt.Sprintf("The chart went from version %s to %s, and has upgrade hooks.", last, now)
		if len(before) > 0 {
			note += " The up command runs them. With plain Compose, first run: " + strings.Join(before, " && ")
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
