package yamltree

import (
	"regexp"
	"strings"
	"unicode"

	"gopkg.in/yaml.v3"
)

// misread matches what some YAML parser takes for other than a string when it has no quotes.
var misread = regexp.MustCompile(`^(?:(?i:y|n|yes|no|on|off)|<<|=|[-+]?[0-9][0-9_:.]*|[0-9.]+:[0-9:]+/\w+)$`)

// Text makes a YAML string that every parser reads back as it is.
func Text(text string) yaml.Node {
	n := yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
	switch {
	case text == "":
	case strings.ContainsFunc(text, func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) }):
		n.Style = yaml.DoubleQuotedStyle
	case strings.Contains(text, "\n"):
		n.Style = yaml.LiteralStyle
		// The encoder gets blocks that start with white space wrong, and editors trim blank last lines.
		if text[0] == ' ' || text[0] == '\n' || strings.HasSuffix(text, "\n\n") {
			n.Style = yaml.DoubleQuotedStyle
		}
	case (len(text) <= len("yes") || text[0] <= '9' && text[0] != '.' && text[0] != '/') && misread.MatchString(text):
		n.Style = yaml.DoubleQuotedStyle
	}
	return n
}
