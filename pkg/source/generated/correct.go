package generated

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"path"
	"slices"
)

// correct matches saved values to calls by where the results appear in the objects. It tells whether
// some call got the wrong value, so that the chart must be rendered again.
func (b *savedValues) correct(calls []*randomCall) (wrong bool) {
	if b.separateTwins(calls) || b.separateCopies(calls) {
		return true
	}
	owned, taken := b.byLocation(calls)
	for _, c := range calls {
		right := cmp.Or(owned[c], b.givenBefore(c))
		if right == nil && !taken[c.record] {
			right = b.keepIfMoved(c)
		}
		switch b.guesses[c.id] = right; {
		case right == nil:
			wrong = true
		case bytes.Equal(right.Result, c.record.Result):
			c.record = right
		default:
			wrong = true
			right.add(c.locations)
		}
	}
	return wrong
}

// separateTwins handles calls that returned the same value, whose locations cannot be told apart. That
// does no harm while the value appears only in known locations. Otherwise it returns true, and the next
// rendering gives the calls different values to find their locations.
func (b *savedValues) separateTwins(calls []*randomCall) (again bool) {
	byResult := map[string][]*randomCall{}
	for _, c := range calls {
		byResult[string(c.record.Result)] = append(byResult[string(c.record.Result)], c)
	}
	for _, twins := range byResult {
		if len(twins) < 2 {
			continue
		}
		known := map[label]bool{}
		for _, c := range twins {
			for _, p := range c.record.Locations {
				known[p.label()] = true
			}
		}
		for _, c := range twins {
			if slices.ContainsFunc(c.locations, func(p location) bool { return !known[p.label()] }) {
				again, b.guesses[c.id] = true, nil
			}
			c.locations = nil
		}
	}
	return again
}

// separateCopies handles a value that appears in a new location as well as in its own. It may have
// reached its own through lookup, while the call serves only the new one. So the next rendering gives
// the call a fresh value, which shows where the call itself lands.
func (b *savedValues) separateCopies(calls []*randomCall) (again bool) {
	for _, c := range calls {
		labels := map[label]bool{}
		for _, p := range c.record.Locations {
			labels[p.label()] = true
		}
		known := func(p location) bool { return labels[p.label()] }
		if !b.separated[c.id] && slices.ContainsFunc(c.locations, known) && slices.ContainsFunc(c.locations, func(p location) bool { return !known(p) }) {
			again, b.separated[c.id], b.guesses[c.id] = true, true, nil
		}
	}
	return again
}

// byLocation pairs calls with the records that stood in the same locations, the closest first.
func (b *savedValues) byLocation(calls []*randomCall) (owned map[*randomCall]*record, taken map[*record]bool) {
	type pair struct {
		randomCall *randomCall
		record     *record
	}
	type former struct {
		record   *record
		location location
	}
	labelled := map[label][]former{}
	for _, r := range b.Records {
		for _, p := range r.Locations {
			labelled[p.label()] = append(labelled[p.label()], former{r, p})
		}
	}
	var pairs []pair
	scores := map[pair]int{}
	for _, c := range calls {
		for _, p := range c.locations {
			for _, f := range labelled[p.label()] {
				if f.record.Kind != c.record.Kind {
					continue
				}
				key := pair{c, f.record}
				if scores[key] == 0 {
					pairs = append(pairs, key)
					if f.record == c.record {
						scores[key]++ // The guess breaks a tie.
					}
				}
				scores[key] += 2 * p.likeness(f.location)
			}
		}
	}
	slices.SortStableFunc(pairs, func(x, y pair) int { return scores[y] - scores[x] })
	owned, taken = map[*randomCall]*record{}, map[*record]bool{}
	for _, p := range pairs {
		if owned[p.randomCall] == nil && !taken[p.record] {
			owned[p.randomCall], taken[p.record] = p.record, true
		}
	}
	return owned, taken
}

// givenBefore makes a record of the password that the user had set where a call now stands.
func (b *savedValues) givenBefore(c *randomCall) *record {
	for _, p := range c.locations {
		if given, ok := b.Given[p.Field]; ok && p.whole {
			result, _ := json.Marshal(given) // A string always has a JSON form.
			return &record{Kind: characters, Result: result}
		}
	}
	return nil
}

// keepIfMoved handles a saved value that appears in none of its earlier locations. It is kept if only the
// text around it has changed, or its object has been renamed. Otherwise it belongs to
// some other call, and the result is nil. A kept value is copied, in case its old location comes back.
func (b *savedValues) keepIfMoved(c *randomCall) *record {
	if len(c.locations) == 0 || len(c.record.Locations) == 0 {
		return c.record
	}
	for _, old := range c.record.Locations {
		for _, p := range c.locations {
			if p.Field == old.Field && p.Among == old.Among || b.renamed && path.Base(p.Field) == path.Base(old.Field) {
				return &record{Kind: c.record.Kind, Result: c.record.Result}
			}
		}
	}
	return nil
}

// passwords gives the keys of Secrets that hold one random value and nothing else, by field.
func (r *recorder) passwords() map[string]string {
	values := secretValues(r.objects, r.Namespace)
	maps.DeleteFunc(values, func(_, text string) bool { return r.forms.byText[text] == nil || !r.forms.byText[text].pure })
	return values
}

// pin keeps a password that the chart now makes in another way, with another function or a further
// step, so that no saved result gives it. It tells whether the chart must be rendered again.
func (b *savedValues) pin(r *recorder) (again bool) {
	earlier := maps.Clone(b.Given)
	for field := range b.locatedFields() {
		delete(earlier, field)
	}
	maps.Copy(earlier, b.Made)
	passwords, right := r.passwords(), map[string]bool{}
	for field, text := range passwords {
		// A value that two keys have come to share can be right for only one of them.
		right[text] = right[text] || text == earlier[field]
	}
	for _, field := range slices.Sorted(maps.Keys(passwords)) {
		if text := passwords[field]; earlier[field] != "" && !right[text] && b.pinned[text] == "" {
			b.pinned[text], again = earlier[field], true
		}
	}
	return again
}

func (b *savedValues) pinnedOr(text string) string { return cmp.Or(b.pinned[text], text) }
