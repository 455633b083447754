package passwords

import (
	"slices"
	"strings"

	"dekube/pkg/redact"
)

// passwordsIn lists the passwords in a value, which may be one itself, or a URL or a whole file.
func (g *Guard) passwordsIn(value string) []string {
	found := slices.Concat(redact.Passwords(value), g.Origins.Generated.Find(value), g.Origins.Passwords.Find(value))
	if len(found) == 0 && !strings.Contains(value, "\n") && g.Origins.IsSet(value) {
		found = append(found, value)
	}
	// Certificates are renewed, and no data depends on them.
	found = slices.DeleteFunc(found, func(text string) bool { return strings.HasPrefix(text, "-----BEGIN CERTIFICATE") })
	slices.Sort(found)
	return slices.Compact(found)
}

func (g *Guard) isWritten(u use) bool { return g.written[secretID{u.pod.Namespace, u.Secret}] }

// isSingle tells whether a value is one word or key, and not a text that may have passwords in it.
func isSingle(u use) bool {
	value := strings.TrimSpace(u.value)
	if len(u.Passwords) > 0 {
		return slices.Contains(u.Passwords, value)
	}
	return !strings.Contains(value, "\n") || strings.HasPrefix(value, "-----BEGIN ")
}

// isUnasked tells whether a change is one that the user must decide on.
//
// Any change to a Secret that the user gave as it is counts, since nothing tells a new password from
// a chart that was rendered again. In a Secret that was rendered here, only passwords count, and not
// one that the user has set in the chart's values or in an override.
func (g *Guard) isUnasked(c change) bool {
	now, was := c.now, *c.was
	isPassword := sensitive.MatchString(now.key()[1])
	switch {
	case now.Overridden:
		return false
	case g.isWritten(now):
		return true
	case g.Origins.IsSetPassword(now.value) || !isPassword && g.Origins.IsSet(now.value):
		return false
	case isSingle(now) && isSingle(was):
		return isPassword || len(now.Passwords)+len(was.Passwords) > 0
	}
	lost, gained := exchanged(c)
	gained = slices.DeleteFunc(gained, g.Origins.IsSetPassword)
	return len(gained) > 0 && (len(lost) > 0 || was.recovered) || len(lost) > 0 && isSingle(was)
}

// exchanged gives the passwords that a change takes out of a value, and those that it puts in.
func exchanged(c change) (lost, gained []string) {
	lacking := func(from, in use) []string {
		return slices.DeleteFunc(slices.Clone(from.Passwords), func(password string) bool {
			return slices.Contains(in.Passwords, password) || strings.Contains(in.value, password)
		})
	}
	return lacking(*c.was, c.now), lacking(c.now, *c.was)
}

// mayBeNew tells whether a value may differ from what data of unknown origin was made with.
func (g *Guard) mayBeNew(in Input, u use) bool {
	if u.Overridden {
		return false
	}
	isPassword := isSingle(u) && sensitive.MatchString(u.key()[1])
	if g.isWritten(u) || u.Secret == "" && len(u.Passwords) == 0 {
		// A file gives today what it gave then. A pipe need not.
		return in.Lock.Piped && !in.Lock.Fresh && (isPassword || len(u.Passwords) > 0)
	}
	return isPassword && !g.Origins.IsSetPassword(u.value) || g.Origins.Generated.Contains(u.value) && len(u.Passwords) > 0
}
