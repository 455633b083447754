// Package passwords keeps a run from giving existing data another password. It remembers what the
// pods of each claim were given, and compares the next run with that.
package passwords

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"dekube/pkg/config"
	"dekube/pkg/kube"
	"dekube/pkg/lock"
	"dekube/pkg/manifest"
	"dekube/pkg/model"
	"dekube/pkg/origin"
	"dekube/pkg/plan"
	"dekube/pkg/redact"
	"dekube/pkg/report"
	"dekube/pkg/state"
)

// Choice is the value of --secrets-change.
type Choice string

// The answers to a change.
const (
	Stop    Choice = ""
	Keep    Choice = "keep"
	Replace Choice = "replace"
)

// Set implements pflag.Value, as String and Type do.
func (c *Choice) Set(text string) error {
	if *c = Choice(text); *c != Keep && *c != Replace {
		return errors.New("use keep or replace")
	}
	return nil
}

func (c *Choice) String() string { return string(*c) }
func (*Choice) Type() string     { return "string" }

var (
	kept = report.Code{
		ID: "secret-kept", Severity: report.Note,
		Title:  "Values stay as they were for existing data, though the input has others",
		Remedy: "To take the new ones, convert with --secrets-change=replace.",
	}
	replaced = report.Code{
		ID: "secret-replaced", Severity: report.Note,
		Title:  "Existing data gets other values, which its application may not take on by itself",
		Remedy: "The earlier ones are under replaced-secrets in .dekube/state/state.json.",
	}
)

// Guard watches one conversion.
type Guard struct {
	Choice Choice
	// Dir is the output folder, as the last run left it.
	Dir     string
	Origins *origin.Origins

	// written has the Secrets that the user gave as they are: from files, a pipe or a cluster.
	written map[secretID]bool
	// declined gives the value that the input had, for each slot that has been given its old one.
	declined map[slotID]string
	last     *lastOutput
}

type (
	secretID struct{ namespace, name string }
	slotID   struct{ store, slot string }
)

// Input is what a Guard looks at.
type Input struct {
	Objects *manifest.Set
	Plan    *plan.Plan
	Config  *config.Config
	State   *state.State
	Lock    *lock.Lock
	Report  *report.Report
	Secrets *redact.Index
}

// NoteInput is called before operators and extensions add Secrets of their own.
func (g *Guard) NoteInput(objects *manifest.Set) {
	g.written = map[secretID]bool{}
	for _, o := range objects.Of("Secret") {
		g.written[secretID{o.Namespace, o.Name}] = !g.Origins.IsTemplate(o.File)
	}
}

// change is a use whose value is not the one that a store's data was made with.
type change struct {
	store *store
	now   use
	// was is nil if nothing tells the old value.
	was *use
}

// Check fails if existing data would get another password. If it returns true, it has put old values
// back into the objects: the caller plans again, and calls it once more.
func (g *Guard) Check(in Input) (edited bool, err error) {
	saved, err := loadRecords(in.State)
	if err != nil {
		return false, err
	}
	stores := g.stores(in)
	var toKeep, refused []change
	for _, s := range stores {
		for _, c := range g.changes(in, saved, s) {
			switch {
			case g.Choice == Replace || c.was != nil && !g.isUnasked(c):
				if c.was != nil && g.Choice == Replace && g.isUnasked(c) {
					in.Report.Add(replaced, c.now.subject(), c.now.field(), "")
				}
				saved.retire(c.was, s.claim)
			case c.was != nil && g.declined == nil && (g.Choice == Keep || c.was.Declined == digest(c.now.value)):
				toKeep = append(toKeep, c)
			default:
				refused = append(refused, c)
			}
		}
	}
	if len(refused) > 0 {
		return false, g.refusal(refused)
	}
	if len(toKeep) > 0 {
		return true, g.keep(in, toKeep)
	}
	for _, s := range stores {
		saved.update(s, g.declined)
	}
	return false, saved.save(in.State)
}

// changes compares what a store's pods get now with what they got when it was last used.
func (g *Guard) changes(in Input, saved *records, s *store) (changes []change) {
	if len(s.uses) == 0 || s.content(g.Dir) == empty {
		return nil
	}
	earlier, known := saved.of(s)
	if !known {
		earlier = g.fromLastOutput(in.Config, s)
	}
	s.earlier = earlier
	bySlot, byKey := map[string][]*use{}, map[[2]string][]*use{}
	for i := range earlier {
		u := &earlier[i]
		bySlot[u.Slot], byKey[u.key()] = append(bySlot[u.Slot], u), append(byKey[u.key()], u)
	}
	for n, now := range s.uses {
		candidates := bySlot[now.Slot]
		if len(candidates) == 0 {
			candidates = byKey[now.key()]
		}
		switch same := slices.IndexFunc(candidates, func(was *use) bool { return was.value == now.value }); {
		case same >= 0:
			if g.Choice != Replace && g.mayBeNew(in, now) {
				s.uses[n].Untried = candidates[same].Untried
			}
		case len(candidates) > 0:
			i := max(0, slices.IndexFunc(candidates, func(was *use) bool { return was.key() == now.key() }))
			changes = append(changes, change{s, now, candidates[i]})
		case known || !saved.Complete || !s.writable || saved.has(now.value) || !g.mayBeNew(in, now):
		case s.content(g.Dir) == filled:
			changes = append(changes, change{s, now, nil})
		case g.Choice != Replace:
			s.uses[n].Untried = time.Now()
		}
	}
	return changes
}

const remedyIfUnknown = "Nothing here tells what the data was made with, so --secrets-change=keep cannot help. Restore .dekube/state from a backup, " +
	"set the old password in the chart's values, or convert with --secrets-change=replace"

func (g *Guard) refusal(changes []change) error {
	claims, unknown := map[string][]string{}, false
	for _, c := range changes {
		what := strings.TrimPrefix(c.now.field(), "data.")
		if c.now.Secret != "" {
			what = "key " + what
		}
		what = c.now.subject().Object() + ", " + what
		claims[what], unknown = append(claims[what], fmt.Sprintf("claim %s (%s)", c.store.claim, c.store.describe())), unknown || c.was == nil
	}
	var list strings.Builder
	for _, what := range slices.Sorted(maps.Keys(claims)) {
		fmt.Fprintf(&list, "\n  %s: used with %s", what, strings.Join(slices.Compact(claims[what]), " and "))
	}
	remedy := "Pass --secrets-change=keep to go on with the old values, or --secrets-change=replace to take the new ones and save the old in .dekube/state"
	switch {
	case unknown:
		remedy = remedyIfUnknown
	case g.declined != nil:
		remedy = "--secrets-change=keep cannot put these back, since one text would need two values, or is also a name. " +
			"Set them in the input, or pass --secrets-change=replace"
	}
	return fmt.Errorf("existing data would get another password, so nothing was written:%s\n%s", list.String(), remedy)
}

// store is the folder or volume of a claim, with all that its pods are given.
type store struct {
	plan.Store
	// id names the data itself, whichever claim has it.
	id, claim string
	writable  bool
	services  []string
	uses      []use
	// earlier is what its data was made with, if it has any.
	earlier []use
	known   content
}

func (s *store) describe() string {
	if s.Folder {
		return "folder " + s.Source
	}
	return "volume " + s.id + ", which may hold data"
}

func (g *Guard) stores(in Input) (all []*store) {
	byClaim := map[*kube.Claim]*store{}
	for _, claim := range in.Plan.Claims {
		s := &store{Store: in.Plan.Storage[claim], claim: plan.ID(claim)}
		if s.id = s.Source; !s.Folder {
			s.id = model.VolumeName(in.Config.Name, s.Source, s.Settings)
		}
		byClaim[claim], all = s, append(all, s)
	}
	for _, pod := range in.Plan.Pods {
		if !slices.ContainsFunc(pod.Volumes, func(v *kube.Volume) bool { return v.Claim != nil }) {
			continue
		}
		uses := g.usesOf(pod, in)
		for _, v := range pod.Volumes {
			s := byClaim[v.Claim]
			if s == nil {
				continue
			}
			s.uses = append(s.uses, uses...)
			for _, c := range pod.Containers {
				s.services = append(s.services, c.Service)
				s.writable = s.writable || slices.ContainsFunc(c.Mounts, func(m kube.Mount) bool { return m.Volume == v && !m.ReadOnly })
			}
		}
	}
	for _, s := range all {
		s.uses = distinct(s.uses)
	}
	return all
}
