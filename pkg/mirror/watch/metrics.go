package watch

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

const metricPrefix = "dekube_mirror_"

type metrics struct {
	registry                 *prometheus.Registry
	writes, faults           *prometheus.CounterVec
	skippedRules, reconnects prometheus.Counter
}

func newMetrics(take func() census) *metrics {
	registry := prometheus.NewRegistry()
	gauge := func(name, help string, labels ...string) *prometheus.Desc {
		return prometheus.NewDesc(metricPrefix+name, help, labels, nil)
	}
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}), &gauges{
		take:        take,
		active:      gauge("active", "1 if this process does the mirroring, 0 while it starts or stands by."),
		watchesDown: gauge("watches_down", "Watches that cannot be established."),
		sources:     gauge("sources", "Sources, by state.", "state"),
		targets:     gauge("targets", "Pairs of a source and a target namespace, by state.", "state"),
	})
	counter := func(name, help string) prometheus.CounterOpts {
		return prometheus.CounterOpts{Name: metricPrefix + name, Help: help}
	}
	factory := promauto.With(registry)
	return &metrics{
		registry:     registry,
		writes:       factory.NewCounterVec(counter("writes_total", "Changes to copies."), []string{"action"}),
		faults:       factory.NewCounterVec(counter("errors_total", "Attempts that left a target without its copy."), []string{"state"}),
		skippedRules: factory.NewCounter(counter("skipped_rules_total", "Failing rules, once for each version of a source.")),
		reconnects:   factory.NewCounter(counter("watch_restarts_total", "Watches that ended and were started again.")),
	}
}

// gauges are counted when they are asked for.
type gauges struct {
	take                                  func() census
	active, watchesDown, sources, targets *prometheus.Desc
}

func (g *gauges) Describe(out chan<- *prometheus.Desc) { prometheus.DescribeByCollect(g, out) }

func (g *gauges) Collect(out chan<- prometheus.Metric) {
	set := func(gauge *prometheus.Desc, value int, labels ...string) {
		out <- prometheus.MustNewConstMetric(gauge, prometheus.GaugeValue, float64(value), labels...)
	}
	c, active := g.take(), 0
	if c.working {
		active = 1
	}
	set(g.active, active)
	set(g.watchesDown, c.watchesDown)
	for state, count := range c.sources {
		set(g.sources, count, state)
	}
	for state, count := range c.targets {
		set(g.targets, count, state)
	}
}
