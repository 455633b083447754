package cnpg

import (
	"cmp"
	_ "embed"
	"fmt"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"dekube/pkg/operators/operator"
	"dekube/pkg/pki"
	"dekube/pkg/report"
)

const (
	imageRepository = "ghcr.io/cloudnative-pg/postgresql"
	defaultImage    = imageRepository + ":18.6-system-trixie"
	// postgresUser is the user and group of the operator's images.
	postgresUser = 26

	// The start script has these paths too.
	configFolder  = "/etc/dekube/config"
	privateFolder = "/etc/dekube/private"
)

//go:embed start.sh
var startScript string

// cluster is a Cluster on its way to plain objects.
type cluster struct {
	*operator.Resource
	spec  *clusterSpec
	init  *initDB
	store pki.Store
	// pooled is set if a Pooler needs a role, which then has poolerPassword.
	pooled         bool
	poolerPassword string
	// hosts are the names of its Services.
	hosts []string
	// private holds the files of the instance that may hold a value from a Secret.
	private map[string][]byte
}

func (c *cluster) convert() (err error) {
	if c.spec, err = operator.Spec[clusterSpec](c.Resource, needless...); err != nil {
		return err
	}
	c.Instances("spec.instances", c.spec.Instances)
	bootstrap := c.spec.Bootstrap
	c.init = cmp.Or(bootstrap.InitDB, &initDB{application: *cmp.Or(bootstrap.Recovery, bootstrap.BaseBackup, &application{})})
	c.init.Database = cmp.Or(c.init.Database, "app")
	c.init.Owner = cmp.Or(c.init.Owner, c.init.Database)
	for _, step := range []func() error{c.addServices, c.addCertificates, c.writeBootstrap, c.writeRoles, c.addInstance} {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

// labels are those of all the Cluster's objects.
func (c *cluster) labels() map[string]string {
	return operator.Merged(c.spec.InheritedMetadata.Labels, map[string]string{
		"cnpg.io/cluster": c.Name, "app.kubernetes.io/name": "postgresql", "app.kubernetes.io/instance": c.Name,
		"app.kubernetes.io/component": "database", "app.kubernetes.io/managed-by": "cloudnative-pg",
	})
}

var replicaWritable = report.Code{
	ID: "replica-service-writable", Severity: report.Warning,
	Title:  "A Service for a Cluster's replicas leads to its primary, and so accepts writes",
	Remedy: "No replica runs here. Test on a cluster what relies on one being read-only, or behind.",
}

// addServices leads the Services to the one instance, which is the primary. As on a cluster, those
// for replicas have no endpoints if the Cluster asks for no replica.
func (c *cluster) addServices() error {
	add := func(role string, t serviceTemplate) {
		selector := map[string]string{"cnpg.io/cluster": c.Name, "cnpg.io/instanceRole": "primary"}
		if role == "ro" && ptr.Deref(c.spec.Instances, 1) > 1 {
			c.Ctx.Report.Add(replicaWritable, c.Subject(), "spec.instances", "Service %s", t.Metadata.Name)
		} else if role == "ro" {
			selector["cnpg.io/instanceRole"] = "replica"
		}
		c.hosts = append(c.hosts, t.Metadata.Name)
		c.Add(t.service(c.Resource, "postgres", c.labels(), selector))
	}
	managed := c.spec.Managed.Services
	for _, role := range []string{"rw", "r", "ro"} {
		if !slices.Contains(managed.DisabledDefaultServices, role) {
			add(role, serviceTemplate{Metadata: operator.Metadata{Name: c.Name + "-" + role}})
		}
	}
	for _, additional := range managed.Additional {
		add(additional.SelectorType, additional.ServiceTemplate)
	}
	return nil
}

func (t serviceTemplate) service(r *operator.Resource, portName string, labels, selector map[string]string) *corev1.Service {
	s := &corev1.Service{ObjectMeta: r.Meta(t.Metadata.Name, operator.Merged(t.Metadata.Labels, labels)), Spec: t.Spec}
	s.Annotations, s.Spec.Selector = t.Metadata.Annotations, selector
	if !slices.ContainsFunc(s.Spec.Ports, func(p corev1.ServicePort) bool { return p.Name == portName || p.Port == port }) {
		s.Spec.Ports = append(s.Spec.Ports, operator.Port(portName, port))
	}
	return s
}

func (c *cluster) addInstance() error {
	image, err := c.image()
	if err != nil {
		return err
	}
	settings, err := c.settings()
	if err != nil {
		return err
	}
	settings["start.sh"] = startScript
	name, files := c.Name+"-1", c.Name+"-instance"
	user, userGroup := cmp.Or(c.spec.PostgresUID, postgresUser), cmp.Or(c.spec.PostgresGID, postgresUser)
	pod := &corev1.Pod{
		ObjectMeta: c.Meta(name, operator.Merged(c.labels(), map[string]string{
			"cnpg.io/instanceName": name, "cnpg.io/podRole": "instance", "cnpg.io/instanceRole": "primary", "role": "primary",
		})),
		Spec: corev1.PodSpec{
			SecurityContext: &corev1.PodSecurityContext{RunAsUser: &user, RunAsGroup: &userGroup, FSGroup: &userGroup},
			Containers: []corev1.Container{{
				Name: "postgres", Image: image, ImagePullPolicy: c.spec.ImagePullPolicy, Resources: c.spec.Resources,
				Command: append([]string{"sh", configFolder + "/start.sh"}, c.init.options()...),
				EnvFrom: c.spec.EnvFrom,
				Env: append(slices.Clone(c.spec.Env),
					corev1.EnvVar{Name: "PGDATA", Value: "/var/lib/postgresql/data/pgdata"},
					corev1.EnvVar{Name: "PGHOST", Value: "/tmp"},
				),
				Ports: []corev1.ContainerPort{{Name: "postgresql", ContainerPort: port}},
				// Over TCP, which is closed until the databases and roles are there.
				ReadinessProbe: operator.Probe(corev1.ProbeHandler{Exec: &corev1.ExecAction{Command: []string{"pg_isready", "-q", "-h", "127.0.0.1"}}}),
				// On the usual signal, PostgreSQL would wait for its clients to leave.
				Lifecycle: &corev1.Lifecycle{StopSignal: new(corev1.SIGINT)},
			}},
		},
	}
	pod.Annotations = c.spec.InheritedMetadata.Annotations
	operator.Mount(&pod.Spec, "pgdata", "/var/lib/postgresql/data", corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: name}})
	operator.Mount(&pod.Spec, "config", configFolder, operator.ConfigMapVolume(files))
	operator.Mount(&pod.Spec, "private", privateFolder, operator.SecretVolume(files))
	if projected := c.spec.ProjectedVolumeTemplate; projected != nil {
		operator.Mount(&pod.Spec, "projected", "/projected", corev1.VolumeSource{Projected: projected})
	}
	c.Add(pod,
		&corev1.PersistentVolumeClaim{ObjectMeta: c.Meta(name, c.labels())},
		&corev1.ConfigMap{ObjectMeta: c.Meta(files, c.labels()), Data: settings},
		&corev1.Secret{ObjectMeta: c.Meta(files, c.labels()), Data: c.private},
	)
	return nil
}

func (c *cluster) image() (string, error) {
	ref := c.spec.ImageCatalogRef
	switch {
	case c.spec.ImageName != "":
		return c.spec.ImageName, nil
	case ref == nil:
		// A later release's default may be another major version, which could not open the data.
		return c.Keep("image", defaultImage)
	}
	var catalog struct {
		Spec struct {
			Images []struct {
				Major int    `json:"major"`
				Image string `json:"image"`
			} `json:"images"`
		} `json:"spec"`
	}
	namespace := c.Namespace
	if ref.Kind == "ClusterImageCatalog" {
		namespace = ""
	}
	if o := c.Ctx.Objects.Get(ref.Kind+"."+group, namespace, ref.Name); o != nil {
		if err := o.Decode(&catalog); err != nil {
			return "", err
		}
	}
	for _, entry := range catalog.Spec.Images {
		if entry.Major == ref.Major {
			return entry.Image, nil
		}
	}
	image := imageRepository + ":" + strconv.Itoa(ref.Major)
	c.Dropped("spec.imageCatalogRef", "the input has no %s %q with version %d, so the image is %s", ref.Kind, ref.Name, ref.Major, image)
	return image, nil
}

// options are the arguments of initdb.
func (i *initDB) options() []string {
	if len(i.Options) > 0 {
		return i.Options
	}
	// The operator fills in C even beside a locale, so a locale alone does not change how rows sort.
	const fallback = "C"
	var options []string
	for _, o := range [][2]string{
		{"encoding", cmp.Or(i.Encoding, "UTF8")}, {"locale", i.Locale},
		{"lc-collate", cmp.Or(i.LocaleCollate, fallback)}, {"lc-ctype", cmp.Or(i.LocaleCType, fallback)},
		{"locale-provider", i.LocaleProvider}, {"icu-locale", i.ICULocale}, {"icu-rules", i.ICURules}, {"builtin-locale", i.BuiltinLocale},
	} {
		if o[1] != "" {
			options = append(options, "--"+o[0]+"="+o[1])
		}
	}
	if i.DataChecksums {
		options = append(options, "--data-checksums")
	}
	if i.WALSegmentSize != 0 {
		options = append(options, fmt.Sprint("--wal-segsize=", i.WALSegmentSize))
	}
	return options
}
