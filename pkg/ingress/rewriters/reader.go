// Package rewriters reads the annotations of the HAProxy, ingress-nginx and Traefik controllers.
package rewriters

import (
	"errors"
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"dekube/pkg/ingress"
)

// controller is how one ingress controller is known.
type controller struct {
	name string
	// prefixes start the keys of its annotations. The first is its own, and others may be shared.
	prefixes []string
}

var (
	haproxy = controller{"haproxy", []string{"haproxy.org/", "haproxy.com/", "ingress.kubernetes.io/"}}
	nginx   = controller{"nginx", []string{"nginx.ingress.kubernetes.io/", "ingress.kubernetes.io/"}}
	traefik = controller{"traefik", []string{"traefik.ingress.kubernetes.io/"}}
)

// All lists the rewriters as they are asked. HAProxy's also takes every Ingress without a class.
func All() []ingress.Rewriter {
	return []ingress.Rewriter{Nginx{nginx}, Traefik{traefik}, HAProxy{haproxy}}
}

func (c controller) Name() string { return c.name }

func (c controller) Match(_ *ingress.Input, in *ingress.Ingress) (bool, error) {
	return c.matches(in) || in.Class == "" && c.name == haproxy.name, nil
}

// matches goes by the class, which may have more words, as nginx-internal has. Only where the class
// names no known controller do the annotations decide.
func (c controller) matches(in *ingress.Ingress) bool {
	words := strings.Split(in.Class, "-")
	for _, known := range []controller{haproxy, nginx, traefik} {
		if slices.Contains(words, known.name) {
			return known.name == c.name
		}
	}
	for key := range in.Object.Annotations {
		if strings.HasPrefix(key, c.prefixes[0]) {
			return true
		}
	}
	return false
}

// reader gives the annotations of one Ingress by their short names.
type reader struct {
	controller
	ctx *ingress.Input
	in  *ingress.Ingress
}

func (r reader) key(name string) string {
	for _, prefix := range r.prefixes {
		if _, found := r.in.Object.Annotations[prefix+name]; found {
			return prefix + name
		}
	}
	return r.prefixes[0] + name
}

// text takes an annotation. It is empty if there is none.
func (r reader) text(name string) string {
	value, _ := r.in.Take(r.key(name))
	for _, prefix := range r.prefixes {
		if r.in.Object.Annotations[prefix+name] == value { // Charts repeat one under several prefixes.
			r.in.Take(prefix + name)
		}
	}
	return strings.TrimSpace(value)
}

// use hands an annotation that is set to a function, and accounts for it if that fails.
func (r reader) use(name string, apply func(value string) error) {
	value := r.text(name)
	if value == "" {
		return
	}
	if err := apply(value); err != nil {
		r.fail(name, ingress.Restricts(r.key(name), value), err)
	}
}

func (r reader) fail(name string, restricts bool, err error) {
	if field := ingress.AnnotationField(r.key(name)); restricts {
		ingress.Refuse(r.ctx, r.in.Routes, field, "%v", err)
	} else {
		ingress.Lost(r.ctx, r.in.Object.Subject(), field, "%v", err)
	}
}

func (r reader) flag(name string, byDefault bool) bool {
	r.use(name, func(value string) error {
		parsed, known := map[string]bool{"on": true, "off": false}[strings.ToLower(value)]
		if !known {
			var err error
			if parsed, err = strconv.ParseBool(value); err != nil {
				return fmt.Errorf("%q is neither true nor false", value)
			}
		}
		byDefault = parsed
		return nil
	})
	return byDefault
}

func (r reader) redirectStatus(name string, byDefault int) int {
	r.use(name, func(value string) error {
		status, err := strconv.Atoi(value)
		if err != nil || status < 300 || status > 308 {
			return fmt.Errorf("%q is not the status of a redirect", value)
		}
		byDefault = status
		return nil
	})
	return byDefault
}

// each edits all the routes.
func (r reader) each(edit func(route *ingress.Route)) {
	for _, route := range r.in.Routes {
		edit(route)
	}
}

// sources reads lists of the clients that are let in, and of those that are kept out.
func (r reader) sources(allow, deny []string) {
	for _, name := range slices.Concat(allow, deny) {
		r.use(name, func(value string) error {
			ranges, err := parseRanges(list(value))
			r.each(func(route *ingress.Route) {
				if slices.Contains(deny, name) {
					route.DenyFrom = slices.Concat(route.DenyFrom, ranges)
				} else if route.AllowFrom == nil {
					route.AllowFrom = ranges
				}
			})
			return err
		})
	}
}

// basicAuth reads auth-type and its companions, which HAProxy and ingress-nginx name alike.
func (r reader) basicAuth(basic string, users func(data map[string][]byte) map[string]string) {
	r.use("auth-type", func(kind string) error {
		name, realm := r.text("auth-secret"), r.text("auth-realm")
		if kind != basic {
			return fmt.Errorf("only %q is reproduced", basic)
		}
		auth, err := readBasicAuth(r.ctx, r.in, name, realm, users)
		r.each(func(route *ingress.Route) { route.BasicAuth = auth })
		return err
	})
}

func readBasicAuth(ctx *ingress.Input, in *ingress.Ingress, name, realm string, users func(map[string][]byte) map[string]string) (*ingress.BasicAuth, error) {
	secret := ingress.Secret(ctx, in.Object.Subject(), name)
	if secret == nil {
		return nil, fmt.Errorf("the passwords are in Secret %q, which is not in the input", name)
	}
	auth := &ingress.BasicAuth{Realm: realm, Users: users(secret.Data)}
	if len(auth.Users) == 0 {
		return nil, fmt.Errorf("there is no user in Secret %q", name)
	}
	return auth, nil
}

// htpasswd reads lines of user:hash.
func htpasswd(file []byte) map[string]string {
	users := map[string]string{}
	for line := range strings.Lines(string(file)) {
		if fields := strings.Split(strings.TrimSpace(line), ":"); len(fields) > 1 && !strings.HasPrefix(fields[0], "#") {
			users[fields[0]] = fields[1]
		}
	}
	return users
}

// userKeys reads a Secret that has a key for each user.
func userKeys(data map[string][]byte) map[string]string {
	users := map[string]string{}
	for user, hash := range data {
		users[user] = strings.TrimSpace(string(hash))
	}
	return users
}

// list splits at commas and white space.
func list(value string) []string { return strings.Fields(strings.ReplaceAll(value, ",", " ")) }

func parseRanges(texts []string) ([]netip.Prefix, error) {
	if len(texts) == 0 {
		return nil, errors.New("it lists no address")
	}
	var ranges []netip.Prefix
	for _, text := range texts {
		prefix, err := netip.ParsePrefix(text)
		if address, notOne := netip.ParseAddr(text); notOne == nil {
			prefix, err = address.Prefix(address.BitLen())
		}
		if err != nil {
			return nil, fmt.Errorf("%q is neither an address nor a range", text)
		}
		ranges = append(ranges, prefix.Masked())
	}
	return ranges, nil
}

// replaceWhole gives a rewrite that replaces all of a path in which the pattern is found.
func replaceWhole(pattern, replacement string) (ingress.Rewrite, error) {
	if _, err := regexp.Compile(pattern); err != nil {
		return ingress.Rewrite{}, err
	}
	if anchored, ok := strings.CutPrefix(pattern, "^"); ok {
		return ingress.Rewrite{Pattern: "^(?:" + anchored + ").*", Replacement: replacement}, nil
	}
	return ingress.Rewrite{Pattern: "^.*?(?:" + pattern + ").*", Replacement: replacement}, nil
}

// groups rewrites references such as \1 or $1, whose first character is the sign, for a Rewrite.
func groups(template, sign string) string {
	var out strings.Builder
	for i, part := range strings.Split(template, sign) {
		switch {
		case i == 0:
		case part != "" && '0' <= part[0] && part[0] <= '9':
			out.WriteString("${" + part[:1] + "}")
			part = part[1:]
		default:
			part = sign + part
		}
		out.WriteString(ingress.Literal(part))
	}
	return out.String()
}

// forceHTTPS redirects to HTTPS even where the Ingress has no tls entry.
func forceHTTPS(route *ingress.Route, status int) {
	route.HTTPSRedirect = status
	if route.TLS == nil && route.Port == 0 {
		route.TLS = &ingress.TLS{}
	}
}

// passthrough stands in for ssl-passthrough, which no HTTP proxy can do.
func (r reader) passthrough() {
	if r.flag("ssl-passthrough", false) {
		r.fail("ssl-passthrough", false, errors.New("the proxy ends TLS, and opens a new connection to the backend"))
		r.each(func(route *ingress.Route) { route.Scheme, route.TLS = ingress.SchemeHTTPS, &ingress.TLS{} })
	}
}
