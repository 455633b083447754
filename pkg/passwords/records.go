package passwords

import (
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"slices"
	"unicode/utf8"

	"dekube/pkg/state"
)

const (
	recordsEntry  = "claim-secrets"
	replacedEntry = "replaced-secrets"
)

// records is what the pods of each folder and volume were last given.
type records struct {
	// Complete is set if the records are as old as the state. Data that they do not know was then made
	// under another state, and so with other generated values.
	Complete bool              `json:"complete"`
	Stores   map[string]record `json:"stores"`
	// Values has each value once, by its digest, however many pods use it.
	Values map[string]text `json:"values"`

	replaced []replacedValue
}

type record struct {
	Claim string `json:"claim"`
	Uses  []use  `json:"uses,omitempty"`
}

// replacedValue is one that some data may still need. Nothing reads it but the user.
type replacedValue struct {
	Claim  string `json:"claim"`
	Slot   string `json:"slot"`
	Secret string `json:"secret,omitempty"`
	Key    string `json:"key,omitempty"`
	text
}

// text is a value in a form that a person can read, unless it is binary.
type text struct {
	Text   string `json:"value,omitempty"`
	Binary []byte `json:"base64,omitempty"`
}

func newText(value string) text {
	if utf8.ValidString(value) {
		return text{Text: value}
	}
	return text{Binary: []byte(value)}
}

func (t text) String() string { return t.Text + string(t.Binary) }

func digest(value string) string {
	sum := sha256.Sum256([]byte(value))
	return hex.EncodeToString(sum[:12])
}

func loadRecords(saved *state.State) (*records, error) {
	r := &records{Complete: saved.IsNew()}
	if _, err := saved.Get(recordsEntry, r); err != nil {
		return nil, err
	}
	if r.Stores == nil || r.Values == nil {
		r.Stores, r.Values = map[string]record{}, map[string]text{}
	}
	for _, store := range r.Stores {
		for i := range store.Uses {
			store.Uses[i].value = r.Values[store.Uses[i].Value].String()
		}
	}
	_, err := saved.Get(replacedEntry, &r.replaced)
	return r, err
}

// of gives what a store's data was made with. A folder that is new to the records, and yet holds
// data, has been moved there from its claim's earlier folder.
func (r *records) of(s *store) ([]use, bool) {
	if found, ok := r.Stores[s.id]; ok || !s.Folder {
		return found.Uses, ok
	}
	for _, id := range slices.Sorted(maps.Keys(r.Stores)) {
		if r.Stores[id].Claim == s.claim {
			return r.Stores[id].Uses, true
		}
	}
	return nil, false
}

func (r *records) has(value string) bool {
	_, ok := r.Values[digest(value)]
	return ok
}

func (r *records) retire(old *use, claim string) {
	if old != nil && !slices.ContainsFunc(r.replaced, func(v replacedValue) bool { return v.Slot == old.Slot && v.String() == old.value }) {
		r.replaced = append(r.replaced, replacedValue{claim, old.Slot, old.Secret, old.Key, newText(old.value)})
	}
}

// update records a store's uses. Those that are gone stay while it has data, in case they come back.
func (r *records) update(s *store, declined map[slotID]string) {
	uses, slots := slices.Clone(s.uses), map[string]bool{}
	for i, u := range uses {
		uses[i].Declined, slots[u.Slot] = declined[slotID{s.id, u.Slot}], true
	}
	for _, u := range s.earlier {
		if !slots[u.Slot] {
			uses = append(uses, u)
		}
	}
	for i, u := range uses {
		uses[i].Value = digest(u.value)
		r.Values[uses[i].Value] = newText(u.value)
	}
	r.Stores[s.id] = record{s.claim, distinct(uses)}
}

func (r *records) save(saved *state.State) error {
	used := map[string]bool{}
	for _, store := range r.Stores {
		for _, u := range store.Uses {
			used[u.Value] = true
		}
	}
	maps.DeleteFunc(r.Values, func(digest string, _ text) bool { return !used[digest] })
	if len(r.replaced) > 0 {
		if err := saved.Put(replacedEntry, r.replaced); err != nil {
			return err
		}
	}
	return saved.Put(recordsEntry, r)
}
