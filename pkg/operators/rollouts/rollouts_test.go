package rollouts_test

import (
	"testing"

	. "dekube/internal/converttest"
)

func rollout(spec string) string {
	return Object("argoproj.io/v1alpha1", "Rollout", "web", "spec: {strategy: {canary: {steps: [{setWeight: 20}, {pause: {}}]}}, "+spec+"}")
}

func TestRolloutIsADeployment(t *testing.T) {
	f, project := Convert(t, "",
		rollout("selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: web, image: shop}]}}"),
		Object("v1", "Service", "stable", "spec: {selector: {app: web, rollouts-pod-template-hash: abc}, ports: [{port: 80}]}"))
	Equal(t, "image", project.Services["web"].Image, "shop")
	Equal(t, "the Service", Answering(project, "stable"), []string{"web"})
	Equal(t, "unknown kinds", len(f.Reported("kind-unknown")), 0)
	f.WantReported("resource-field-skipped", "spec.strategy")
}

func TestWorkloadRef(t *testing.T) {
	for _, name := range []string{"web", "template"} {
		_, project := Convert(t, "", rollout("workloadRef: {apiVersion: apps/v1, kind: Deployment, name: "+name+"}"),
			Deployment(name, "", "env: [{name: FROM, value: deployment}]"))
		Equal(t, name, Environment(project.Services["web"])["FROM"], "deployment")
		Equal(t, "the Deployment's own pods", project.Services["template"].Name, "")
	}
	f, _ := Convert(t, "", rollout("workloadRef: {kind: Deployment, name: absent}"), Deployment("other", "", ""))
	f.WantReported("resource-invalid", `Deployment "absent"`)
}
