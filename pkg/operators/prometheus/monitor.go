package prometheus

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/prometheus/common/model"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"dekube/pkg/operators/operator"
	"dekube/pkg/report"
)

var noTargets = report.Code{
	ID: "monitor-without-targets", Severity: report.Note,
	Title:  "A monitor's endpoint matches no pod of the project, so it gets no job",
	Remedy: "If it is for the application, check its selector and its port's name.",
}

// monitorSpec is that of a ServiceMonitor, or of a PodMonitor.
type monitorSpec struct {
	Selector          metav1.LabelSelector `json:"selector"`
	NamespaceSelector struct {
		Any        bool     `json:"any"`
		MatchNames []string `json:"matchNames"`
	} `json:"namespaceSelector"`
	JobLabel            string     `json:"jobLabel"`
	TargetLabels        []string   `json:"targetLabels"`
	PodTargetLabels     []string   `json:"podTargetLabels"`
	Endpoints           []endpoint `json:"endpoints"`
	PodMetricsEndpoints []endpoint `json:"podMetricsEndpoints"`
	limits              `json:",inline"`
}

type limits struct {
	SampleLimit            int      `json:"sampleLimit" yaml:"sample_limit,omitempty"`
	TargetLimit            int      `json:"targetLimit" yaml:"target_limit,omitempty"`
	LabelLimit             int      `json:"labelLimit" yaml:"label_limit,omitempty"`
	LabelNameLengthLimit   int      `json:"labelNameLengthLimit" yaml:"label_name_length_limit,omitempty"`
	LabelValueLengthLimit  int      `json:"labelValueLengthLimit" yaml:"label_value_length_limit,omitempty"`
	BodySizeLimit          string   `json:"bodySizeLimit" yaml:"body_size_limit,omitempty"`
	ScrapeProtocols        []string `json:"scrapeProtocols" yaml:"scrape_protocols,omitempty"`
	FallbackScrapeProtocol string   `json:"fallbackScrapeProtocol" yaml:"fallback_scrape_protocol,omitempty"`
}

type endpoint struct {
	Port          string             `json:"port"`
	PortNumber    int32              `json:"portNumber"`
	TargetPort    intstr.IntOrString `json:"targetPort"`
	FilterRunning *bool              `json:"filterRunning"`
	scraping      `json:",inline"`
	credentials   `json:",inline"`
}

// scraping holds the settings of an endpoint that Prometheus knows by another name.
type scraping struct {
	Path              string              `json:"path" yaml:"metrics_path,omitempty"`
	Scheme            string              `json:"scheme" yaml:"scheme,omitempty"`
	Params            map[string][]string `json:"params" yaml:"params,omitempty"`
	Interval          string              `json:"interval" yaml:"scrape_interval,omitempty"`
	ScrapeTimeout     string              `json:"scrapeTimeout" yaml:"scrape_timeout,omitempty"`
	HonorLabels       bool                `json:"honorLabels" yaml:"honor_labels,omitempty"`
	HonorTimestamps   *bool               `json:"honorTimestamps" yaml:"honor_timestamps,omitempty"`
	FollowRedirects   *bool               `json:"followRedirects" yaml:"follow_redirects,omitempty"`
	EnableHTTP2       *bool               `json:"enableHttp2" yaml:"enable_http2,omitempty"`
	ProxyURL          string              `json:"proxyUrl" yaml:"proxy_url,omitempty"`
	Relabelings       []relabeling        `json:"relabelings" yaml:"relabel_configs,omitempty"`
	MetricRelabelings []relabeling        `json:"metricRelabelings" yaml:"metric_relabel_configs,omitempty"`
}

type relabeling struct {
	Action       string   `json:"action" yaml:"action,omitempty"`
	SourceLabels []string `json:"sourceLabels" yaml:"source_labels,flow,omitempty"`
	Separator    *string  `json:"separator" yaml:"separator,omitempty"`
	Regex        string   `json:"regex" yaml:"regex,omitempty"`
	Modulus      uint64   `json:"modulus" yaml:"modulus,omitempty"`
	TargetLabel  string   `json:"targetLabel" yaml:"target_label,omitempty"`
	Replacement  *string  `json:"replacement" yaml:"replacement,omitempty"`
}

type job struct {
	Name          string         `yaml:"job_name"`
	Scraping      scraping       `yaml:",inline"`
	Limits        limits         `yaml:",inline"`
	Access        access         `yaml:",inline"`
	StaticConfigs []staticConfig `yaml:"static_configs"`
}

func (s *server) addMonitor(c *config, r *operator.Resource, found *discovery) error {
	spec, err := operator.Spec[monitorSpec](r, "attachMetadata", "selectorMechanism", "serviceDiscoveryRole")
	if err != nil {
		return err
	}
	m := &monitor{Resource: r, spec: spec, discovery: found}
	if m.selector, err = r.Selector("spec.selector", &spec.Selector); err != nil {
		return err
	}
	if m.namespaces = spec.NamespaceSelector.MatchNames; len(m.namespaces) == 0 || s.spec.IgnoreNamespaceSelectors {
		m.namespaces = []string{r.Namespace}
	}
	m.anywhere = spec.NamespaceSelector.Any && !s.spec.IgnoreNamespaceSelectors
	prefix, list, endpoints, targets := "serviceMonitor", "endpoints", spec.Endpoints, m.serviceTargets
	if r.Is(podMonitorKind) {
		prefix, list, endpoints, targets = "podMonitor", "podMetricsEndpoints", spec.PodMetricsEndpoints, m.podTargets
	}
	var jobs []any
	for i := range endpoints {
		e, field := &endpoints[i], fmt.Sprintf("spec.%s[%d]", list, i)
		j := job{Name: fmt.Sprintf("%s/%s/%s/%d", prefix, r.Namespace, r.Name, i), Scraping: e.scraping, Limits: spec.limits, StaticConfigs: targets(e)}
		if len(j.StaticConfigs) == 0 {
			r.Ctx.Report.Add(noTargets, r.Subject(), field, "")
			continue
		}
		if err := j.Scraping.check(r, field, c.Global.ScrapeInterval); err != nil {
			return err
		}
		if j.Access, err = (assets{s, r, field, fmt.Sprint(prefix, "-", i)}).access(&e.credentials); err != nil {
			return err
		}
		jobs = append(jobs, j)
	}
	c.ScrapeConfigs = append(c.ScrapeConfigs, jobs...)
	return nil
}

// check refuses what would keep Prometheus from starting, as the operator does.
func (s *scraping) check(r *operator.Resource, field, defaultInterval string) error {
	s.Scheme = strings.ToLower(s.Scheme)
	interval, err := model.ParseDuration(cmp.Or(s.Interval, defaultInterval))
	if err != nil {
		return r.Fault(field+".interval", "write it as in 30s or 1m")
	}
	if timeout, err := model.ParseDuration(cmp.Or(s.ScrapeTimeout, "0")); err != nil || timeout > interval {
		return r.Fault(field+".scrapeTimeout", "write it as in 10s, and no longer than the interval")
	}
	for _, rules := range [][]relabeling{s.Relabelings, s.MetricRelabelings} {
		for i := range rules {
			rules[i].Action = strings.ToLower(rules[i].Action)
			if _, err := regexp.Compile(rules[i].Regex); err != nil {
				return r.Fault(field, "a relabeling has an %v", err)
			}
		}
	}
	return nil
}
