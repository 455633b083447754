package prometheus

import (
	"bytes"
	"cmp"
	"fmt"
	"net"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"

	"dekube/pkg/kube"
	"dekube/pkg/manifest"
	"dekube/pkg/operators/operator"
	"dekube/pkg/yamltree"
)

// config is Prometheus's own file.
type config struct {
	Global struct {
		ScrapeInterval     string            `yaml:"scrape_interval"`
		ScrapeTimeout      string            `yaml:"scrape_timeout,omitempty"`
		EvaluationInterval string            `yaml:"evaluation_interval"`
		ExternalLabels     map[string]string `yaml:"external_labels"`
	} `yaml:"global"`
	RuleFiles []string `yaml:"rule_files,omitempty"`
	Alerting  struct {
		Alertmanagers []alertmanagerConfig `yaml:"alertmanagers,omitempty"`
	} `yaml:"alerting,omitempty"`
	// ScrapeConfigs holds our jobs, then the user's own as they are.
	ScrapeConfigs []any `yaml:"scrape_configs"`
}

type staticConfig struct {
	Targets []string          `yaml:"targets,flow"`
	Labels  map[string]string `yaml:"labels,omitempty"`
}

type alertmanager struct {
	Namespace  string             `json:"namespace"`
	Name       string             `json:"name"`
	Port       intstr.IntOrString `json:"port"`
	Scheme     string             `json:"scheme"`
	PathPrefix string             `json:"pathPrefix"`
	APIVersion string             `json:"apiVersion"`
}

type alertmanagerConfig struct {
	Scheme        string         `yaml:"scheme,omitempty"`
	PathPrefix    string         `yaml:"path_prefix,omitempty"`
	StaticConfigs []staticConfig `yaml:"static_configs"`
}

// configure writes the server's files from the objects that it selects, and marks those as used. A
// faulty one is left out, as the operator leaves it out.
func (s *server) configure(objects []*manifest.Object, found *discovery, used map[*manifest.Object]bool) error {
	var c config
	c.Global.ScrapeInterval, c.Global.ScrapeTimeout = cmp.Or(s.spec.ScrapeInterval, "30s"), s.spec.ScrapeTimeout
	c.Global.EvaluationInterval = cmp.Or(s.spec.EvaluationInterval, "30s")
	c.Global.ExternalLabels = operator.Merged(s.spec.ExternalLabels,
		map[string]string{"prometheus": s.Namespace + "/" + s.Name, "prometheus_replica": "prometheus-" + s.Name + "-0"})
	var selected []*manifest.Object
	for _, o := range objects {
		if s.selects(o) {
			selected, used[o] = append(selected, o), true
		}
	}
	err := operator.Each(s.Ctx, selected, func(r *operator.Resource) error {
		if r.Is(ruleKind) {
			return s.addRules(&c, r)
		}
		return s.addMonitor(&c, r, found)
	})
	if err == nil {
		err = operator.ReportFault(s.Ctx, s.addUserJobs(&c))
	}
	if err != nil {
		return err
	}
	s.addAlertmanagers(&c, found)
	if s.files[configFile], err = encode(c); err != nil {
		return err
	}
	if meta := s.Meta(s.filesName(), nil); s.private {
		s.Add(&corev1.Secret{ObjectMeta: meta, StringData: s.files})
	} else {
		s.Add(&corev1.ConfigMap{ObjectMeta: meta, Data: s.files})
	}
	return operator.ReportFault(s.Ctx, s.Commit())
}

func (s *server) addUserJobs(c *config) error {
	const field = "spec.additionalScrapeConfigs"
	ref := s.spec.AdditionalScrapeConfigs
	if ref == nil || ptr.Deref(ref.Optional, false) && s.Ctx.Objects.Secret(s.Namespace, ref.Name) == nil {
		return nil
	}
	text, err := s.Key(field, "Secret", ref.Name, ref.Key)
	if err != nil {
		return err
	}
	var jobs []map[string]any
	if yaml.Unmarshal(text, &jobs) != nil {
		return s.Fault(field, "the key %q of Secret %q is not a YAML list of jobs", ref.Key, ref.Name)
	}
	s.private = true
	for i, job := range jobs {
		if job["kubernetes_sd_configs"] != nil {
			s.Dropped(field, "job %d asks the API server for its targets", i+1)
		} else {
			c.ScrapeConfigs = append(c.ScrapeConfigs, job)
		}
	}
	return nil
}

func (s *server) addAlertmanagers(c *config, found *discovery) {
	for i, a := range s.spec.Alerting.Alertmanagers {
		namespace := cmp.Or(a.Namespace, s.Namespace)
		host, port := found.cluster.Upstream(namespace, a.Name, a.Port)
		if service := found.cluster.Service(namespace, a.Name); service == nil || port == 0 || len(service.Backends) == 0 {
			s.Dropped(fmt.Sprintf("spec.alerting.alertmanagers[%d]", i), "nothing runs behind that port of Service %q, so alerts are not sent", a.Name)
			continue
		}
		c.Alerting.Alertmanagers = append(c.Alerting.Alertmanagers, alertmanagerConfig{
			Scheme: strings.ToLower(a.Scheme), PathPrefix: a.PathPrefix, StaticConfigs: []staticConfig{{Targets: []string{address(host, port)}}},
		})
	}
}

func address(host string, port int32) string { return net.JoinHostPort(host, strconv.Itoa(int(port))) }

type ruleSpec struct {
	Groups []struct {
		Name        string                `json:"name" yaml:"name"`
		Interval    string                `json:"interval" yaml:"interval,omitempty"`
		QueryOffset string                `json:"query_offset" yaml:"query_offset,omitempty"`
		Limit       int                   `json:"limit" yaml:"limit,omitempty"`
		Labels      map[string]expression `json:"labels" yaml:"labels,omitempty"`
		Rules       []struct {
			Record        string                `json:"record" yaml:"record,omitempty"`
			Alert         string                `json:"alert" yaml:"alert,omitempty"`
			Expr          expression            `json:"expr" yaml:"expr"`
			For           string                `json:"for" yaml:"for,omitempty"`
			KeepFiringFor string                `json:"keep_firing_for" yaml:"keep_firing_for,omitempty"`
			Labels        map[string]expression `json:"labels" yaml:"labels,omitempty"`
			Annotations   map[string]expression `json:"annotations" yaml:"annotations,omitempty"`
		} `json:"rules" yaml:"rules"`
	} `json:"groups" yaml:"groups"`
}

// expression is PromQL, which may be a bare number.
type expression struct{ intstr.IntOrString }

func (e expression) MarshalYAML() (any, error) { return new(yamltree.Text(e.String())), nil }

func (s *server) addRules(c *config, r *operator.Resource) error {
	spec, err := operator.Spec[ruleSpec](r)
	if err != nil {
		return err
	}
	name := fileName(r, "rules.yml")
	c.RuleFiles = append(c.RuleFiles, name)
	s.files[name], err = encode(spec)
	return err
}

// fileName names a file of a resource's, within the length and the characters of a key.
func fileName(r *operator.Resource, ending string) string {
	name := r.Name
	const longest = 140
	if len(name) > longest || len(validation.IsDNS1123Subdomain(name)) > 0 {
		name = kube.Hash(12, name)
	}
	return r.Namespace + "." + name + "." + ending
}

func encode(value any) (string, error) {
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	err := cmp.Or(encoder.Encode(value), encoder.Close())
	return out.String(), err
}
