package prometheus

import (
	"cmp"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"dekube/pkg/operators/operator"
)

const (
	imageRepository = "quay.io/prometheus/prometheus"
	defaultVersion  = "v3.5.0"
	configFolder    = "/etc/prometheus/config_out"
	configFile      = "prometheus.yml"
	webPort         = 9090
	// nobody is the user and group of the image.
	nobody = 65534
)

type serverSpec struct {
	Image           string                      `json:"image"`
	Version         string                      `json:"version"`
	ImagePullPolicy corev1.PullPolicy           `json:"imagePullPolicy"`
	Replicas        *int32                      `json:"replicas"`
	PodMetadata     operator.Metadata           `json:"podMetadata"`
	PortName        string                      `json:"portName"`
	ServiceName     string                      `json:"serviceName"`
	Resources       corev1.ResourceRequirements `json:"resources"`
	SecurityContext *corev1.PodSecurityContext  `json:"securityContext"`
	Secrets         []string                    `json:"secrets"`
	ConfigMaps      []string                    `json:"configMaps"`
	Volumes         []corev1.Volume             `json:"volumes"`
	VolumeMounts    []corev1.VolumeMount        `json:"volumeMounts"`
	HostAliases     []corev1.HostAlias          `json:"hostAliases"`
	Storage         struct {
		EmptyDir            *corev1.EmptyDirVolumeSource  `json:"emptyDir"`
		VolumeClaimTemplate *corev1.PersistentVolumeClaim `json:"volumeClaimTemplate"`
	} `json:"storage"`

	Retention                 string   `json:"retention"`
	RetentionSize             string   `json:"retentionSize"`
	ExternalURL               string   `json:"externalUrl"`
	RoutePrefix               string   `json:"routePrefix"`
	LogLevel                  string   `json:"logLevel"`
	LogFormat                 string   `json:"logFormat"`
	EnableFeatures            []string `json:"enableFeatures"`
	EnableAdminAPI            bool     `json:"enableAdminAPI"`
	EnableRemoteWriteReceiver bool     `json:"enableRemoteWriteReceiver"`
	EnableOTLPReceiver        bool     `json:"enableOTLPReceiver"`
	AdditionalArgs            []struct {
		Name  string `json:"name"`
		Value string `json:"value"`
	} `json:"additionalArgs"`

	ScrapeInterval          string                    `json:"scrapeInterval"`
	ScrapeTimeout           string                    `json:"scrapeTimeout"`
	EvaluationInterval      string                    `json:"evaluationInterval"`
	ExternalLabels          map[string]string         `json:"externalLabels"`
	AdditionalScrapeConfigs *corev1.SecretKeySelector `json:"additionalScrapeConfigs"`
	Alerting                struct {
		Alertmanagers []alertmanager `json:"alertmanagers"`
	} `json:"alerting"`

	ServiceMonitorSelector          *metav1.LabelSelector `json:"serviceMonitorSelector"`
	ServiceMonitorNamespaceSelector *metav1.LabelSelector `json:"serviceMonitorNamespaceSelector"`
	PodMonitorSelector              *metav1.LabelSelector `json:"podMonitorSelector"`
	PodMonitorNamespaceSelector     *metav1.LabelSelector `json:"podMonitorNamespaceSelector"`
	RuleSelector                    *metav1.LabelSelector `json:"ruleSelector"`
	RuleNamespaceSelector           *metav1.LabelSelector `json:"ruleNamespaceSelector"`
	IgnoreNamespaceSelectors        bool                  `json:"ignoreNamespaceSelectors"`
}

// needless are the fields about several instances, and the selectors of kinds that are reported
// themselves.
var needless = []string{
	"shards", "minReadySeconds", "podManagementPolicy", "updateStrategy", "walCompression", "tsdb", "reloadStrategy", "serviceDiscoveryRole",
	"probeSelector", "probeNamespaceSelector", "scrapeConfigSelector", "scrapeConfigNamespaceSelector",
}

// server is a Prometheus on its way to plain objects.
type server struct {
	*operator.Resource
	spec       *serverSpec
	selections []selection
	// files are those beside the configuration, which names them by relative paths.
	files map[string]string
	// private is set once a file holds a value from a Secret.
	private bool
}

func newServer(r *operator.Resource) (*server, error) {
	spec, err := operator.Spec[serverSpec](r, needless...)
	if err != nil {
		return nil, err
	}
	s := &server{Resource: r, spec: spec, files: map[string]string{}}
	err = cmp.Or(
		s.selection(serviceMonitorKind, "serviceMonitor", spec.ServiceMonitorSelector, spec.ServiceMonitorNamespaceSelector),
		s.selection(podMonitorKind, "podMonitor", spec.PodMonitorSelector, spec.PodMonitorNamespaceSelector),
		s.selection(ruleKind, "rule", spec.RuleSelector, spec.RuleNamespaceSelector),
	)
	spec.PortName = cmp.Or(spec.PortName, "web")
	if spec.ServiceName == "" {
		spec.ServiceName = "prometheus-operated"
		r.Add(&corev1.Service{ObjectMeta: r.Meta(spec.ServiceName, map[string]string{"operated-prometheus": "true"}), Spec: corev1.ServiceSpec{
			ClusterIP: corev1.ClusterIPNone, Selector: map[string]string{"app.kubernetes.io/name": "prometheus"},
			Ports: []corev1.ServicePort{operator.Port(spec.PortName, webPort)},
		}})
	}
	r.Add(s.statefulSet())
	return s, err
}

// filesName names the ConfigMap, or the Secret, that holds the configuration.
func (s *server) filesName() string { return "prometheus-" + s.Name + "-config" }

func (s *server) statefulSet() *appsv1.StatefulSet {
	spec, name := s.spec, "prometheus-"+s.Name
	selector := map[string]string{
		"app.kubernetes.io/name": "prometheus", "app.kubernetes.io/instance": s.Name, "app.kubernetes.io/managed-by": "prometheus-operator",
		"prometheus": s.Name, "operator.prometheus.io/name": s.Name, "operator.prometheus.io/shard": "0",
	}
	image := cmp.Or(spec.Image, imageRepository)
	if !strings.ContainsAny(image[strings.LastIndex(image, "/")+1:], ":@") {
		image += ":v" + strings.TrimPrefix(cmp.Or(spec.Version, defaultVersion), "v")
	}
	set := &appsv1.StatefulSet{ObjectMeta: s.Meta(name, selector), Spec: appsv1.StatefulSetSpec{
		Replicas: s.Instances("spec.replicas", spec.Replicas), ServiceName: spec.ServiceName, Selector: &metav1.LabelSelector{MatchLabels: selector},
	}}
	template := &set.Spec.Template
	template.Labels, template.Annotations = operator.Merged(spec.PodMetadata.Labels, selector), spec.PodMetadata.Annotations
	ready := &corev1.HTTPGetAction{Path: strings.TrimSuffix(spec.RoutePrefix, "/") + "/-/ready", Port: intstr.FromInt32(webPort)}
	template.Spec = corev1.PodSpec{
		SecurityContext: spec.SecurityContext, Volumes: spec.Volumes, HostAliases: spec.HostAliases,
		Containers: []corev1.Container{{
			Name: "prometheus", Image: image, ImagePullPolicy: spec.ImagePullPolicy, Args: spec.arguments(),
			Resources: spec.Resources, VolumeMounts: spec.VolumeMounts,
			Ports:          []corev1.ContainerPort{{Name: spec.PortName, ContainerPort: webPort}},
			ReadinessProbe: operator.Probe(corev1.ProbeHandler{HTTPGet: ready}),
		}},
	}
	s.mountFiles(&template.Spec)
	s.mountStorage(set)
	return set
}

func (s *server) mountFiles(pod *corev1.PodSpec) {
	// Which of the two there is depends on the monitors, which come later.
	files := corev1.LocalObjectReference{Name: s.filesName()}
	operator.Mount(pod, "config", configFolder, corev1.VolumeSource{Projected: &corev1.ProjectedVolumeSource{Sources: []corev1.VolumeProjection{
		{ConfigMap: &corev1.ConfigMapProjection{LocalObjectReference: files, Optional: new(true)}},
		{Secret: &corev1.SecretProjection{LocalObjectReference: files, Optional: new(true)}},
	}}})
	for _, name := range s.spec.Secrets {
		operator.Mount(pod, "secret", "/etc/prometheus/secrets/"+name, operator.SecretVolume(name))
	}
	for _, name := range s.spec.ConfigMaps {
		operator.Mount(pod, "configmap", "/etc/prometheus/configmaps/"+name, operator.ConfigMapVolume(name))
	}
}

func (s *server) mountStorage(set *appsv1.StatefulSet) {
	const dataFolder = "/prometheus"
	pod, storage := &set.Spec.Template.Spec, s.spec.Storage
	claim := storage.VolumeClaimTemplate
	if claim == nil || storage.EmptyDir != nil {
		operator.Mount(pod, "data", dataFolder, corev1.VolumeSource{EmptyDir: cmp.Or(storage.EmptyDir, &corev1.EmptyDirVolumeSource{})})
		return
	}
	claim.Name = cmp.Or(claim.Name, set.Name+"-db")
	set.Spec.VolumeClaimTemplates = []corev1.PersistentVolumeClaim{*claim}
	main := &pod.Containers[0]
	main.VolumeMounts = append(main.VolumeMounts, corev1.VolumeMount{Name: claim.Name, MountPath: dataFolder})
	pod.SecurityContext = cmp.Or(pod.SecurityContext, &corev1.PodSecurityContext{RunAsUser: new(int64(nobody)), FSGroup: new(int64(nobody))})
}

func (spec *serverSpec) arguments() []string {
	arguments := []string{"--config.file=" + configFolder + "/" + configFile, "--storage.tsdb.path=/prometheus", "--web.enable-lifecycle"}
	if spec.Retention == "" && spec.RetentionSize == "" {
		spec.Retention = "24h"
	}
	for name, value := range map[string]string{
		"storage.tsdb.retention.time": spec.Retention, "storage.tsdb.retention.size": spec.RetentionSize,
		"web.external-url": spec.ExternalURL, "web.route-prefix": cmp.Or(spec.RoutePrefix, "/"),
		"log.level": spec.LogLevel, "log.format": spec.LogFormat, "enable-feature": strings.Join(spec.EnableFeatures, ","),
	} {
		if value != "" {
			arguments = append(arguments, "--"+name+"="+value)
		}
	}
	for name, on := range map[string]bool{
		"admin-api": spec.EnableAdminAPI, "remote-write-receiver": spec.EnableRemoteWriteReceiver, "otlp-receiver": spec.EnableOTLPReceiver,
	} {
		if on {
			arguments = append(arguments, "--web.enable-"+name)
		}
	}
	slices.Sort(arguments)
	for _, a := range spec.AdditionalArgs {
		arguments = append(arguments, strings.TrimSuffix("--"+a.Name+"="+a.Value, "="))
	}
	return arguments
}
