package support_test

import (
	"testing"

	ct "dekube/internal/converttest"
)

func TestLostFieldsAreReportedWhereTheyAreSet(t *testing.T) {
	f, p := ct.Convert(t, "",
		ct.Workload("Job", "lossy", "activeDeadlineSeconds: 5",
			"hostUsers: false, volumes: [{name: vault, csi: {driver: d}}, {name: t, projected: {sources: [{clusterTrustBundle: {path: p}}]}}]",
			"volumeMounts: [{name: vault, mountPath: /v}], resources: {limits: {example.com/gpu: 1}}, securityContext: {procMount: Unmasked}"),
		ct.Deployment("usual", "hostUsers: true, imagePullSecrets: [], nodeSelector: {a: b}", "securityContext: {procMount: Default}"))
	want := []string{
		"spec.template.spec.hostUsers", "spec.template.spec.volumes[vault].csi",
		"volumes[t].projected.sources.clusterTrustBundle", "containers[main].resources.limits[example.com/gpu]", "containers[main].securityContext.procMount",
	}
	f.WantReported("field-lost", want...)
	ct.Equal(t, "how many", len(f.Reported("field-lost")), len(want))
	ct.Equal(t, "the stand-in", ct.Mounts(p.Services["lossy"]), map[string]string{"/v": "./data/lossy_vault"})
}

func TestUnknownFieldsAndKindsAreReported(t *testing.T) {
	f, _ := ct.Convert(t, "", ct.Deployment("web", "", "volumeMount: []"),
		ct.Object("serving.knative.dev/v1", "Service", "web", ""), ct.Object("policy/v1", "PodDisruptionBudget", "web", ""))
	f.WantReported("field-unknown", "spec.template.spec.containers[0].volumeMount")
	f.WantReported("kind-unknown", "Service demo/web")
	f.WantReported("kind-skipped", "PodDisruptionBudget demo/web")
}
