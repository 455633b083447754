package prometheus_test

import (
	"net"
	"strings"
	"testing"

	"github.com/compose-spec/compose-go/v2/types"
	"gopkg.in/yaml.v3"

	. "dekube/internal/converttest"
)

func resource(kind, name, spec string) string {
	return Object("monitoring.coreos.com/v1", kind, name, "spec: {"+spec+"}")
}

const (
	metricsPort = "ports: [{name: metrics, containerPort: 9100}]"
	selectsAll  = "serviceMonitorSelector: {}, podMonitorSelector: {}, ruleSelector: {}"
)

func service(name, ports string) string {
	return "{apiVersion: v1, kind: Service, metadata: {name: " + name + ", namespace: demo, labels: {app: " + name + ", team: a}}, spec: {selector: {app: " + name + "}, ports: [" + ports + "]}}"
}

type job struct {
	Name    string `yaml:"job_name"`
	Targets []struct {
		Targets []string
		Labels  map[string]string
	} `yaml:"static_configs"`
}

// scraped gives, by job, the service and port that each target reaches.
func scraped(t *testing.T, f *Folder, project *types.Project, server string) (map[string][]string, []job) {
	t.Helper()
	var config struct {
		Jobs []job `yaml:"scrape_configs"`
	}
	if err := yaml.Unmarshal([]byte(f.Mounted(project.Services[server], "/etc/prometheus/config_out/prometheus.yml")), &config); err != nil {
		t.Fatal(err)
	}
	reached := map[string][]string{}
	for _, j := range config.Jobs {
		for _, group := range j.Targets {
			host, port, _ := net.SplitHostPort(group.Targets[0])
			reached[j.Name] = append(reached[j.Name], strings.Join(Answering(project, host), "+")+":"+port)
		}
	}
	return reached, config.Jobs
}

func TestEachPodIsATarget(t *testing.T) {
	f, project := Convert(t, "", resource("Prometheus", "main", selectsAll),
		Deployment("web", "", metricsPort), service("web", "{name: http, port: 80, targetPort: metrics}, {name: other, port: 81}, {name: absent, port: 82, targetPort: undeclared}"),
		Workload("StatefulSet", "db", "replicas: 2, serviceName: db", "", metricsPort), service("db", "{name: http, port: 9100}"),
		Deployment("worker", "", metricsPort), Deployment("elsewhere/worker", "", metricsPort),
		resource("ServiceMonitor", "all", "selector: {matchLabels: {team: a}}, targetLabels: [team], endpoints: [{port: http}, {port: absent}]"),
		resource("PodMonitor", "worker", "selector: {matchLabels: {app: worker}}, podMetricsEndpoints: [{port: metrics}]"),
		resource("PodMonitor", "self", "selector: {matchLabels: {prometheus: main}}, podMetricsEndpoints: [{port: web}]"))
	reached, jobs := scraped(t, f, project, "prometheus-main")
	Equal(t, "targets", reached, map[string][]string{
		"serviceMonitor/demo/all/0": {"db-pod:9100", "db-1:9100", "web-pod:9100"},
		"podMonitor/demo/worker/0":  {"worker:9100"},
		"podMonitor/demo/self/0":    {Answering(project, "prometheus-operated")[0] + ":9090"},
	})
	Equal(t, "labels", jobs[2].Targets[1].Labels,
		map[string]string{"job": "db", "namespace": "demo", "service": "db", "pod": "db-1", "container": "main", "endpoint": "http", "team": "a"})
	f.WantReported("monitor-without-targets", "spec.endpoints[1]")
}

func TestSelection(t *testing.T) {
	worker := Deployment("worker", "", metricsPort)
	monitor := resource("PodMonitor", "other/worker", "selector: {matchLabels: {app: worker}}, namespaceSelector: {any: true}, podMetricsEndpoints: [{port: metrics}]")
	for spec, jobs := range map[string]int{
		"podMonitorNamespaceSelector: {}":                                            0,
		"podMonitorSelector: {}":                                                     0,
		"podMonitorSelector: {}, podMonitorNamespaceSelector: {}":                    1,
		"podMonitorSelector: {matchLabels: {a: b}}, podMonitorNamespaceSelector: {}": 0,
	} {
		f, project := Convert(t, "", resource("Prometheus", "main", spec), worker, monitor)
		reached, _ := scraped(t, f, project, "prometheus-main")
		Equal(t, spec, [2]int{len(reached), len(f.Reported("monitor-unused"))}, [2]int{jobs, 1 - jobs})
	}
	_, project := Convert(t, "", worker, monitor)
	Equal(t, "without a Prometheus", project.ServiceNames(), []string{"worker"})
	f, project := Convert(t, "extensions: {prometheus: {standalone: true}}", worker, monitor)
	reached, _ := scraped(t, f, project, "prometheus-standalone")
	Equal(t, "standalone", reached, map[string][]string{"podMonitor/other/worker/0": {"worker:9100"}})
}

func TestCredentialsStayPrivate(t *testing.T) {
	f, project := Convert(t, "", resource("Prometheus", "main", selectsAll), Deployment("worker", "", metricsPort),
		Object("v1", "Secret", "login", "stringData: {user: ab3, password: scrape-password}"),
		resource("PodMonitor", "worker", `selector: {matchLabels: {app: worker}},
			podMetricsEndpoints: [{port: metrics, basicAuth: {username: {name: login, key: user}, password: {name: login, key: password}}}]`))
	f.WantHidden("username: ab3", "scrape-password")
	Equal(t, "the password's file", f.Mounted(project.Services["prometheus-main"], "/etc/prometheus/config_out/demo.worker.podMonitor-0.password"), "scrape-password")
}

func TestAFaultyMonitorIsLeftOutAlone(t *testing.T) {
	const selector = "selector: {matchLabels: {app: worker}}, "
	f, project := Convert(t, "", resource("Prometheus", "main", selectsAll+", remoteWrite: [{url: 'https://metrics.example'}]"), Deployment("worker", "", metricsPort),
		resource("PodMonitor", "bad", selector+"podMetricsEndpoints: [{port: metrics, interval: 5s, scrapeTimeout: 9s}]"),
		resource("PodMonitor", "good", selector+"podMetricsEndpoints: [{port: metrics}]"))
	reached, _ := scraped(t, f, project, "prometheus-main")
	Equal(t, "targets", reached, map[string][]string{"podMonitor/demo/good/0": {"worker:9100"}})
	f.WantReported("resource-invalid", "PodMonitor demo/bad: spec.podMetricsEndpoints[0].scrapeTimeout")
	f.WantReported("resource-field-dropped", "spec.remoteWrite")
}
