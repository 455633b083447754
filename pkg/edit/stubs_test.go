package edit_test

import (
	"fmt"
	"testing"

	ct "dekube/internal/converttest"
)

func TestStubsAreFilledWhereTheSourceAllows(t *testing.T) {
	const reflector, replicator = "reflector.v1.k8s.emberstack.com/", "replicator.v1.mittwald.de/"
	const reflects, replicates = reflector + "reflects: base/db", replicator + "replicate-from: base/db"
	const reflectable, replicable = reflector + `reflection-allowed: "true"`, replicator + `replication-allowed: "true"`
	for _, c := range []struct{ stub, source, fault string }{
		{reflects, reflectable, ""},
		{reflects, reflectable + ", " + reflector + `reflection-allowed-namespaces: "a, de.*"`, ""},
		{reflects, reflectable + ", " + reflector + "reflection-allowed-namespaces: dem", "does not list"},
		{reflects, "", "lacks the annotation"},
		{reflector + "reflects: base/absent", reflectable, "not in the input"},
		{replicates, replicable + ", " + replicator + "replication-allowed-namespaces: demo", ""},
		{replicates, replicable, "does not list"},
	} {
		const secret = "{apiVersion: v1, kind: Secret, metadata: {name: db, namespace: %s, annotations: {%s}}, stringData: {PASSWORD: %q}}"
		f, p := ct.Convert(t, "", fmt.Sprintf(secret, "demo", c.stub, ""), fmt.Sprintf(secret, "base", c.source, "the-password"),
			ct.Deployment("web", "", "envFrom: [{secretRef: {name: db}}]"))
		ct.Equal(t, fmt.Sprint(c), ct.Environment(p.Services["web"])["PASSWORD"] == "the-password", c.fault == "")
		if f.WantHidden("the-password"); c.fault != "" {
			f.WantReported("stub-not-filled", c.fault)
		}
	}
}
