package model

// Deploy says how Swarm runs a service.
type Deploy struct {
	// Mode is Global, or empty for replicas.
	Mode          string        `yaml:"mode"`
	Replicas      Plain         `yaml:"replicas"`
	EndpointMode  string        `yaml:"endpoint_mode"`
	Placement     Placement     `yaml:"placement"`
	Resources     Resources     `yaml:"resources"`
	RestartPolicy RestartPolicy `yaml:"restart_policy"`
	UpdateConfig  UpdateConfig  `yaml:"update_config"`
	Labels        Pairs         `yaml:"labels"`
	Other         Keys          `yaml:",inline"`
}

// Global is the mode of a service that has one task on each node.
const Global = "global"

// Placement limits the nodes of a service.
type Placement struct {
	Constraints []string     `yaml:"constraints"`
	Preferences []Preference `yaml:"preferences"`
	MaxPerNode  Plain        `yaml:"max_replicas_per_node"`
	Other       Keys         `yaml:",inline"`
}

// Preference spreads tasks over the values of a node label.
type Preference struct {
	Spread string `yaml:"spread"`
	Other  Keys   `yaml:",inline"`
}

// Resources are what a task may use, and what is set aside for it.
type Resources struct {
	Limits       Amounts `yaml:"limits"`
	Reservations Amounts `yaml:"reservations"`
	Other        Keys    `yaml:",inline"`
}

// Amounts are quantities of processor time and memory.
type Amounts struct {
	CPUs   string `yaml:"cpus"`
	Memory string `yaml:"memory"`
	Other  Keys   `yaml:",inline"`
}

// RestartPolicy says which tasks Swarm replaces when they end. The default is all, without end.
type RestartPolicy struct {
	Condition   string `yaml:"condition"`
	Delay       string `yaml:"delay"`
	MaxAttempts Plain  `yaml:"max_attempts"`
	Other       Keys   `yaml:",inline"`
}

// UpdateConfig says how Swarm replaces tasks after a change.
type UpdateConfig struct {
	// Parallelism is 0 for all at once.
	Parallelism   Plain  `yaml:"parallelism"`
	Order         string `yaml:"order"`
	Delay         string `yaml:"delay"`
	FailureAction string `yaml:"failure_action"`
	Other         Keys   `yaml:",inline"`
}

// FileMount is one entry of a service's configs or secrets.
type FileMount struct {
	// Source is a key of the project's configs or secrets or, until the stack is finished, the
	// path of one of the project's files.
	Source string `yaml:"source"`
	Target string `yaml:"target"`
	UID    string `yaml:"uid"`
	GID    string `yaml:"gid"`
	Mode   Plain  `yaml:"mode"`
	Other  Keys   `yaml:",inline"`
}

// FileSource is a top-level config or secret.
type FileSource struct {
	Name           string `yaml:"name"`
	File           string `yaml:"file"`
	TemplateDriver string `yaml:"template_driver"`
}
