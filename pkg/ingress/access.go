package ingress

import (
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"

	"dekube/pkg/config"
	"dekube/pkg/report"
)

var (
	routeRefused = report.Code{
		ID: "route-refused", Severity: report.Warning,
		Title:  "A route restricts access in a way that cannot be reproduced, so it is not served (403)",
		Remedy: "To serve it without that restriction, list the object's name under extensions.ingress.allow_unprotected in dekube.yaml.",
	}
	routeUnprotected = report.Code{
		ID: "route-unprotected", Severity: report.Note,
		Title: "A route is served without one of its restrictions, as allow_unprotected permits",
	}
	settingLost = report.Code{
		ID: "route-setting-unused", Severity: report.Warning,
		Title:  "An annotation or setting of a route is not reproduced",
		Remedy: "If it matters here, write an extension that adds it to the route's extra_directives.",
	}
	settingIdle = report.Code{
		ID: "annotation-unused", Severity: report.Note,
		Title: "An annotation of an Ingress is not used: it tunes the controller, or is for other software",
	}
)

const settingsName = "ingress"

type settings struct {
	// AllowUnprotected matches objects by name, or by namespace/name.
	AllowUnprotected config.Patterns `yaml:"allow_unprotected"`
}

func readSettings(ctx *Input) (s settings, err error) {
	err = ctx.Config.Settings(settingsName, &s)
	return s, err
}

// Refuse closes routes that have a restriction which cannot be reproduced, unless the user allows
// them. They stay in place and answer 403, or a broader route would serve their paths.
func Refuse(ctx *Input, routes []*Route, field, format string, args ...any) {
	allowed, _ := readSettings(ctx) // The converter has checked them.
	for _, route := range routes {
		source := route.Source
		if allowed.AllowUnprotected.Match(source.Name) || allowed.AllowUnprotected.Match(source.Namespace+"/"+source.Name) {
			ctx.Report.Add(routeUnprotected, source, field, format, args...)
			continue
		}
		ctx.Report.Add(routeRefused, source, field, format, args...)
		route.Status, route.Upstream = http.StatusForbidden, ""
	}
}

// Lost reports a setting that is not reproduced, and that restricts no access.
func Lost(ctx *Input, source report.Subject, field, format string, args ...any) {
	ctx.Report.Add(settingLost, source, field, format, args...)
}

// AnnotationField names an annotation in a diagnostic.
func AnnotationField(key string) string { return fmt.Sprintf("metadata.annotations[%s]", key) }

// These are compiled on first use, which most runs never reach.
const (
	// restricting has the words by which the annotations of any controller guard a route, or add
	// configuration that might.
	restricting = `(?i)(^|[^a-z])(o?auth[nz]?|authenticat[a-z]+|authori[sz][a-z]+|basicauth|oidc|jwt|sso|saml|ldap|iap|mtls|acls?|` +
		`(ip-?)?(allow|white|deny|black|block)-?list(ed)?|allowed|deny|block|cidrs?|source-ranges?|security-groups|client-(ca|cert[a-z]*)|verify-client|` +
		`snippets?|config-(back|front)end|cr-backend|middlewares?|plugins?|filters?|polic(y|ies)|modsecurity|owasp|waf(v2)?|app-protect|tls\.options)([^a-z]|$)`
	controlling = `ingress|nginx|haproxy|traefik|konghq|projectcontour|apisix|zalando|networking\.gke|cilium`
	tuning      = `timeout|buffer|keep-?alive|(^|[^a-z])log|[^a-z]check|load-balance|maxconn|next-upstream|http-version|service-upstream|tracing|telemetry`
	// bookkeeping matches what is meant for the tools that install an Ingress, or for cert-manager.
	bookkeeping = `^([^/]*\.)?(helm\.sh|kubectl\.kubernetes\.io|config\.kubernetes\.io|argoproj\.io|fluxcd\.io|cert-manager\.io)/|^kubernetes\.io/tls-acme$`
)

var patterns = sync.OnceValue(func() (p struct{ restricting, controlling, tuning, bookkeeping *regexp.Regexp }) {
	p.restricting, p.controlling = regexp.MustCompile(restricting), regexp.MustCompile(controlling)
	p.tuning, p.bookkeeping = regexp.MustCompile(tuning), regexp.MustCompile(bookkeeping)
	return p
})

// Restricts tells whether an annotation may keep some clients out.
func Restricts(key, value string) bool {
	_, name, _ := strings.Cut(key, "/")
	off := slices.Contains([]string{"", "false", "off", "none"}, strings.ToLower(strings.TrimSpace(value)))
	// On the annotations of other software, such as checksum/auth, only the plainest words count.
	if !patterns().controlling.MatchString(key) {
		return !off && slices.ContainsFunc([]string{"auth-", "whitelist", "allowlist", "allow-list"}, func(start string) bool {
			return strings.HasPrefix(name, start) && !strings.HasPrefix(key, "checksum/")
		})
	}
	return !off && patterns().restricting.MatchString(name) && name != "ssl-policy" // A policy of ciphers.
}

// reportUntaken accounts for every annotation that the rewriter has left.
func reportUntaken(ctx *Input, in *Ingress, routes []*Route) {
	for _, key := range slices.Sorted(maps.Keys(in.Object.Annotations)) {
		switch field := AnnotationField(key); {
		case in.Taken(key), patterns().bookkeeping.MatchString(key):
		case Restricts(key, in.Object.Annotations[key]):
			Refuse(ctx, routes, field, "")
		case patterns().controlling.MatchString(key) && !patterns().tuning.MatchString(key):
			Lost(ctx, in.Object.Subject(), field, "")
		default:
			ctx.Report.Add(settingIdle, in.Object.Subject(), field, "")
		}
	}
}
