package ingress

import (
	"net/http"
	"regexp"
	"slices"
	"strings"
)

// OriginPattern gives the Origin of a CORS for a list of origins, in which a star stands for
// any origin, or for the first labels of a host.
func OriginPattern(origins []string) string {
	if len(origins) == 0 || slices.Contains(origins, "*") {
		return ""
	}
	choices := make([]string, len(origins))
	for i, origin := range origins {
		choices[i] = strings.Replace(regexp.QuoteMeta(origin), `\*`, `[a-z0-9.-]+`, 1)
	}
	return "(?i:^(?:" + strings.Join(choices, "|") + ")$)"
}

// SetHeader puts a header into one of the maps of HeaderEdits, which may be nil.
func SetHeader(headers *map[string]string, name, value string) {
	if *headers == nil {
		*headers = map[string]string{}
	}
	(*headers)[http.CanonicalHeaderKey(name)] = value
}

// Literal keeps a text from being read as the template of a Rewrite.
func Literal(text string) string { return strings.ReplaceAll(text, "$", "$$") }
