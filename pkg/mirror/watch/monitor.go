package watch

import (
	"fmt"
	"log/slog"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/record"

	"dekube/pkg/mirror"
	"dekube/pkg/mirror/apply"
)

// monitor reports the controller's work in the log, in Events and in metrics. It logs a fault once,
// and not on each retry.
type monitor struct {
	log     *slog.Logger
	metrics *metrics
	// events is nil where the sources are in no cluster.
	events record.EventRecorder

	mu      sync.Mutex
	sources map[mirror.Ref]*sourceState
	// watchFaults holds the watches that are down.
	watchFaults map[*listWatch]bool
	working     bool
}

type sourceState struct {
	source  *mirror.Source
	refusal string
	// targets is keyed by namespace.
	targets map[string]targetState
	// told holds what has been said once for this version of the source.
	told map[string]bool
}

type targetState struct {
	state  apply.State
	reason string
}

func newMonitor(log *slog.Logger, events record.EventRecorder) *monitor {
	m := &monitor{log: log, events: events, sources: map[mirror.Ref]*sourceState{}, watchFaults: map[*listWatch]bool{}}
	m.metrics = newMetrics(m.census)
	return m
}

func (m *monitor) event(source *mirror.Source, kind, reason, message string) {
	if m.events != nil && !source.Gone {
		apiVersion, kindName := source.Kind.ToAPIVersionAndKind()
		about := &corev1.ObjectReference{APIVersion: apiVersion, Kind: kindName, Namespace: source.Namespace, Name: source.Name, UID: source.UID}
		m.events.Event(about, kind, reason, message)
	}
}

func (m *monitor) planned(plan *mirror.Plan) {
	m.mu.Lock()
	defer m.mu.Unlock()
	source := plan.Source
	s := m.sources[source.Ref]
	if s == nil {
		s = &sourceState{targets: map[string]targetState{}}
		m.sources[source.Ref] = s
	}
	if s.source != source {
		s.source, s.told = source, map[string]bool{}
		if source.Stopped != "" {
			m.log.Info("no copies are wanted", "source", source.Ref, "reason", source.Stopped)
		}
	}
	for namespace := range s.targets {
		if _, target := plan.Targets[namespace]; !target {
			delete(s.targets, namespace)
		}
	}
	refusal := ""
	if plan.Refusal != nil {
		refusal = plan.Refusal.Error()
	}
	if refusal != "" && refusal != s.refusal {
		m.log.Error("source refused", "source", source.Ref, "reason", refusal)
		m.event(source, corev1.EventTypeWarning, "MirrorRefused", refusal)
	}
	s.refusal = refusal
}

var faultReasons = map[apply.State]string{
	apply.Unavailable: "TargetUnavailable", apply.Conflict: "MirrorConflict", apply.Blocked: "MirrorBlocked", apply.Failed: "MirrorFailed",
}

func (m *monitor) reconciled(at mirror.Ref, plans []*mirror.Plan, outcomes []apply.Outcome) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, plan := range plans {
		s := m.sources[plan.Source.Ref]
		if s == nil {
			continue
		}
		was := s.targets[at.Namespace]
		// A place that is no target's is in the map only while its copy cannot be deleted.
		if _, listed := plan.Targets[at.Namespace]; !listed || at == plan.Place(at.Namespace) {
			delete(s.targets, at.Namespace)
		}
		if i := slices.IndexFunc(outcomes, func(o apply.Outcome) bool { return o.Source == plan.Source }); i >= 0 {
			m.tell(s, was, outcomes[i], at == plan.Place(at.Namespace))
		}
	}
}

func (m *monitor) tell(s *sourceState, was targetState, o apply.Outcome, isTarget bool) {
	now := targetState{o.State, o.Reason}
	if o.State.Faulty() || isTarget && o.State != apply.Deleted {
		s.targets[o.At.Namespace] = now
	}
	once := func(text string) bool {
		first := !s.told[text]
		s.told[text] = true
		return first
	}
	for _, failure := range o.Skipped {
		if once(failure.Error()) {
			m.metrics.skippedRules.Inc()
			m.log.Warn("rule skipped", "source", o.Source.Ref, "target", o.At.Namespace, "reason", failure.Error())
			m.event(o.Source, corev1.EventTypeWarning, "RuleSkipped", fmt.Sprintf("%s: %v", o.At.Namespace, failure))
		}
	}
	switch {
	case o.State.Wrote():
		m.metrics.writes.WithLabelValues(string(o.State)).Inc()
		m.log.Info("copy "+string(o.State), "source", o.Source.Ref, "target", o.Target())
		// An Event for each copy would double the requests.
		if once("wrote") {
			m.event(o.Source, corev1.EventTypeNormal, "Mirrored", "Bringing the copies in line with this version")
		}
	case o.State == apply.Kept && once(o.At.String()+o.Reason):
		m.log.Info("copy kept", "source", o.Source.Ref, "target", o.Target(), "reason", o.Reason)
	case o.State.Faulty():
		m.metrics.faults.WithLabelValues(string(o.State)).Inc()
		if now != was {
			m.log.Error("not mirrored", "source", o.Source.Ref, "target", o.At.Namespace, "state", o.State, "reason", o.Reason)
			m.event(o.Source, corev1.EventTypeWarning, faultReasons[o.State], o.At.Namespace+": "+o.Reason)
		}
	}
}

func (m *monitor) unreadable(ref mirror.Ref, err error) {
	m.metrics.faults.WithLabelValues(string(apply.Failed)).Inc()
	m.log.Error("cannot read, will retry", "object", ref, "reason", err)
}

func (m *monitor) forget(ref mirror.Ref) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.sources, ref)
}

func (m *monitor) watchState(f *listWatch, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	switch down := m.watchFaults[f]; {
	case err != nil && !down:
		m.watchFaults[f] = true
		m.log.Error("cannot watch, will retry", "objects", f.of, "reason", err)
	case err == nil && down:
		delete(m.watchFaults, f)
		m.log.Info("watching again", "objects", f.of)
	}
}

func (m *monitor) watchStopped(f *listWatch) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.watchFaults, f)
}

func (m *monitor) started() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.working = true
	m.log.Info("watching")
}

func (m *monitor) reset() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.working = false
	clear(m.sources)
}

// census is the controller's state, in numbers.
type census struct {
	working     bool
	watchesDown int
	// sources and targets are counted by state.
	sources, targets map[string]int
}

const (
	stateActive  = "active"
	stateRefused = "refused"
	stateSynced  = "synced"
)

func (m *monitor) census() census {
	m.mu.Lock()
	defer m.mu.Unlock()
	c := census{m.working, len(m.watchFaults), map[string]int{stateActive: 0, stateRefused: 0}, map[string]int{stateSynced: 0}}
	for state := range faultReasons {
		c.targets[string(state)] = 0
	}
	for _, s := range m.sources {
		switch {
		case s.refusal != "":
			c.sources[stateRefused]++
		case !s.source.Gone:
			c.sources[stateActive]++
		}
		for _, t := range s.targets {
			if t.state.Wrote() || t.state == apply.Unchanged {
				t.state = stateSynced
			}
			c.targets[string(t.state)]++
		}
	}
	return c
}
