package sites

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"

	"dekube/pkg/ingress"
)

// PathPattern gives the regular expression for a route's path, or nothing if it takes every path.
// The path matchers of proxies ignore case, or elements.
func PathPattern(route *ingress.Route) string { return PathPatternWith(route, regexp.QuoteMeta) }

// PathPatternWith is PathPattern with another function for the pattern of a literal text.
func PathPatternWith(route *ingress.Route, quote func(string) string) string {
	switch route.PathType {
	case ingress.PathRegex:
		return route.Path
	case ingress.PathExact:
		return "^" + quote(route.Path) + "$"
	case ingress.PathBegins:
		if route.Path != "/" {
			return "^" + quote(route.Path)
		}
	default:
		if prefix := strings.TrimRight(route.Path, "/"); prefix != "" {
			return "^" + quote(prefix) + "(/|$)"
		}
	}
	return ""
}

// ValuePattern gives the regular expression for a condition's value.
func ValuePattern(match ingress.Match) string {
	if match.Regex {
		return match.Value
	}
	return "^" + regexp.QuoteMeta(match.Value) + "$"
}

// HostPattern gives the regular expression for a wildcard host and its local name.
func HostPattern(host string, deep bool) string {
	star := "[^.]+"
	if deep {
		star = ".+"
	}
	return "(?i)^" + star + regexp.QuoteMeta(strings.TrimPrefix(host, "*")) + `(\.localhost)?$`
}

// Rewrites lists all the changes to a route's path. The path starts with a slash after each.
func Rewrites(route *ingress.Route) []ingress.Rewrite {
	var all []ingress.Rewrite
	if prefix := strings.Trim(route.StripPrefix, "/"); prefix != "" {
		all = append(all, ingress.Rewrite{Pattern: "^/" + regexp.QuoteMeta(prefix) + "/?", Replacement: "/"})
	}
	for _, rewrite := range route.Rewrites {
		rewrite.Pattern = consuming(rewrite.Pattern)
		switch {
		case strings.HasPrefix(rewrite.Replacement, "/") && (strings.HasPrefix(rewrite.Pattern, "^") || strings.HasPrefix(rewrite.Pattern, "//")):
			all = append(all, rewrite)
		default:
			all = append(all, rewrite, ingress.Rewrite{Pattern: "^([^/])", Replacement: "/${1}"})
		}
	}
	return all
}

// consuming changes a pattern such as ^(.*) so that it does not match an empty text, which no path
// is. Caddy applies a rewrite to the escaped form of a path too, even where that is empty, and
// would take the result for the path.
func consuming(pattern string) string {
	tree, err := syntax.Parse(pattern, syntax.Perl)
	if empty, _ := regexp.MatchString(pattern, ""); err != nil || !empty || !require(tree) {
		return pattern
	}
	return tree.String()
}

// require makes the first greedy part that may be left out match at least once.
func require(re *syntax.Regexp) bool {
	switch {
	case re.Flags&syntax.NonGreedy != 0 && (re.Op == syntax.OpStar || re.Op == syntax.OpQuest):
		return false
	case re.Op == syntax.OpStar:
		re.Op = syntax.OpPlus
		return true
	case re.Op == syntax.OpQuest:
		re.Op = syntax.OpConcat
		return true
	}
	return (re.Op == syntax.OpConcat || re.Op == syntax.OpCapture) && slices.ContainsFunc(re.Sub, require)
}

var reference = regexp.MustCompile(`\$(?:\$|\{(\w+)\}|(\w+))`)

// Expand writes a Rewrite's template in another syntax, with one function for its literal texts
// and one for the names of its groups.
func Expand(template string, text, group func(string) string) string {
	var out, pending strings.Builder
	last := 0
	for _, at := range reference.FindAllStringIndex(template, -1) {
		pending.WriteString(template[last:at[0]])
		if last = at[1]; template[at[0]:last] == "$$" {
			pending.WriteByte('$')
			continue
		}
		out.WriteString(text(pending.String()) + group(strings.Trim(template[at[0]:last], "${}")))
		pending.Reset()
	}
	return out.String() + text(pending.String()+template[last:])
}
