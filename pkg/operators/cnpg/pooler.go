package cnpg

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"dekube/pkg/operators/operator"
)

const (
	poolerImage = "ghcr.io/cloudnative-pg/pgbouncer:1.25.1"
	// PgBouncer refuses to run as root. These are the user and group of the operator's image.
	poolerUser, poolerGroup = 998, 996
	poolerFolder            = "/etc/dekube/pgbouncer"
)

type poolerSpec struct {
	Cluster         corev1.LocalObjectReference `json:"cluster"`
	Type            string                      `json:"type"`
	Instances       *int32                      `json:"instances"`
	Template        corev1.PodTemplateSpec      `json:"template"`
	ServiceTemplate serviceTemplate             `json:"serviceTemplate"`
	PgBouncer       struct {
		Image      string            `json:"image"`
		PoolMode   string            `json:"poolMode"`
		Parameters map[string]string `json:"parameters"`
		HBA        []string          `json:"pg_hba"`
	} `json:"pgbouncer"`
}

func convertPooler(r *operator.Resource, clusters map[clusterID]*cluster) error {
	spec, err := operator.Spec[poolerSpec](r, "deploymentStrategy")
	if err != nil {
		return err
	}
	c := clusters[clusterID{r.Namespace, spec.Cluster.Name}]
	if c == nil {
		return r.Fault("spec.cluster.name", "it needs Cluster %q, which is not in the input or is left out", spec.Cluster.Name)
	}
	if spec.Type = cmp.Or(spec.Type, "rw"); !slices.Contains(c.hosts, c.Name+"-"+spec.Type) {
		return r.Fault("spec.type", "Cluster %q has no Service for %q: use rw", c.Name, spec.Type)
	}
	files, err := poolerFiles(r, spec, c)
	if err != nil {
		return err
	}
	selector := map[string]string{"cnpg.io/poolerName": r.Name}
	labels := operator.Merged(selector, map[string]string{"cnpg.io/cluster": c.Name, "cnpg.io/podRole": "pooler"})
	template := spec.Template
	template.Labels = operator.Merged(template.Labels, labels)
	pod := &template.Spec
	pod.SecurityContext = cmp.Or(pod.SecurityContext, &corev1.PodSecurityContext{RunAsUser: new(int64(poolerUser)), RunAsGroup: new(int64(poolerGroup))})
	main := operator.Lead(pod, "pgbouncer")
	main.Image = cmp.Or(main.Image, spec.PgBouncer.Image, poolerImage)
	main.Command = []string{"pgbouncer", poolerFolder + "/pgbouncer.ini"}
	main.Ports = append(main.Ports, corev1.ContainerPort{Name: "pgbouncer", ContainerPort: port})
	main.ReadinessProbe = cmp.Or(main.ReadinessProbe, operator.Probe(corev1.ProbeHandler{TCPSocket: &corev1.TCPSocketAction{Port: intstr.FromInt32(port)}}))
	// On the usual signal, PgBouncer would wait for its clients to leave.
	main.Lifecycle = cmp.Or(main.Lifecycle, &corev1.Lifecycle{StopSignal: new(corev1.SIGINT)})
	operator.Mount(pod, "config", poolerFolder, operator.SecretVolume(r.Name+"-pgbouncer"))
	spec.ServiceTemplate.Metadata.Name = r.Name
	r.Add(
		&appsv1.Deployment{ObjectMeta: r.Meta(r.Name, labels), Spec: appsv1.DeploymentSpec{
			Replicas: r.Instances("spec.instances", spec.Instances), Selector: &metav1.LabelSelector{MatchLabels: selector}, Template: template,
		}},
		spec.ServiceTemplate.service(r, "pgbouncer", labels, selector),
		&corev1.Secret{ObjectMeta: r.Meta(r.Name+"-pgbouncer", labels), StringData: files},
	)
	return nil
}

func poolerFiles(r *operator.Resource, spec *poolerSpec, c *cluster) (map[string]string, error) {
	given := spec.PgBouncer.Parameters
	parameters := operator.Merged(
		map[string]string{"log_stats": "0", "auth_type": "hba", "client_tls_sslmode": "prefer", "server_tls_sslmode": "verify-ca"},
		given,
		map[string]string{
			"pool_mode":                 cmp.Or(spec.PgBouncer.PoolMode, "session"),
			"ignore_startup_parameters": strings.TrimSuffix("extra_float_digits,options,"+given["ignore_startup_parameters"], ","),

			"listen_addr": "*", "listen_port": "5432", "unix_socket_dir": "",
			"auth_user": poolerRole, "auth_dbname": "postgres", "auth_query": "SELECT usename, passwd FROM public.user_search($1)",
			"auth_file": poolerFolder + "/userlist.txt", "auth_hba_file": poolerFolder + "/pg_hba.conf",
			"client_tls_cert_file": poolerFolder + "/tls.crt", "client_tls_key_file": poolerFolder + "/tls.key",
			"client_tls_ca_file": poolerFolder + "/client-ca.crt", "server_tls_ca_file": poolerFolder + "/server-ca.crt",
		})
	settings, err := assignments(r, "spec.pgbouncer.parameters", parameters, strings.NewReplacer("\n", " ", "\r", " ").Replace)
	files := map[string]string{
		"pgbouncer.ini": fmt.Sprintf("[databases]\n* = host=%s-%s.%s.svc\n\n[pgbouncer]\n%s", c.Name, spec.Type, c.Namespace, settings),
		"pg_hba.conf":   lines(append(spec.PgBouncer.HBA, "host all all 0.0.0.0/0 md5", "host all all ::/0 md5")),
		"userlist.txt":  fmt.Sprintf("%q %q\n", poolerRole, c.poolerPassword),
	}
	for _, name := range []string{"tls.crt", "tls.key", "client-ca.crt", "server-ca.crt"} {
		files[name] = string(c.private[name])
	}
	return files, err
}
