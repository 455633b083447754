package sites

import (
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"dekube/internal/property"
	"dekube/pkg/ingress"
	"dekube/pkg/report"
)

func plan(routes ...*ingress.Route) ([]*Site, *report.Report) {
	ctx := &ingress.Input{Report: &report.Report{}}
	return Plan(ctx, Check(ctx, routes)), ctx.Report
}

// serve gives the first rule of a site that takes a path.
func serve(site *Site, path string) *ingress.Route {
	for _, rule := range site.Rules {
		if regexp.MustCompile(PathPattern(rule.Route)).MatchString(path) {
			return rule.Route
		}
	}
	return &ingress.Route{}
}

// The Ingress spec, said directly: an exact path, or else the prefix with the most elements.
func TestTheLongestMatchWinsInAnyOrder(t *testing.T) {
	paths := rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]string{"a", "ab", "A", "."}), 0, 3), func(elements []string) string {
		return "/" + strings.Join(elements, "/")
	})
	property.Check(t, func(t *rapid.T) {
		request, want, best := paths.Draw(t, "request"), "", -1
		var routes []*ingress.Route
		for range rapid.IntRange(1, 8).Draw(t, "count") {
			route := &ingress.Route{Path: paths.Draw(t, "path"), Upstream: "a:1"}
			route.PathType = rapid.SampledFrom([]ingress.PathType{ingress.PathPrefix, ingress.PathExact}).Draw(t, "type")
			score := -1
			if route.PathType == ingress.PathExact && route.Path == request {
				score = 1000
			} else if route.PathType == ingress.PathPrefix && strings.HasPrefix(request+"/", strings.TrimSuffix(route.Path, "/")+"/") {
				score = len(route.Path)
			}
			if routes = append(routes, route); score > best {
				want, best = string(route.PathType)+route.Path, score
			}
		}
		all, _ := plan(routes...)
		if got := serve(all[0], request); string(got.PathType)+got.Path != want {
			t.Fatalf("got %s%s, want %s", got.PathType, got.Path, want)
		}
	})
}

func TestABroaderHostWithTLSDoesNotAnswerForANarrowerOne(t *testing.T) {
	all, _ := plan(
		&ingress.Route{Host: "*.example", Upstream: "open:80", TLS: &ingress.TLS{}},
		&ingress.Route{Host: "admin.example", Status: 403},
	)
	for _, site := range all {
		if site.Host == "admin.example" && site.Port == HTTPSPort && site.Secured != nil && serve(site, "/").Status == 403 {
			return
		}
	}
	t.Error("admin.example has no site with TLS")
}

func TestARestrictedRouteThatCannotBeReadStillCoversItsPaths(t *testing.T) {
	all, found := plan(
		&ingress.Route{Path: "/", Upstream: "open:80"},
		&ingress.Route{Path: "(?i)^/admins?/(?!public)", PathType: ingress.PathRegex, Upstream: "open:80", BasicAuth: &ingress.BasicAuth{}},
	)
	if serve(all[0], "/ADMIN/x").Status != 503 || serve(all[0], "/shop").Status != 0 || !found.Reaches(report.Error) {
		t.Errorf("%+v, %v", all[0].Rules, found.Diagnostics())
	}
}

func TestRewritesNeverMatchAnEmptyPath(t *testing.T) {
	for _, pattern := range []string{"(.*)", "^/?(.*)$", "^.*?(?:(.*)).*", `^.*?(?:([^?]*)(\?(.*))?).*`} {
		changed := regexp.MustCompile(Rewrites(&ingress.Route{Rewrites: []ingress.Rewrite{{Pattern: pattern}}})[0].Pattern)
		for _, path := range []string{"/", "/a/b"} {
			if got, want := changed.ReplaceAllString(path, "/x$1"), regexp.MustCompile(pattern).ReplaceAllString(path, "/x$1"); got != want || changed.MatchString("") {
				t.Errorf("%s became %s, which gives %q for %s, not %q", pattern, changed, got, path, want)
			}
		}
	}
}
