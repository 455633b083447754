package externalsecrets_test

import (
	"fmt"
	"strings"
	"testing"

	. "dekube/internal/converttest"
	"dekube/pkg/builtin"
	"dekube/pkg/operators/externalsecrets"
)

func external(spec string) string {
	return Object("external-secrets.io/v1", "ExternalSecret", "db", "spec: {secretStoreRef: {name: vault}, "+spec+"}")
}

func TestNeededKeysAreNamed(t *testing.T) {
	const data = "data: [{secretKey: user, remoteRef: {key: a}}]"
	web := Deployment("web", "", "env: [{name: A, valueFrom: {secretKeyRef: {name: db, key: password}}}]")
	for resource, want := range map[string]string{
		external(data + ", target: {name: other}"):                                                     `{name: other, namespace: demo}, stringData: {"user": ""}}`,
		external(data + ", target: {template: {data: {url: x}}}"):                                      `{"url": ""}}`,
		external(data + ", target: {template: {mergePolicy: Merge, data: {url: x}}}"):                  `{"url": "", "user": ""}}`,
		external("dataFrom: [{extract: {key: a}}]"):                                                    `{"password": ""}}, and any other keys`,
		Object("bitnami.com/v1alpha1", "SealedSecret", "db", "spec: {encryptedData: {password: AgB}}"): `{"password": ""}}`,
	} {
		f, _ := Convert(t, "", resource, web, Deployment("other", "", ""))
		f.WantReported("secret-values-needed", want)
	}
}

func TestSuppliedSecretIsUsedAndStaysPrivate(t *testing.T) {
	input := []string{external("data: [{secretKey: user}, {secretKey: password}]"), Deployment("web", "", "envFrom: [{secretRef: {name: db}}]"), Deployment("other", "", "")}
	f, _ := Convert(t, "", input...)
	const secret = "{apiVersion: v1, kind: Secret, metadata: {name: db, namespace: demo}, stringData: {password: for-local-use%s}}"
	f.Write(externalsecrets.File, fmt.Sprintf(secret, ""))
	f.Convert(input...)
	f.WantReported("secret-values-needed", `Secret db lacks "user"`)
	f.Write(externalsecrets.File, fmt.Sprintf(secret, ", user: ann"))
	Equal(t, "the password", Environment(f.Convert(input...).Services["web"])["password"], "for-local-use")
	Equal(t, "warnings", len(f.Reported("secret-values-needed")), 0)
	f.WantHidden("for-local-use")
}

func TestExportsAskForNoStore(t *testing.T) {
	kinds := strings.Join(builtin.Compose().CustomKinds(), " ")
	Equal(t, kinds, strings.Contains(kinds, "Secret") || !strings.Contains(kinds, "Certificate"), false)
}
