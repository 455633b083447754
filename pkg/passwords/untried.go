package passwords

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"dekube/pkg/state"
)

// Untried is a named volume whose pods get passwords that the state made up without seeing it. A
// conversion cannot tell a clone from a copy that has lost its state. The engine can: data in the
// volume that is older than the passwords was made with others.
type Untried struct {
	Volume string    `json:"volume"`
	Since  time.Time `json:"since"`
	Claim  string    `json:"claim"`
	// Values names the passwords.
	Values []string `json:"values"`
}

// UntriedVolumes lists those that a state has.
func UntriedVolumes(saved *state.State) (all []Untried, err error) {
	r, err := loadRecords(saved)
	if err != nil {
		return nil, err
	}
	for _, id := range slices.Sorted(maps.Keys(r.Stores)) {
		v := Untried{Volume: id, Claim: r.Stores[id].Claim}
		namespace, _, _ := strings.Cut(v.Claim, "/")
		for _, u := range r.Stores[id].Uses {
			switch {
			case u.Untried.IsZero():
				continue
			case u.Secret == "":
				v.Values = append(v.Values, "variable "+u.Slot[1:])
			default:
				v.Values = append(v.Values, fmt.Sprintf("Secret %s/%s, key %s", namespace, u.Secret, u.Key))
			}
			v.Since = u.Untried
		}
		if slices.Sort(v.Values); v.Values != nil {
			v.Values = slices.Compact(v.Values)
			all = append(all, v)
		}
	}
	return all, nil
}

// Refusal is the error for a volume that holds older data.
func (v Untried) Refusal() error {
	return fmt.Errorf("existing data would get another password, so nothing was started:\n  %s: used with claim %s (volume %s, which is older than this folder's state)\n%s",
		strings.Join(v.Values, " and "), v.Claim, v.Volume, remedyIfUnknown)
}
