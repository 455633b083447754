// Package origin records where the values in rendered objects come from. That decides whether a
// password that differs from the last run's is one that the user has asked for.
package origin

import (
	"fmt"
	"regexp"
	"strings"

	"dekube/pkg/redact"
)

// Origins is filled by the sources that render charts. The zero value is empty.
type Origins struct {
	// Generated holds what charts have generated, and what they have made of that.
	Generated redact.Index
	// Passwords holds the passwords among the user's values, and what charts have made of those.
	Passwords redact.Index

	values, notNames, templates map[string]bool
}

// passwordKey matches a key that holds a password itself. "existingSecret" and "passwordKey" hold names.
var passwordKey = regexp.MustCompile(`(?i)(password|passwd|passphrase|token|api_?key|client_?secret)$`)

// nameKey matches a key that holds a name. A chart's default password is often the same word.
var nameKey = regexp.MustCompile(`(?i)(name|user|database|db|host|override|repository)$`)

// AddValues records the values that the user has given to a chart, and lists the passwords among them.
func (o *Origins) AddValues(values map[string]any) (passwords []string) {
	var walk func(key string, value any)
	walk = func(key string, value any) {
		switch v := value.(type) {
		case nil:
		case map[string]any:
			for key, inner := range v {
				walk(key, inner)
			}
		case []any:
			for _, inner := range v {
				walk(key, inner)
			}
		default:
			text := fmt.Sprint(v)
			o.values = with(o.values, text)
			if !nameKey.MatchString(key) {
				o.notNames = with(o.notNames, text)
			}
			inside := redact.Passwords(text)
			if passwordKey.MatchString(key) {
				inside = append(inside, text)
			}
			for _, password := range inside {
				o.notNames, passwords = with(o.notNames, password), append(passwords, password)
				o.Passwords.Add(password)
			}
		}
	}
	walk("", values)
	return passwords
}

// IsSet tells whether a text is one of the user's values.
func (o *Origins) IsSet(text string) bool { return o.values[text] }

// IsSetPassword tells whether the user may have meant a text as a password: it is one of the values,
// but not as a name, or a chart has made it of a password among them.
func (o *Origins) IsSetPassword(text string) bool {
	return o.notNames[text] || o.notNames[strings.TrimSpace(text)] || o.Passwords.Mask(strings.TrimSpace(text)) == redact.Masked
}

// AddTemplate records that the objects of a file are rendered, and not written by the user.
func (o *Origins) AddTemplate(file string) { o.templates = with(o.templates, file) }

// IsTemplate tells whether AddTemplate was given the file.
func (o *Origins) IsTemplate(file string) bool { return o.templates[file] }

func with(set map[string]bool, member string) map[string]bool {
	if set == nil {
		set = map[string]bool{}
	}
	set[member] = true
	return set
}
