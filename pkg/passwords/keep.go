package passwords

import (
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"dekube/pkg/manifest"
	"dekube/pkg/redact"
)

// keep puts old values back: in their Secrets, and wherever the new ones were copied, so that the
// application still matches its database.
func (g *Guard) keep(in Input, changes []change) error {
	g.declined = map[slotID]string{}
	var fresh redact.Index
	old := map[string]string{}
	for _, c := range changes {
		g.declined[slotID{c.store.id, c.now.Slot}] = digest(c.now.value)
		in.Report.Add(kept, c.now.subject(), c.now.field(), "")
		in.Secrets.Add(c.was.value)
		if from, to := c.swap(); len(from) >= redact.MinLength {
			fresh.AddText(from)
			old[from] = to
		}
	}
	inNames, err := manifest.InNames(in.Objects.All(), fresh.Find)
	if err != nil {
		return err
	}
	maps.DeleteFunc(old, func(from, _ string) bool { return inNames[from] })
	keys := map[secretID]map[string][]byte{}
	for _, c := range changes {
		// A rendered file keeps its other changes, if the password alone can be put back.
		from, _ := c.swap()
		if _, swapped := old[from]; c.now.Secret != "" && (g.isWritten(c.now) || isSingle(c.now) || !swapped) {
			id := secretID{c.now.pod.Namespace, c.now.Secret}
			if keys[id] == nil {
				keys[id] = map[string][]byte{}
			}
			keys[id][c.now.Key] = []byte(c.was.value)
		}
	}
	for _, o := range in.Objects.All() {
		edited, err := o.EditTexts(func(text string, _ bool) string {
			return fresh.Replace(text, func(value string) (string, bool) {
				to, known := old[value]
				return to, known
			})
		})
		if data := keys[secretID{o.Namespace, o.Name}]; err == nil && data != nil && o.Is("Secret") {
			edited, err = withKeys(edited, data)
		}
		if err != nil {
			return err
		}
		in.Objects.Put(edited)
	}
	return nil
}

// swap gives the password that a change brings and the one that it replaces, if they can be told.
func (c change) swap() (from, to string) {
	switch lost, gained := exchanged(c); {
	case isSingle(c.now) && (len(c.now.Passwords) > 0 || sensitive.MatchString(c.now.key()[1])):
		return strings.TrimSpace(c.now.value), strings.TrimSpace(c.was.value)
	case len(lost) == 1 && len(gained) == 1:
		return gained[0], lost[0]
	}
	return "", ""
}

func withKeys(o *manifest.Object, data map[string][]byte) (*manifest.Object, error) {
	secret := o.Value.(*corev1.Secret).DeepCopy()
	maps.Copy(secret.Data, data)
	edited, err := manifest.FromValue(secret, o.Subject())
	if err == nil {
		edited.Release = o.Release
	}
	return edited, err
}
