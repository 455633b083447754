package model

import (
	"maps"
	"slices"

	"dekube/pkg/report"
)

// Service is one Compose service. Its keys are written in the order of its fields. Every text is
// what the container should see: escaping for Compose happens when the project is rendered.
//
// A key that has a field lives in that field and nowhere else, whoever has set it.
type Service struct {
	Image           string                 `yaml:"image"`
	PullPolicy      string                 `yaml:"pull_policy"`
	Profiles        []string               `yaml:"profiles,flow"`
	Entrypoint      Command                `yaml:"entrypoint,flow"`
	Command         Command                `yaml:"command,flow"`
	WorkingDir      string                 `yaml:"working_dir"`
	Environment     Pairs                  `yaml:"environment"`
	Volumes         []Mount                `yaml:"volumes"`
	Configs         []FileMount            `yaml:"configs"`
	Secrets         []FileMount            `yaml:"secrets"`
	Hostname        string                 `yaml:"hostname"`
	Domainname      string                 `yaml:"domainname"`
	NetworkMode     string                 `yaml:"network_mode"`
	Networks        map[string]*Attachment `yaml:"networks"`
	ExternalLinks   []string               `yaml:"external_links"`
	ExtraHosts      Hosts                  `yaml:"extra_hosts"`
	DNS             []string               `yaml:"dns,flow"`
	DNSSearch       []string               `yaml:"dns_search,flow"`
	DNSOpt          []string               `yaml:"dns_opt,flow"`
	Ports           []Port                 `yaml:"ports"`
	Ipc             string                 `yaml:"ipc"`
	Pid             string                 `yaml:"pid"`
	Sysctls         Pairs                  `yaml:"sysctls"`
	User            string                 `yaml:"user"`
	GroupAdd        []string               `yaml:"group_add,flow"`
	ReadOnly        Plain                  `yaml:"read_only"`
	Privileged      Plain                  `yaml:"privileged"`
	CapAdd          []string               `yaml:"cap_add,flow"`
	CapDrop         []string               `yaml:"cap_drop,flow"`
	SecurityOpt     []string               `yaml:"security_opt,flow"`
	MemLimit        string                 `yaml:"mem_limit"`
	CPUs            Plain                  `yaml:"cpus"`
	CPUQuota        Plain                  `yaml:"cpu_quota"`
	StdinOpen       Plain                  `yaml:"stdin_open"`
	TTY             Plain                  `yaml:"tty"`
	Healthcheck     *Healthcheck           `yaml:"healthcheck"`
	PostStart       []Hook                 `yaml:"post_start"`
	PreStop         []Hook                 `yaml:"pre_stop"`
	DependsOn       map[string]Dependency  `yaml:"depends_on"`
	Restart         string                 `yaml:"restart"`
	StopSignal      string                 `yaml:"stop_signal"`
	StopGracePeriod string                 `yaml:"stop_grace_period"`
	Labels          Pairs                  `yaml:"labels"`
	Deploy          *Deploy                `yaml:"deploy"`
	Other           Keys                   `yaml:",inline"`

	Origin Origin `yaml:"-"`
	// Private marks what comes from a Secret and must stay out of the Compose file: a key such as
	// "command", or one entry such as "environment.PASSWORD".
	Private map[string]bool `yaml:"-"`
	// Overridden marks, in the same way, what dekube.yaml has set.
	Overridden map[string]bool `yaml:"-"`
}

// Origin says what a service is for.
type Origin struct {
	Role Role
	// Object is the Kubernetes object that the service comes from, if there is one.
	Object report.Subject
	// Pod is the main service of the pod that this one belongs to, if any.
	Pod string
	// OneShot is set for a service that exits when its work is done.
	OneShot bool
	// Backends are the main services of the pods that a forwarder leads to.
	Backends []string
	// Data lists the sources of the mounts that hold claims.
	Data []string
	// Probes are those whose failure restarts the container.
	Probes Probes
}

// Role is the part that a service plays.
type Role string

// The roles of services.
const (
	RoleMain      Role = "main"
	RoleInit      Role = "init"
	RoleSidecar   Role = "sidecar"
	RoleSandbox   Role = "sandbox"
	RoleForwarder Role = "forwarder"
	RoleProxy     Role = "proxy"
	RoleHelper    Role = "helper"
	// RoleExtra is a service from dekube.yaml or an extension.
	RoleExtra Role = "extra"
)

// UnlessStopped is the restart policy that brings a service back after the engine restarts.
const UnlessStopped = "unless-stopped"

// DefaultNetwork is the network that every service joins.
const DefaultNetwork = "default"

// Attachment is a service's place on a network.
type Attachment struct {
	Aliases     []string `yaml:"aliases"`
	IPv4Address string   `yaml:"ipv4_address"`
	Other       Keys     `yaml:",inline"`
}

// Healthcheck is a container's health test.
type Healthcheck struct {
	Test          []string `yaml:"test,flow"`
	Interval      string   `yaml:"interval"`
	Timeout       string   `yaml:"timeout"`
	Retries       Plain    `yaml:"retries"`
	StartPeriod   string   `yaml:"start_period"`
	StartInterval string   `yaml:"start_interval"`
	Other         Keys     `yaml:",inline"`
}

// Hook is a command that Compose runs in a container.
type Hook struct {
	Command Command `yaml:"command,flow"`
	Other   Keys    `yaml:",inline"`
}

// Condition is what a service waits for in another.
type Condition string

// The conditions that a service can wait for.
const (
	Started   Condition = "service_started"
	Healthy   Condition = "service_healthy"
	Completed Condition = "service_completed_successfully"
)

// Dependency is one entry of depends_on.
type Dependency struct {
	Condition Condition `yaml:"condition"`
	// Restart has Compose restart the service whenever it restarts the other.
	Restart Plain `yaml:"restart"`
	Other   Keys  `yaml:",inline"`
}

// Attach puts the service on a network, and returns its place there.
func (s *Service) Attach(network string) *Attachment {
	if s.Networks[network] == nil {
		put(&s.Networks, network, &Attachment{})
	}
	return s.Networks[network]
}

// Alias adds DNS names on the default network.
func (s *Service) Alias(names ...string) {
	if len(names) > 0 {
		place := s.Attach(DefaultNetwork)
		place.Aliases = append(place.Aliases, names...)
	}
}

// Aliases lists the DNS names on the default network.
func (s *Service) Aliases() []string {
	if place := s.Networks[DefaultNetwork]; place != nil {
		return place.Aliases
	}
	return nil
}

// After makes the service wait for another.
func (s *Service) After(other string, condition Condition) {
	s.Depend(other, Dependency{Condition: condition})
}

// Depend sets an entry of depends_on.
func (s *Service) Depend(other string, d Dependency) { put(&s.DependsOn, other, d) }

// Mount adds a mount, unless the service has the same one.
func (s *Service) Mount(m Mount) {
	if !slices.ContainsFunc(s.Volumes, func(other Mount) bool { return other.Source == m.Source && other.Target == m.Target }) {
		s.Volumes = append(s.Volumes, m)
	}
}

// Label sets a label.
func (s *Service) Label(key, value string) { put(&s.Labels, key, value) }

// Clone gives a copy that Set, Merge and Hide can change without touching the service.
func (s *Service) Clone() *Service {
	clone := *s
	clone.Other, clone.Private, clone.Overridden = maps.Clone(s.Other), maps.Clone(s.Private), maps.Clone(s.Overridden)
	return &clone
}

// Hide marks a key, or an entry such as "environment.PASSWORD", as private.
func (s *Service) Hide(path string) { put(&s.Private, path, true) }

func put[M ~map[string]V, V any](m *M, key string, value V) {
	if *m == nil {
		*m = M{}
	}
	(*m)[key] = value
}
