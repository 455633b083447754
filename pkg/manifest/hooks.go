package manifest

import (
	"slices"
	"strconv"
	"strings"
)

// The events that dekube acts on. Sync and SyncFail are Argo CD's, and the others Helm's.
const (
	PreInstall  = "pre-install"
	PostInstall = "post-install"
	PreUpgrade  = "pre-upgrade"
	PostUpgrade = "post-upgrade"
	Test        = "test"
	Sync        = "sync"
	SyncFail    = "sync-fail"
)

const (
	helmHook = "helm.sh/hook"
	argoHook = "argocd.argoproj.io/hook"
)

var helmEvents = []string{
	PreInstall, PostInstall, PreUpgrade, PostUpgrade, "pre-rollback", "post-rollback", "pre-delete", "post-delete", Test, "test-failure",
}

// argoEvents words Argo CD's phases as events. Each of its syncs is an install or an upgrade.
var argoEvents = map[string][]string{
	"PreSync": {PreInstall, PreUpgrade}, "Sync": {Sync}, "PostSync": {PostInstall, PostUpgrade}, "SyncFail": {SyncFail},
	"PreDelete": {"pre-delete"}, "PostDelete": {"post-delete"}, "Skip": {"manual"},
}

// Hooks lists the events that the object is a hook for. Helm's annotation wins over Argo CD's.
func (o *Object) Hooks() (events []string) {
	add := func(event string) {
		if !slices.Contains(events, event) {
			events = append(events, event)
		}
	}
	if o.ArgoHook() {
		for phase := range strings.SplitSeq(o.Annotations[argoHook], ",") {
			for _, event := range argoEvents[strings.TrimSpace(phase)] {
				add(event)
			}
		}
	}
	for event := range strings.SplitSeq(o.Annotations[helmHook], ",") {
		if event = strings.TrimSuffix(strings.ToLower(strings.TrimSpace(event)), "-success"); slices.Contains(helmEvents, event) {
			add(event)
		}
	}
	return events
}

// ArgoHook tells whether the object's events are Argo CD's.
func (o *Object) ArgoHook() bool {
	return o.Annotations[helmHook] == "" && o.Annotations[argoHook] != ""
}

// Weight orders the hooks of one event, and Argo CD's waves. A bad number counts as 0, as in both tools.
func (o *Object) Weight() int {
	text, given := o.Annotations["helm.sh/hook-weight"]
	if wave, waved := o.Annotations["argocd.argoproj.io/sync-wave"]; o.Annotations[helmHook] == "" && (waved || !o.ArgoHook()) || !given {
		text = wave
	}
	weight, _ := strconv.Atoi(text)
	return weight
}

// NameGenerated gives a name of its own to each object that shares a generateName with a later one.
// The last keeps the bare prefix.
func NameGenerated(objects []*Object) error {
	taken := map[identity]bool{}
	generated := func(o *Object) bool {
		return o.Value != nil && o.Name == strings.TrimRight(o.Value.GetGenerateName(), "-.")
	}
	for _, o := range objects {
		taken[o.identity()] = taken[o.identity()] || !generated(o)
	}
	next := map[identity]int{}
	for i, o := range slices.Backward(objects) {
		if !generated(o) {
			continue
		}
		id := o.identity()
		for taken[id] {
			next[o.identity()]++
			id.name = o.Name + "-" + strconv.Itoa(next[o.identity()]+1)
		}
		if taken[id] = true; id.name == o.Name {
			continue
		}
		u, err := o.Unstructured()
		if err != nil {
			return err
		}
		u.SetName(id.name)
		if objects[i], err = o.Edited(u); err != nil {
			return err
		}
	}
	return nil
}
