package caddy

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"dekube/internal/property"
	"dekube/pkg/config"
	"dekube/pkg/ingress"
	"dekube/pkg/kube"
	"dekube/pkg/manifest"
	"dekube/pkg/model"
	"dekube/pkg/redact"
	"dekube/pkg/report"
	"dekube/pkg/state"
)

// places put a text into each field of a route that the input can fill.
var places = []func(r *ingress.Route, text string){
	func(r *ingress.Route, text string) { r.Host = text },
	func(r *ingress.Route, text string) { r.Source.Kind, r.Source.Name = "Ingress", text },
	func(r *ingress.Route, text string) { r.Path = "/" + text },
	func(r *ingress.Route, text string) { r.Path, r.PathType = text, ingress.PathRegex },
	func(r *ingress.Route, text string) { r.Path, r.PathType, r.Status = text, ingress.PathRegex, 403 },
	func(r *ingress.Route, text string) { r.Method = text },
	func(r *ingress.Route, text string) { r.Headers = []ingress.Match{{Name: text, Value: "x"}} },
	func(r *ingress.Route, text string) {
		r.Headers = []ingress.Match{{Name: "X", Value: text, Regex: true}}
	},
	func(r *ingress.Route, text string) { r.Query = []ingress.Match{{Name: "q", Value: text}} },
	func(r *ingress.Route, text string) { r.Upstream = text + ":80" },
	func(r *ingress.Route, text string) { r.Scheme = text },
	func(r *ingress.Route, text string) { r.Scheme, r.ServerSNI = ingress.SchemeHTTPS, text },
	func(r *ingress.Route, text string) { r.StripPrefix = text },
	func(r *ingress.Route, text string) { r.Rewrites = []ingress.Rewrite{{Pattern: text, Replacement: "/"}} },
	func(r *ingress.Route, text string) {
		r.Rewrites = []ingress.Rewrite{{Pattern: "^/", Replacement: text, Query: text}}
	},
	func(r *ingress.Route, text string) { r.RequestHeaders.Set = map[string]string{"X": text} },
	func(r *ingress.Route, text string) { r.ResponseHeaders.Add = map[string]string{text: "x"} },
	func(r *ingress.Route, text string) { r.ResponseHeaders.Remove = []string{text} },
	func(r *ingress.Route, text string) { r.CORS = &ingress.CORS{Origin: text, Headers: []string{text}} },
	func(r *ingress.Route, text string) { r.Redirect = &ingress.Redirect{Status: 302, URL: text} },
	func(r *ingress.Route, text string) { r.Redirect = &ingress.Redirect{Status: 302, Host: text} },
	func(r *ingress.Route, text string) {
		r.Redirect = &ingress.Redirect{Status: 302, Pattern: text, URL: text}
	},
	func(r *ingress.Route, text string) {
		r.BasicAuth = &ingress.BasicAuth{Realm: text, Users: map[string]string{"u" + text: "$2a$04$" + strings.Repeat("a", 53)}}
	},
}

var (
	// token is a word as Caddy's lexer reads it, where only a quote can be escaped.
	token = regexp.MustCompile(`^(?:"(?:[^"\\\n]|\\[^\\\n])*"|[^\s"` + "`" + `#]+)(?: |$)`)
	// ours are the first words of the lines that the provider writes.
	ours = regexp.MustCompile(`^([{}]|admin|auto_https|servers|protocols|http://[\w.*-]*,?|route|respond|redir|@\w+|path_regexp|method|header|defer|` +
		`[>+-][\w.-]+|import|basic_auth|"?u.*|"\{file.*|vars|uri|rewrite|reverse_proxy|transport|tls_\w+|header_up)$`)
	ourPlaceholder = regexp.MustCompile(`\\[{}]|\{(host|hostport|uri|scheme|query|query\.q|header\.Origin|vars\.host|re\.\w+\.\w+|file\.secrets/_caddy/\w+\.txt|\d+,?\d*|[0-9a-f]+)\}`)
)

type failer interface{ Fatalf(string, ...any) }

// checkSyntax reads back what the provider writes for one text in one place.
func checkSyntax(t failer, place int, text string) {
	route := &ingress.Route{Host: "shop.example", Upstream: "web:80"}
	places[place](route, text)
	ctx := &ingress.Input{
		Objects: manifest.NewSet(), Config: config.Default(), State: state.New(), Report: &report.Report{}, Secrets: &redact.Index{},
		Cluster: &kube.Cluster{}, Project: model.NewProject("p", model.DefaultFile),
	}
	if err := new(Provider).Configure(ctx, []*ingress.Route{route}); err != nil {
		t.Fatalf("%v", err)
	}
	for name, file := range ctx.Project.Files {
		if strings.HasSuffix(name, ".txt") {
			continue
		}
		content, depth := string(file.Data), 0
		for line := range strings.Lines(content) {
			var words []string
			for rest := strings.TrimSpace(line); rest != "" && !strings.HasPrefix(line, strings.Repeat("\t", depth)+"# "); {
				word := token.FindString(rest)
				if word == "" {
					t.Fatalf("%q does not split into words:\n%s", line, content)
				}
				words, rest = append(words, strings.TrimSpace(word)), rest[len(word):]
			}
			for i, word := range words {
				switch {
				case i == 0 && !ours.MatchString(word):
					t.Fatalf("%q is no directive of ours:\n%s", word, content)
				case word == "{" && i == len(words)-1:
					depth++
				case word == "}" && len(words) == 1:
					depth--
				case strings.ContainsAny(ourPlaceholder.ReplaceAllString(word, ""), "{}"), strings.HasPrefix(word, "<<"):
					t.Fatalf("%q has a placeholder or a heredoc:\n%s", word, content)
				}
			}
		}
		if depth != 0 || strings.Contains(content, "{$") {
			t.Fatalf("the blocks do not close, or a variable is read:\n%s", content)
		}
	}
}

var pieces = []string{
	"{", "}", `"`, "`", `\`, " ", "\t", "\n", "\r", "\u00a0", "\u2028", "#", "$", "<<", "*", "(", ")", "[", "]", "/", "x", "2", `\Q`, "\xff",
	"{$HOME}", "{env.HOME}", "${1}", "\n}\nfile_server\n",
}

var texts = rapid.Map(rapid.SliceOfN(rapid.SampledFrom(pieces), 1, 6), func(parts []string) string { return strings.Join(parts, "") })

func TestNoTextBecomesSyntax(t *testing.T) {
	for place := range places {
		checkSyntax(t, place, `{\Q`) // Valid alone, but it would swallow the end of a group.
	}
	property.Check(t, func(t *rapid.T) {
		text := texts.Draw(t, "text")
		for place := range places {
			checkSyntax(t, place, text)
		}
	})
}

func FuzzNoTextBecomesSyntax(f *testing.F) {
	for i, piece := range pieces {
		f.Add(uint8(i), piece)
	}
	f.Fuzz(func(t *testing.T, place uint8, text string) { checkSyntax(t, int(place)%len(places), text) })
}

func TestAPatternKeepsItsMeaning(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		text := strings.ToValidUTF8(texts.Draw(t, "text"), "")
		for _, expression := range []string{text, regexp.QuoteMeta(text)} {
			original, err := regexp.Compile(expression)
			if err != nil {
				continue
			}
			written, subject := regexp.MustCompile(strings.Trim(pattern(expression), `"`)), texts.Draw(t, "before")+text
			if !slices.Equal(written.FindStringSubmatch(subject), original.FindStringSubmatch(subject)) {
				t.Fatalf("%s became %s", original, written)
			}
		}
	})
}
