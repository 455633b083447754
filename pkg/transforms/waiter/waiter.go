// Package waiter lets `docker compose up --wait` succeed when Jobs do. Compose takes the exit of a
// service for a failure, unless another service depends on its completion.
package waiter

import (
	"dekube/pkg/model"
	"dekube/pkg/override"
	"dekube/pkg/plugin"
)

// Transform adds an idle service that depends on each one-shot that nothing else waits for.
func Transform(d *plugin.Draft) error {
	// An override may move a service into a profile or out of one, or delete it.
	starting, awaited := map[string]*model.Service{}, map[string]bool{}
	for name, service := range d.Project.Services {
		if final := override.Preview(d.Config, name, service); final != nil && len(final.Profiles) == 0 {
			starting[name] = final
			for other, dependency := range final.DependsOn {
				awaited[other] = awaited[other] || dependency.Condition == model.Completed
			}
		}
	}
	waiter := &model.Service{
		Image: d.Config.HelperImages.Busybox, Command: []string{"sleep", "2147483647"}, NetworkMode: "none",
		StopSignal: "SIGKILL", Restart: model.UnlessStopped, Origin: model.Origin{Role: model.RoleHelper},
	}
	for name, service := range starting {
		if service.Origin.OneShot && !awaited[name] {
			waiter.After(name, model.Completed)
		}
	}
	if len(waiter.DependsOn) > 0 {
		d.Project.Add("wait-for-jobs", waiter)
	}
	return nil
}
