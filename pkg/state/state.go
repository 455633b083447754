// Package state holds what one conversion keeps for the next: generated passwords and
// certificates, and the key of every digest. It does no I/O; package output loads and saves it.
package state

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Version is the format version of saved state.
const Version = 1

// State is a set of named entries. An entry stays until it is replaced, even through runs that do
// not use it: a password must outlive a run in which its database was switched off.
type State struct {
	saved  saved
	parsed bool
}

type saved struct {
	Version int                        `json:"version"`
	Key     []byte                     `json:"key"`
	Entries map[string]json.RawMessage `json:"entries"`
}

// New returns the state of a first run.
func New() *State {
	return &State{saved: saved{Version: Version, Key: []byte(rand.Text()), Entries: map[string]json.RawMessage{}}}
}

// Parse reads what Bytes wrote.
func Parse(data []byte) (*State, error) {
	s := New()
	s.saved.Version, s.saved.Key, s.parsed = 0, nil, true
	// The decoder's own message is left out, since it may quote a password.
	err := json.Unmarshal(data, &s.saved)
	if s.saved.Version > Version {
		return nil, fmt.Errorf("it has format version %d, and this release reads up to %d: upgrade dekube", s.saved.Version, Version)
	}
	if err != nil || s.saved.Version < 1 || len(s.saved.Key) == 0 || s.saved.Entries == nil {
		return nil, errors.New("it is damaged: restore it from a backup, or delete it to start again with new passwords")
	}
	return s, nil
}

// IsNew tells whether no earlier run has left the state.
func (s *State) IsNew() bool { return !s.parsed }

// Bytes gives the state in its saved form.
func (s *State) Bytes() ([]byte, error) {
	data, err := json.MarshalIndent(s.saved, "", "  ")
	return append(data, '\n'), err
}

// Get decodes an entry into value, and tells whether there was one.
func (s *State) Get(name string, value any) (bool, error) {
	entry, ok := s.saved.Entries[name]
	if ok && json.Unmarshal(entry, value) != nil {
		return false, fmt.Errorf("the saved state's entry %q is damaged: restore .dekube/state from a backup", name)
	}
	return ok, nil
}

// Names lists the entries whose names start with a prefix, in order.
func (s *State) Names(prefix string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.saved.Entries)), func(name string) bool { return !strings.HasPrefix(name, prefix) })
}

// Put sets an entry to the JSON form of value.
func (s *State) Put(name string, value any) error {
	entry, err := json.Marshal(value)
	if err != nil {
		return fmt.Errorf("saving %q: %w", name, err)
	}
	s.saved.Entries[name] = entry
	return nil
}

// Digest gives 16 hexadecimal digits that change when any part does. They are keyed, so they may
// stand in public files: nobody without the state can test a guess at the parts.
func (s *State) Digest(parts ...[]byte) string {
	mac := hmac.New(sha256.New, s.saved.Key)
	for _, part := range parts {
		mac.Write(binary.BigEndian.AppendUint64(nil, uint64(len(part))))
		mac.Write(part)
	}
	return hex.EncodeToString(mac.Sum(nil)[:8])
}
