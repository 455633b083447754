package apply

import (
	"dekube/pkg/mirror"
	"dekube/pkg/rules"
)

// State is what happened in one place or, in a mode that does not write, what would.
type State string

// The states.
const (
	Unchanged State = "unchanged"
	Created   State = "created"
	Updated   State = "updated"
	Recreated State = "recreated"
	Deleted   State = "deleted"
	// Kept is a copy that the run does not want, and may not delete.
	Kept State = "kept"
	// Unchecked is another run's copy, which cannot be compared without that run's files.
	Unchecked State = "unchecked"
	// Skipped is a namespace that a pattern matches, and that cannot or will not take a copy.
	Skipped State = "skipped"

	// Unavailable is such a namespace that the user has named.
	Unavailable State = "unavailable"
	Conflict    State = "conflict"
	// Blocked is a copy that cannot be written because of its rules, its name, its content or its immutability.
	Blocked State = "blocked"
	// Failed is an error that may pass.
	Failed State = "failed"
)

// States lists the states, in the order in which they are reported.
var States = []State{Created, Updated, Recreated, Deleted, Unchanged, Kept, Skipped, Unavailable, Conflict, Blocked, Failed}

// Wrote tells whether the state is a change to the cluster.
func (s State) Wrote() bool { return s == Created || s == Updated || s == Recreated || s == Deleted }

// Faulty tells whether the place is not as the user asked.
func (s State) Faulty() bool { return s == Unavailable || s == Conflict || s == Blocked || s == Failed }

// Outcome is the result for one source in one place. It holds no value of a Secret.
type Outcome struct {
	Source *mirror.Source
	At     mirror.Ref
	State  State
	Reason string
	// Skipped are the rules that failed without blocking the copy.
	Skipped []rules.Failure
	// Diff is set in the mode Preview.
	Diff string
	// Origin is that of the copy, where it may not be the source's.
	Origin mirror.Origin
	// Waiting is set for a kept copy that is to be deleted once some other copies have been made.
	Waiting bool
}

// Target names the copy's place: its namespace, and its name too if that is not the source's.
func (o Outcome) Target() string {
	if o.At.Name == o.Source.Name {
		return o.At.Namespace
	}
	return o.At.Namespace + "/" + o.At.Name
}
