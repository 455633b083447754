package listed

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"helm.sh/helm/v3/pkg/cli/values"

	"dekube/pkg/lock"
	"dekube/pkg/redact"
	"dekube/pkg/source"
	"dekube/pkg/source/chart"
)

// StateEntry holds the --set values that may be passwords, by release.
const StateEntry = "set-values"

const setFile = "set-file"

// flags gives each of Helm's flags for single values by its name.
func flags(o *values.Options) map[string]*[]string {
	return map[string]*[]string{"set": &o.Values, "set-string": &o.StringValues, "set-json": &o.JSONValues, "set-literal": &o.LiteralValues, setFile: &o.FileValues}
}

// assignments follows the --set values of one run.
type assignments struct {
	env     source.Env
	in      *source.Input
	given   values.Options
	repeats bool
	typed   []lock.Assignment
	// private is what the state has, and used is what each release has got in this run.
	private, used map[string][]lock.Assignment
}

func newAssignments(s Source, env source.Env, in *source.Input) (*assignments, error) {
	a := &assignments{env: env, in: in, given: s.Set, repeats: s.Repeats(), private: map[string][]lock.Assignment{}, used: map[string][]lock.Assignment{}}
	byName := flags(&s.Set)
	for _, flag := range slices.Sorted(maps.Keys(byName)) {
		for _, argument := range *byName[flag] {
			for _, one := range split(flag, argument) {
				if flag == setFile {
					if isPipe(one.Value) {
						continue
					}
					one.Value = source.ToProject(env.ProjectDir, one.Value)
				}
				a.typed = with(a.typed, one)
			}
		}
	}
	_, err := env.State.Get(StateEntry, &a.private)
	return a, err
}

// with adds assignments in the place of earlier ones to the same keys by the same flags.
func with(list []lock.Assignment, more ...lock.Assignment) []lock.Assignment {
	for _, one := range more {
		list = append(slices.DeleteFunc(list, func(other lock.Assignment) bool { return other.Key == one.Key && other.Flag == one.Flag }), one)
	}
	return list
}

// apply gives a release its values: those of the command line, after any that are remembered.
func (a *assignments) apply(release string, into *values.Options) {
	last := with(slices.Clone(a.private[release]), a.env.Lock.Set[release]...)
	others := slices.DeleteFunc(last, func(old lock.Assignment) bool {
		return slices.ContainsFunc(a.typed, func(one lock.Assignment) bool { return one.Key == old.Key })
	})
	if !a.repeats && len(others) > 0 {
		a.in.Notes = append(a.in.Notes, fmt.Sprintf("This run drops what the last one set for release %s: %s.", release, keys(others)))
		others = nil
	}
	a.used[release] = slices.Concat(others, a.typed)
	for _, one := range others {
		if one.Flag == setFile {
			one.Value = source.FromProject(a.env.ProjectDir, one.Value)
		}
		if list := flags(into)[one.Flag]; list != nil {
			*list = append(*list, one.Key+"="+one.Value)
		}
	}
	for flag, list := range flags(into) {
		*list = append(*list, *flags(&a.given)[flag]...)
	}
}

func keys(list []lock.Assignment) string {
	var names []string
	for _, one := range list {
		names = append(names, one.Key)
	}
	return strings.Join(names, ", ")
}

// remember puts each value in the lock if it is no secret, and otherwise in the state.
func (a *assignments) remember(shown func(string) bool, secrets *redact.Index) error {
	inSecrets, l := map[string]bool{}, a.env.Lock
	for _, o := range a.in.Objects {
		for _, value := range o.Data() {
			inSecrets[string(value)] = inSecrets[string(value)] || o.Is("Secret")
		}
	}
	if l.Set == nil {
		l.Set = map[string][]lock.Assignment{}
	}
	for _, release := range slices.Sorted(maps.Keys(a.used)) {
		var public, private []lock.Assignment
		for _, one := range a.used[release] {
			maybeSecret := func(text string) bool {
				_, notNumber := strconv.ParseFloat(text, 64)
				return !slices.Contains([]string{"", "true", "false", "null"}, text) &&
					(secrets.Contains(text) || inSecrets[text] && chart.Sensitive(one.Key) || notNumber != nil && !shown(text))
			}
			if slices.Contains(l.Set[release], one) || one.Flag == setFile || !slices.ContainsFunc(leaves(one), maybeSecret) {
				public = append(public, one)
			} else {
				private = append(private, one)
			}
		}
		if len(private) > 0 && len(a.typed) > 0 {
			a.env.Report.Notes = append(a.env.Report.Notes, "Only this copy remembers "+keys(private)+", which may be secret. For a clone to get a value, put it in a values file.")
		}
		store(l.Set, release, public)
		store(a.private, release, private)
	}
	return a.env.State.Put(StateEntry, a.private)
}

func store(byRelease map[string][]lock.Assignment, release string, list []lock.Assignment) {
	if byRelease[release] = list; len(list) == 0 {
		delete(byRelease, release)
	}
}
