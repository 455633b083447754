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

const valuesEntry = "chart-values"

var errDamaged = errors.New("a saved value is damaged: restore .dekube/state from a backup")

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
		return cmp.Or(cmp.Compare(x.Field, y.Field), cmp.Compare(x.Before, y.Before))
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

// savedValues holds the values of all earlier runs. An unused value is kept, since its component may come back.
type savedValues struct {
	ChartVersion string    `json:"chartVersion"`
	Records      []*record `json:"records,omitempty"`
	// Given holds the passwords in Secrets that were not generated, by field. A user who stops passing
	// one still has the database that was set up with it.
	Given map[string]string `json:"given"`

	state    *state.State
	upgraded bool
	// guesses gives the answer to each call in the next rendering.
	guesses map[string]*record
}

func loadValues(saved *state.State, chartVersion string) (*savedValues, error) {
	b := &savedValues{state: saved, Given: map[string]string{}, guesses: map[string]*record{}}
	if _, err := saved.Get(valuesEntry, b); err != nil {
		return nil, err
	}
	if slices.Contains(b.Records, nil) || b.Given == nil {
		return nil, errDamaged
	}
	b.upgraded, b.ChartVersion = b.ChartVersion != chartVersion, chartVersion
	b.Records = slices.DeleteFunc(b.Records, func(r *record) bool { return expired(r.texts()[0]) })
	for _, r := range b.Records {
		b.guesses[r.Call] = r
	}
	return b, nil
}

// save writes down the calls of the last rendering, and the other values of its Secrets.
func (b *savedValues) save(calls []*randomCall, secrets map[string]string) error {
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
	return b.state.Put(valuesEntry, b)
}
