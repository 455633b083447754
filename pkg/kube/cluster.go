// Package kube works out what Kubernetes would make of a set of objects: the pods that the
// controllers start, the environment and files that the kubelet gives them, and the pods behind
// each Service. It knows nothing of Compose, so every target shares it.
package kube

import (
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"dekube/pkg/config"
	"dekube/pkg/lock"
	"dekube/pkg/manifest"
	"dekube/pkg/report"
)

// Cluster is what would run.
type Cluster struct {
	// Workloads are those that run: excluded and incomplete ones are not here.
	Workloads []*Workload
	Pods      []*Pod
	Services  []*Service
	// Claims are those that some pod mounts.
	Claims []*Claim
	// Excluded counts the workloads that dekube.yaml leaves out.
	Excluded int
	// ClusterOnly lists the workloads that a first run leaves out by itself.
	ClusterOnly config.Patterns
	// Names holds the service names that are taken.
	Names Names
	// API is the API server, if there is one.
	API *API

	services map[objectKey]*Service
}

type objectKey struct{ namespace, name string }

// Node supplies what a pod learns from the place where it runs.
type Node interface {
	// PodIP is the value of status.podIP.
	PodIP(pod *Pod) (string, error)
	// HostIP is the value of status.hostIP.
	HostIP(pod *Pod) string
	// APIServer gives an address for the API server, or none if there cannot be one.
	APIServer() (string, error)
}

// Input is what a Cluster is built from.
type Input struct {
	Objects *manifest.Set
	// Workloads are the objects to make pods of.
	Workloads []*manifest.Object
	Config    *config.Config
	// Replacements are those of Config, with their placeholders filled.
	Replacements config.Replacements
	Report       *report.Report
	Node         Node
	Issuer       Issuer
	// Taken holds the names of the services that exist already.
	Taken Names
	// Lock keeps each workload's main container. Without one, they are chosen anew.
	Lock *lock.Lock
}

// WorkloadKinds are the kinds that make pods.
var WorkloadKinds = []string{
	"CronJob", "DaemonSet", "Deployment", "Job", "Pod", "ReplicaSet", "ReplicationController", "StatefulSet",
}

// Limits on what a few lines of input can ask for.
const (
	MaxReplicas   = 1_000
	MaxContainers = 50_000
	// maxExpansion bounds what replicas and references add to the input: variables, mounts and their bytes.
	maxExpansion = 256 << 20
)

var cannotStart = report.Code{
	ID: "workload-incomplete", Severity: report.Error,
	Title:  "A workload is left out, since Kubernetes could not start it either",
	Remedy: "Add what it needs to the input (with a chart: --manifest FILE), or list the workload under exclude in dekube.yaml.",
}

// startError is why the kubelet would not start a pod.
type startError struct {
	field, reason string
	// lacks is the kind of the object that is missing, if that is the reason.
	lacks string
}

func (e *startError) Error() string { return e.reason }

func cannot(field, format string, args ...any) error {
	return &startError{field: field, reason: fmt.Sprintf(format, args...)}
}

// builder holds what the steps of Build share.
type builder struct {
	Input
	cluster     *Cluster
	projections map[projectionKey]*Projection
	claims      map[objectKey]*Claim
	links       map[string]map[string]string
	selecting   map[label][]*corev1.Service
	accounts    map[objectKey]*Projection
	rights      *Rights
	// apiLinks has the variables that describe the API server, if there is one.
	apiLinks   map[string]string
	containers int
	expansion  int
}

func newBuilder(in Input) *builder {
	return &builder{
		Input: in, cluster: &Cluster{Names: in.Taken},
		projections: map[projectionKey]*Projection{}, claims: map[objectKey]*Claim{}, links: map[string]map[string]string{},
		accounts: map[objectKey]*Projection{},
	}
}

// Environment gives the variables of a workload's first container, without building a Cluster.
func Environment(in Input, workload *manifest.Object) (map[string]Value, error) {
	in.Report, in.Node = &report.Report{}, previewNode{}
	pod := newPod(newWorkload(workload), 0)
	c := &Container{Container: &pod.Spec.Containers[0]}
	pod.Containers = []*Container{c}
	err := newBuilder(in).environment(pod, c)
	return c.Variables, err
}

// Build plays the controllers and the kubelet.
func Build(in Input) (*Cluster, error) {
	b := newBuilder(in)
	for _, o := range in.Objects.All() {
		const toMemory = 4 // A variable that is written out takes up to so many times its size.
		b.expansion -= toMemory * len(o.JSON())
	}
	workloads, err := b.workloads()
	if err != nil {
		return nil, err
	}
	if err := b.chooseAPI(workloads); err != nil {
		return nil, err
	}
	makers := b.secretMakers(workloads)
	for _, w := range workloads {
		var fault *startError
		switch err := b.start(w); {
		case errors.As(err, &fault):
			if maker := makers[w.Object.Namespace]; maker != nil && maker != w && fault.lacks == "Secret" {
				fault.reason += fmt.Sprintf("; %s may create it, but a pod gets only the Secrets that exist at conversion", maker.Object.Subject().Object())
			}
			b.Report.Add(cannotStart, w.Object.Subject(), w.SpecPath+"."+fault.field, "%s", fault.reason)
		case err != nil:
			return nil, fmt.Errorf("%s: %w", w.Object.Subject(), err)
		default:
			b.cluster.Workloads = append(b.cluster.Workloads, w)
			b.cluster.Pods = append(b.cluster.Pods, w.Pods...)
		}
	}
	b.listClaims()
	b.selectBackends()
	b.serveAPI()
	return b.cluster, nil
}

func (b *builder) start(w *Workload) error {
	defer func(all *manifest.Set) { b.Objects = all }(b.Objects)
	b.Objects = b.Objects.During(w.Hooks)
	for _, pod := range w.Pods {
		if err := b.startPod(pod); err != nil {
			return err
		}
	}
	return nil
}

// spend counts bytes that the output will hold.
func (b *builder) spend(size int) error {
	const overhead = 128
	if b.expansion += size + overhead; b.expansion > maxExpansion {
		return fmt.Errorf("the pods' variables and files come to %d MiB more than the input, which is the limit", maxExpansion>>20)
	}
	return nil
}

// Preview works out what would run, for a step that comes before the Cluster is built. Pods get
// names in the place of addresses, and findings are dropped.
func Preview(in Input) (*Cluster, error) {
	in.Workloads, in.Report, in.Node, in.Issuer = in.Objects.Of(WorkloadKinds...), &report.Report{}, previewNode{}, previewNode{}
	return Build(in)
}

type previewNode struct{}

func (previewNode) PodIP(pod *Pod) (string, error)    { return pod.Service, nil }
func (previewNode) HostIP(pod *Pod) string            { return pod.Service }
func (previewNode) APIServer() (string, error)        { return "", nil }
func (previewNode) CA() ([]byte, error)               { return nil, nil }
func (previewNode) Token(_, _ string) ([]byte, error) { return nil, nil }
