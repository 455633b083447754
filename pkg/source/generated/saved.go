package generated

import (
	"cmp"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"errors"
	"maps"
	"slices"
	"time"

	"dekube/pkg/state"
)

var errDamaged = errors.New("a saved value is damaged: restore .dekube/state from a backup, or dekube.lock from git")

// record is one generated value.
type record struct {
	// Call identifies the call that returned it last. It is empty if that call now returns another value.
	Call string `json:"call,omitempty"`
	// Kind tells which calls may return it.
	Kind      string          `json:"kind"`
	Result    json.RawMessage `json:"result"`
	Locations []location      `json:"places,omitempty"`
}

// texts gives the string that a function returned, or a certificate and its key.
func (r *record) texts() []string {
	var text string
	var pair struct{ Cert, Key string }
	if json.Unmarshal(r.Result, &text) != nil && json.Unmarshal(r.Result, &pair) == nil {
		return []string{pair.Cert, pair.Key}
	}
	return []string{text}
}

// add records where the value was found. Earlier locations are kept, in case they come back.
func (r *record) add(found []location) {
	locations := map[label]location{}
	for _, p := range slices.Concat(r.Locations, found) {
		locations[p.label()] = p
	}
	r.Locations = slices.SortedFunc(maps.Values(locations), func(x, y location) int {
		return cmp.Or(cmp.Compare(x.Field, y.Field), cmp.Compare(x.Before, y.Before), x.Place-y.Place)
	})
}

// certificate parses the first certificate in a text. It gives nil if there is none.
func certificate(text string) *x509.Certificate {
	block, _ := pem.Decode([]byte(text))
	if block == nil {
		return nil
	}
	parsed, _ := x509.ParseCertificate(block.Bytes)
	return parsed
}

func expired(text string) bool {
	c := certificate(text)
	return c != nil && time.Now().After(c.NotAfter)
}

// savedValues holds a release's values of all earlier runs. An unused value is kept, since its
// component may come back.
type savedValues struct {
	Release      string `json:"release"`
	Chart        string `json:"chart"`
	ChartVersion string `json:"chartVersion"`
	// Order counts the project's releases, in the order in which they were first seen.
	Order int `json:"order"`
	// Migrated is set if the values began as those of singleEntry.
	Migrated bool      `json:"migrated,omitempty"`
	Records  []*record `json:"records,omitempty"`
	// Given holds the passwords in Secrets that were not generated, by field. A user who stops passing
	// one still has the database that was set up with it.
	Given map[string]string `json:"given"`
	// Made holds the passwords in Secrets that were generated, by field.
	Made map[string]string `json:"made"`

	state *state.State
	entry string
	// renamed is set if objects may have new names, since the chart's version or the release's name is new.
	renamed bool
	// guesses gives the answer to each call in the next rendering.
	guesses map[string]*record
	// separated has the calls that have been tried with a fresh value.
	separated map[string]bool
	// pinned gives the text that a function returns in the place of its own result.
	pinned map[string]string
}

func newValues() *savedValues {
	return &savedValues{
		Given: map[string]string{}, Made: map[string]string{},
		guesses: map[string]*record{}, separated: map[string]bool{}, pinned: map[string]string{},
	}
}

// save writes down the calls of the last rendering, and the other values of its Secrets.
func (b *savedValues) save(last *recorder) error {
	calls, secrets := last.private(), secretValues(last.objects, last.Namespace)
	maps.Copy(b.Made, last.passwords())
	made, known := map[string]bool{}, map[*record]bool{}
	for _, c := range calls {
		made[c.id] = true
	}
	for _, r := range b.Records {
		if known[r] = true; made[r.Call] {
			r.Call = ""
		}
	}
	for _, c := range calls {
		if !known[c.record] {
			b.Records = append(b.Records, c.record)
		}
		c.record.Call = c.id
		c.record.add(c.locations)
		for _, p := range c.locations {
			delete(secrets, p.Field)
			delete(b.Given, p.Field)
		}
	}
	maps.Copy(b.Given, secrets)
	b.Records = slices.DeleteFunc(b.Records, func(r *record) bool { return r.Call == "" && len(r.Locations) == 0 })
	return b.state.Put(b.entry, b)
}

// locatedFields gives the fields in which a saved value has ever stood.
func (b *savedValues) locatedFields() map[string]bool {
	fields := map[string]bool{}
	for _, r := range b.Records {
		for _, p := range r.Locations {
			fields[p.Field] = true
		}
	}
	return fields
}
