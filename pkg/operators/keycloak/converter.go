// Package keycloak stands in for the Keycloak operator: a Keycloak becomes one server with the
// operator's Services, Secret and Ingress, and imports its realms when it starts.
package keycloak

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"dekube/pkg/manifest"
	"dekube/pkg/operators/operator"
	"dekube/pkg/report"
)

const (
	serverKind = "Keycloak.k8s.keycloak.org"
	importKind = "KeycloakRealmImport.k8s.keycloak.org"
)

var noServer = report.Code{
	ID: "realm-without-server", Severity: report.Warning,
	Title:  "A realm is for a Keycloak that is not in the input, so it is not imported",
	Remedy: "Add the Keycloak resource (with a chart: --manifest FILE).",
}

// New returns the stand-in.
func New() operator.Operator { return operator.New("keycloak", reconcile, serverKind, importKind) }

func reconcile(ctx *operator.Input, objects []*manifest.Object) error {
	servers := map[*manifest.Object]*realms{}
	for _, o := range operator.Only(objects, serverKind) {
		servers[o] = &realms{files: map[string][]byte{}}
	}
	err := operator.Each(ctx, operator.Only(objects, importKind), func(r *operator.Resource) error {
		spec, err := operator.Spec[importSpec](r, "resources", "labels")
		if err != nil {
			return err
		}
		if server := servers[ctx.Objects.Get(serverKind, r.Namespace, spec.Server)]; server != nil {
			return server.add(r, spec)
		}
		ctx.Report.Add(noServer, r.Subject(), "spec.keycloakCRName", "it names %q", spec.Server)
		return nil
	})
	if err != nil {
		return err
	}
	return operator.Each(ctx, operator.Only(objects, serverKind), func(r *operator.Resource) error {
		return convertServer(r, servers[r.Object])
	})
}

type importSpec struct {
	Server       string `json:"keycloakCRName"`
	Placeholders map[string]struct {
		Secret *corev1.SecretKeySelector `json:"secret"`
	} `json:"placeholders"`
	Realm map[string]any `json:"realm"`
}

// realms are what one server imports.
type realms struct {
	files map[string][]byte
	// placeholders are the variables that Keycloak puts in the place of ${NAME}.
	placeholders []corev1.EnvVar
}

func (s *realms) add(r *operator.Resource, spec *importSpec) (err error) {
	name, _ := spec.Realm["realm"].(string)
	if name == "" {
		return r.Fault("spec.realm.realm", "it is missing: name the realm")
	}
	// Keycloak takes the realm's name from a file named so, and from the content of any other.
	file := name + "-realm.json"
	if strings.ContainsFunc(name, notInKeys) || strings.HasPrefix(name, ".") {
		file = "import." + strings.ReplaceAll(r.Name, "-", "_") + ".json"
	}
	if s.files[file] != nil {
		return r.Fault("spec.realm.realm", "another KeycloakRealmImport has the realm %q too", name)
	}
	for _, variable := range slices.Sorted(maps.Keys(spec.Placeholders)) {
		s.placeholders = append(s.placeholders, value{Secret: spec.Placeholders[variable].Secret}.variable(variable))
	}
	s.files[file], err = json.MarshalIndent(spec.Realm, "", "  ")
	return err
}

func notInKeys(r rune) bool { return !isAlphanumeric(r) && !strings.ContainsRune("-_.", r) }

func isAlphanumeric(r rune) bool {
	return r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9'
}
