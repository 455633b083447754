package chart

import (
	"reflect"
	"slices"
	"strconv"
	"strings"

	"helm.sh/helm/v3/pkg/chartutil"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"
)

// lastBetaServed is the last minor release of Kubernetes whose new beta APIs were on by default.
const lastBetaServed = 23

// servedKinds lists GROUP/VERSION/KIND for the built-in kinds that a cluster of some version serves. Helm
// gets these from a cluster, but its own defaults have only GROUP/VERSION.
func servedKinds(version *chartutil.KubeVersion) []string {
	minor, _ := strconv.Atoi(strings.TrimSuffix(version.Minor, "+"))
	// Every API server has this group, but client-go does not.
	served := []string{"apiregistration.k8s.io/v1", "apiregistration.k8s.io/v1/APIService"}
	for kind, goType := range scheme.Scheme.AllKnownTypes() {
		if goType.NumField() < 2 || goType.Field(1).Type != reflect.TypeFor[metav1.ObjectMeta]() || strings.Contains(kind.Version, "alpha") {
			continue
		}
		object := reflect.New(goType).Interface()
		introduced, removed := 0, minor+1
		if lifecycle, ok := object.(interface{ APILifecycleIntroduced() (int, int) }); ok {
			_, introduced = lifecycle.APILifecycleIntroduced()
		}
		isBeta := strings.Contains(kind.Version, "beta")
		if lifecycle, ok := object.(interface{ APILifecycleRemoved() (int, int) }); ok {
			_, removed = lifecycle.APILifecycleRemoved()
		} else if isBeta {
			continue
		}
		if introduced <= minor && minor < removed && (!isBeta || introduced <= lastBetaServed) {
			served = append(served, kind.GroupVersion().String()+"/"+kind.Kind)
		}
	}
	slices.Sort(served)
	return served
}
