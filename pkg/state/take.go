package state

import "maps"

// Take copies an entry of another state, if that has it.
func (s *State) Take(from *State, name string) {
	if entry, ok := from.saved.Entries[name]; ok {
		s.saved.Entries[name] = entry
	}
}

// Clone gives a copy that can change without touching the state.
func (s *State) Clone() *State {
	clone := *s
	clone.saved.Entries = maps.Clone(s.saved.Entries)
	return &clone
}
