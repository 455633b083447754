package generated

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"dekube/pkg/state"
)

const (
	// releasePrefix starts the entry of each release, which goes on with its namespace and name.
	releasePrefix = "release/"
	// singleEntry has the values of a project from when it could have only one release.
	singleEntry = "chart-values"
)

func (r Release) entry() string { return releasePrefix + r.Namespace + "/" + r.Name }

// loadValues gives a release's values. One that is new starts with a copy of its predecessor's: the
// original stays, since the data that it belongs to does.
func loadValues(saved *state.State, release Release, others []string) (*savedValues, error) {
	b, err := readValues(saved, release.entry())
	if b == nil && err == nil {
		b, err = predecessor(saved, release, others)
	}
	if err != nil {
		return nil, err
	}
	chart := release.Chart.Metadata
	b.state, b.entry = saved, release.entry()
	b.renamed = b.ChartVersion != chart.Version || b.Release != "" && b.Release != release.Name
	b.Release, b.Chart, b.ChartVersion = release.Name, chart.Name, chart.Version
	b.Records = slices.DeleteFunc(b.Records, func(r *record) bool { return expired(r.texts()[0]) })
	for _, r := range b.Records {
		b.guesses[r.Call] = r
	}
	return b, nil
}

// readValues gives nil if there is no such entry.
func readValues(saved *state.State, entry string) (*savedValues, error) {
	b := newValues()
	if found, err := saved.Get(entry, b); !found {
		return nil, err
	}
	if slices.Contains(b.Records, nil) || b.Given == nil || b.Made == nil {
		return nil, errDamaged
	}
	return b, nil
}

// predecessor finds what a release was before it changed its namespace or its name: the newest of the
// same name or, failing that, of the same chart. A release that is still in the project is none.
func predecessor(saved *state.State, release Release, others []string) (found *savedValues, err error) {
	chart, newest, migrated := release.Chart.Name(), 0, false
	rank := func(b *savedValues) []int {
		if b.Release == release.Name {
			return []int{1, b.Order}
		}
		return []int{0, b.Order}
	}
	for _, entry := range saved.Names(releasePrefix) {
		b, err := readValues(saved, entry)
		if err != nil {
			return nil, err
		}
		newest, migrated = max(newest, b.Order), migrated || b.Migrated && b.Chart == chart
		present := slices.Contains(others, b.Release) || b.Release == b.Chart && slices.Contains(others, "")
		if !present && (b.Release == release.Name || b.Chart == chart) && (found == nil || slices.Compare(rank(b), rank(found)) > 0) {
			found = b
		}
	}
	if found == nil && !migrated {
		if found, err = readValues(saved, singleEntry); err != nil {
			return nil, err
		}
		if found != nil && !found.hasObjectsOf(release.Name) && slices.ContainsFunc(others, found.hasObjectsOf) {
			found = nil
		} else if found != nil {
			found.Migrated = true
		}
	}
	found = cmp.Or(found, newValues())
	found.Order = newest + 1
	return found, nil
}

// hasObjectsOf tells whether some value is in an object that is named after a release.
func (b *savedValues) hasObjectsOf(release string) bool {
	fields := slices.AppendSeq(slices.Collect(maps.Keys(b.Given)), maps.Keys(b.locatedFields()))
	return slices.ContainsFunc(fields, func(field string) bool {
		_, name, _ := strings.Cut(field, "/")
		return release != "" && (strings.HasPrefix(name, release+"-") || strings.HasPrefix(name, release+"/"))
	})
}
