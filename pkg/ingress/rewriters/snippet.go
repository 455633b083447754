package rewriters

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"dekube/pkg/ingress"
)

var (
	// snippetToken is a comment, a quoted or bare word, or the end of a statement.
	snippetToken = regexp.MustCompile(`#.*|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|[^\s;{}]+|[;{}]`)
	// harmless matches the directives that keep no client out.
	harmless = regexp.MustCompile(`^(proxy_(buffer|busy|cache|connect|cookie|http|read|redirect|request|send|set_header)|` +
		`client_|gzip|expires|chunked|grpc_(read|send)|add_header|more_(set|clear)_headers)`)
)

// snippet reproduces statements that edit headers. Any other that is not known to be harmless may
// guard the route, as deny, return and auth_request do.
func (r nginxReader) snippet(text string) error {
	var words []string
	for _, token := range snippetToken.FindAllString(text+"\n;", -1) {
		switch token[0] {
		case '#':
		case '{', '}':
			return errors.New("blocks are not reproduced")
		case ';':
			if len(words) > 0 && !r.statement(words[0], words[1:]) {
				err := fmt.Errorf("%s is not reproduced", words[0])
				if !harmless.MatchString(words[0]) {
					return err
				}
				r.fail("configuration-snippet", false, err)
			}
			words = nil
		case '"', '\'':
			words = append(words, strings.NewReplacer(`\"`, `"`, `\'`, `'`, `\\`, `\`).Replace(strings.TrimSuffix(token[1:], token[:1])))
		default:
			words = append(words, token)
		}
	}
	return nil
}

func (r nginxReader) statement(directive string, args []string) (understood bool) {
	edit := func(route *ingress.Route) {}
	switch {
	case len(args) == 0 || strings.HasPrefix(args[0], "-"):
		return false
	case directive == "proxy_set_header" && len(args) == 2 && proxySets[strings.ToLower(args[0])] && (hasVariable(args[1]) || strings.EqualFold(args[1], "upgrade")):
	case directive == "proxy_set_header" && hasVariable(strings.Join(args, " ")):
		// The backend trusts this header, so the client's own must not get through.
		r.each(func(route *ingress.Route) { route.RequestHeaders.Remove = append(route.RequestHeaders.Remove, args[0]) })
		return false
	case hasVariable(strings.Join(args, " ")):
		return false
	case directive == "proxy_set_header" && len(args) == 2 && args[1] == "":
		edit = func(route *ingress.Route) { route.RequestHeaders.Remove = append(route.RequestHeaders.Remove, args[0]) }
	case directive == "proxy_set_header" && len(args) == 2:
		edit = func(route *ingress.Route) { ingress.SetHeader(&route.RequestHeaders.Set, args[0], args[1]) }
	case directive == "add_header" && len(args) >= 2:
		edit = func(route *ingress.Route) { ingress.SetHeader(&route.ResponseHeaders.Add, args[0], args[1]) }
	case directive == "more_clear_headers", directive == "proxy_hide_header":
		edit = func(route *ingress.Route) {
			route.ResponseHeaders.Remove = append(route.ResponseHeaders.Remove, args...)
		}
	case directive == "more_set_headers":
		edit = func(route *ingress.Route) {
			for _, header := range args {
				name, value, _ := strings.Cut(header, ":")
				ingress.SetHeader(&route.ResponseHeaders.Set, name, strings.TrimSpace(value))
			}
		}
	default:
		return false
	}
	r.each(edit)
	return true
}

// proxySets has the request headers that snippets often spell out, and that the proxy sets by itself.
var proxySets = map[string]bool{
	"host": true, "upgrade": true, "connection": true, "x-forwarded-for": true, "x-forwarded-host": true, "x-forwarded-proto": true,
	"x-real-ip": true, "x-forwarded-port": true, "x-forwarded-scheme": true, "x-scheme": true, "x-request-id": true,
}
