package redact

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
)

var (
	// credentials matches "scheme://user:password@", and Go's "user:password@tcp(". A password that
	// was not escaped may hold an @ itself, so the last one counts.
	credentials = regexp.MustCompile(`://[^\s:/@"']*:([^\s"']+?)@[^\s@"',;]*(?:$|[\s"',;])|^\w+:(\S+)@(?:tcp|unix)\(`)
	// setting matches a password in a query, a connection string or a configuration file.
	setting = regexp.MustCompile(`(?i)(?:password|passwd|pwd)["']?[ \t]*[=:][ \t]*(?:"([^"]+)"|'([^']+)'|([^\s"';&,]+))`)
)

// Passwords lists the passwords inside a text: those of URLs, and of settings such as "password=".
func Passwords(text string) (passwords []string) {
	for line := range strings.Lines(text) {
		var matches [][]string
		if strings.Contains(line, "@") {
			matches = credentials.FindAllStringSubmatch(line, -1)
		}
		if lower := strings.ToLower(line); strings.Contains(lower, "passw") || strings.Contains(lower, "pwd") {
			matches = append(matches, setting.FindAllStringSubmatch(line, -1)...)
		}
		for _, match := range matches {
			password := strings.Join(match[1:], "")
			if isReference(password) {
				continue
			}
			// Only the program that reads the text knows whether it is escaped.
			passwords = append(passwords, password)
			if decoded, err := url.PathUnescape(password); err == nil {
				passwords = append(passwords, decoded)
			}
		}
	}
	slices.Sort(passwords)
	return slices.Compact(passwords)
}

var reference = regexp.MustCompile(`^(\$\{.*|\$\(.*|\$[A-Z_]+|\{\{.*)$`)

// isReference tells whether a text names a variable, in the place of a password.
func isReference(text string) bool { return reference.MatchString(text) }
