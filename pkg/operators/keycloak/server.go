package keycloak

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"dekube/pkg/operators/operator"
)

const (
	defaultImage      = "quay.io/keycloak/keycloak:26.7.3"
	certificateFolder = "/mnt/certificates"
	truststoreFolder  = "/opt/keycloak/conf/truststores"
	importFolder      = "/opt/keycloak/data/import"
	// databaseFolder is where Keycloak keeps its own database, if it is given no other.
	databaseFolder = "/opt/keycloak/data/h2"
)

// server is a Keycloak on its way to plain objects.
type server struct {
	*operator.Resource
	spec   *serverSpec
	labels map[string]string
}

func convertServer(r *operator.Resource, realms *realms) error {
	spec, err := operator.Spec[serverSpec](r, needless...)
	if err != nil {
		return err
	}
	s := &server{r, spec, map[string]string{"app": "keycloak", "app.kubernetes.io/managed-by": "keycloak-operator", "app.kubernetes.io/instance": r.Name}}
	if spec.BootstrapAdmin.User.Secret == "" {
		password, err := r.Password("initial-admin")
		if err != nil {
			return err
		}
		spec.BootstrapAdmin.User.Secret = r.Name + "-initial-admin"
		r.Add(&corev1.Secret{
			ObjectMeta: r.Meta(spec.BootstrapAdmin.User.Secret, s.labels), Type: corev1.SecretTypeBasicAuth,
			StringData: map[string]string{"username": "temp-admin", "password": password},
		})
	}
	s.addStatefulSet(realms)
	s.addIngress(s.addServices())
	return nil
}

func (s *server) addStatefulSet(realms *realms) {
	template := s.spec.Unsupported.PodTemplate
	template.Labels = operator.Merged(template.Labels, s.labels, map[string]string{"app.kubernetes.io/component": "server"})
	pod := &template.Spec
	if len(pod.Containers) == 0 {
		pod.Containers = make([]corev1.Container, 1)
	}
	main := &pod.Containers[0]
	main.Name, main.Image = "keycloak", cmp.Or(s.spec.Image, defaultImage)
	if len(main.Args) == 0 {
		main.Args = []string{"start"}
	}
	// The operator takes an image of the user's own to be built already.
	if ptr.Deref(s.spec.StartOptimized, s.spec.Image != "") && !slices.Contains(main.Args, "--optimized") {
		main.Args = append(main.Args, "--optimized")
	}
	main.Resources = withMemoryLimit(s.spec.Resources)
	main.Env = s.spec.variables(realms.placeholders, main.Env)
	http, https, management := s.spec.ports()
	main.Ports = append(main.Ports,
		corev1.ContainerPort{Name: "http", ContainerPort: http},
		corev1.ContainerPort{Name: "https", ContainerPort: https},
		corev1.ContainerPort{Name: "management", ContainerPort: management},
	)
	main.ReadinessProbe = cmp.Or(main.ReadinessProbe, s.probe())
	if len(realms.files) > 0 {
		main.Args = append(main.Args, "--import-realm")
		// Realms hold passwords and clients' secrets.
		s.Add(&corev1.Secret{ObjectMeta: s.Meta(s.Name+"-realms", s.labels), Data: realms.files})
		operator.Mount(pod, "realms", importFolder, operator.SecretVolume(s.Name+"-realms"))
	}
	s.mountCertificates(pod)
	s.keepOwnDatabase(pod)
	s.Add(&appsv1.StatefulSet{ObjectMeta: s.Meta(s.Name, s.labels), Spec: appsv1.StatefulSetSpec{
		Replicas: s.Instances("spec.instances", s.spec.Instances), ServiceName: s.Name + "-discovery",
		Selector: &metav1.LabelSelector{MatchLabels: s.labels}, Template: template,
	}})
}

// withMemoryLimit adds the operator's default. Keycloak sizes its heap by the limit, and without one
// would take most of the machine's memory.
func withMemoryLimit(resources corev1.ResourceRequirements) corev1.ResourceRequirements {
	limit := resource.MustParse("2Gi")
	if request := resources.Requests.Memory(); request.Cmp(limit) > 0 {
		limit = *request
	}
	limits := corev1.ResourceList{corev1.ResourceMemory: limit}
	maps.Copy(limits, resources.Limits)
	resources.Limits = limits
	return resources
}

// keepOwnDatabase gives the built-in database a claim. In a cluster it lasts as long as the pod, but
// here every `down` removes the container.
func (s *server) keepOwnDatabase(pod *corev1.PodSpec) {
	main := pod.Containers[0]
	if slices.ContainsFunc(main.Env, func(v corev1.EnvVar) bool { return v.Name == "KC_DB" && v.ValueFrom == nil && v.Value != "dev-file" }) ||
		slices.ContainsFunc(main.VolumeMounts, func(m corev1.VolumeMount) bool {
			i := slices.IndexFunc(pod.Volumes, func(v corev1.Volume) bool { return v.Name == m.Name })
			at := path.Clean(m.MountPath)
			return at == databaseFolder || strings.HasPrefix(databaseFolder, at+"/") && i >= 0 && pod.Volumes[i].EmptyDir == nil
		}) {
		return
	}
	name := s.Name + "-data"
	s.Add(&corev1.PersistentVolumeClaim{ObjectMeta: s.Meta(name, s.labels)})
	operator.Mount(pod, "data", databaseFolder, corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: name}})
}

func (s *server) probe() *corev1.Probe {
	options := s.spec.options()
	http, https, port := s.spec.ports()
	// With TLS, the management port speaks it too. The main port opens once the server has started.
	if s.spec.HTTP.TLSSecret != "" {
		return operator.Probe(corev1.ProbeHandler{TCPSocket: &corev1.TCPSocketAction{Port: intstr.FromInt32(https)}})
	}
	root := cmp.Or(options["http-management-relative-path"].Value, options["http-relative-path"].Value)
	if strings.EqualFold(options["http-management-health-enabled"].Value, "false") || strings.EqualFold(options["legacy-observability-interface"].Value, "true") {
		port, root = http, options["http-relative-path"].Value
	}
	return operator.Probe(corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Path: path.Join("/", root, "health/ready"), Port: intstr.FromInt32(port)}})
}

func (s *server) mountCertificates(pod *corev1.PodSpec) {
	if name := s.spec.HTTP.TLSSecret; name != "" {
		operator.Mount(pod, "certificates", certificateFolder, operator.SecretVolume(name))
	}
	for _, name := range slices.Sorted(maps.Keys(s.spec.Truststores)) {
		if ref := s.spec.Truststores[name].Secret; ref != nil {
			volume := operator.SecretVolume(ref.Name)
			volume.Secret.Optional = ref.Optional
			operator.Mount(pod, "truststore", truststoreFolder+"/secret-"+ref.Name, volume)
		} else if ref := s.spec.Truststores[name].ConfigMap; ref != nil {
			volume := operator.ConfigMapVolume(ref.Name)
			volume.ConfigMap.Optional = ref.Optional
			operator.Mount(pod, "truststore", truststoreFolder+"/configmap-"+ref.Name, volume)
		}
	}
}

// addServices returns the name of the Service for clients.
func (s *server) addServices() string {
	settings := s.spec.HTTP
	http, https, management := s.spec.ports()
	service := &corev1.Service{ObjectMeta: s.Meta(cmp.Or(settings.ServiceName, s.Name+"-service"), operator.Merged(settings.Labels, s.labels))}
	service.Annotations, service.Spec.Selector = settings.Annotations, s.labels
	add := func(name string, outer, inner int32) {
		port := operator.Port(name, inner)
		port.Port = cmp.Or(outer, inner)
		service.Spec.Ports = append(service.Spec.Ports, port)
	}
	if settings.TLSSecret == "" || settings.HTTPEnabled {
		add("http", settings.ServiceHTTPPort, http)
	}
	if settings.TLSSecret != "" {
		add("https", settings.ServiceHTTPSPort, https)
	}
	add("management", 0, management)
	s.Add(service, &corev1.Service{ObjectMeta: s.Meta(s.Name+"-discovery", s.labels), Spec: corev1.ServiceSpec{
		ClusterIP: corev1.ClusterIPNone, Selector: s.labels, Ports: []corev1.ServicePort{operator.Port("tcp", 7800)},
	}})
	return service.Name
}
