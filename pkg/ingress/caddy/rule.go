package caddy

import (
	"cmp"
	"fmt"
	"maps"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"dekube/pkg/ingress"
	"dekube/pkg/ingress/sites"
)

// ruleWriter writes one rule as a route block, in which Caddy keeps the order of directives.
type ruleWriter struct {
	*file
	*writer
	sites.Rule
	site *sites.Site
	// hidden is set if the rule is written to a file under secrets/.
	hidden bool
}

func (r ruleWriter) write(matcher string) {
	if r.TakesAll(r.site) {
		r.block([]string{"route"}, r.handle)
		return
	}
	r.match(matcher, r.conditions()...)
	r.block([]string{"route", matcher}, r.handle)
}

// match defines a matcher for which all the conditions must hold.
func (r ruleWriter) match(name string, conditions ...string) {
	if len(conditions) == 1 {
		r.line(name, conditions[0])
		return
	}
	r.block([]string{name}, func() {
		for _, condition := range conditions {
			r.line(condition)
		}
	})
}

func (r ruleWriter) conditions() []string {
	var all []string
	// One of several vars_regexp would be enough for Caddy, but each "not" must hold.
	variable := func(placeholder, expression string) {
		all = append(all, "not not vars_regexp "+placeholder+" "+pattern(expression))
	}
	if r.site.Host == "" && r.Host != "" {
		variable("{host}", sites.HostPattern(r.Host, true))
	}
	if path := sites.PathPattern(r.Route); path != "" {
		all = append(all, "path_regexp "+pattern(path))
	}
	if r.Method != "" {
		all = append(all, "method "+r.Method)
	}
	for _, match := range r.Headers {
		all = append(all, "header_regexp "+match.Name+" "+pattern(sites.ValuePattern(match)))
	}
	for _, match := range r.Query {
		if match.Regex || !plain(match.Value) || match.Value == "*" {
			variable("{query."+match.Name+"}", sites.ValuePattern(match))
		} else {
			all = append(all, "query "+match.Name+"="+match.Value)
		}
	}
	return all
}

func (r ruleWriter) handle() {
	switch {
	case r.ToHTTPS:
		r.redirect(&ingress.Redirect{Status: r.HTTPSRedirect, Scheme: "https"})
		return
	case r.Status != 0:
		r.line("respond", strconv.Itoa(r.Status))
		return
	}
	r.sources()
	r.responseHeaders()
	r.cors() // Before the password: a preflight request has none.
	r.basicAuth()
	r.bodySize()
	r.raw(r.ExtraDirectives)
	if r.Redirect != nil && r.Redirect.Pattern != "" {
		r.redirectMatching()
	}
	r.rewrites()
	if r.Redirect != nil && r.Redirect.Pattern == "" {
		r.redirect(r.Redirect)
		return
	}
	r.clientHeaders()
	r.proxy()
}

func (r ruleWriter) sources() {
	refuse := func(name, condition string, ranges []netip.Prefix) {
		for _, prefix := range ranges {
			condition += " " + prefix.String()
		}
		if len(ranges) > 0 {
			r.match(name, condition)
			r.line("respond", name, "403")
		}
	}
	refuse("@denied", "remote_ip", r.DenyFrom)
	refuse("@outside", "not remote_ip", r.AllowFrom)
}

// edits writes one line for each change to a header, as Caddy's header directives read them.
func (r ruleWriter) edits(edits ingress.HeaderEdits, directive []string, setSign string) {
	for _, name := range edits.Remove {
		r.line(append(directive, "-"+name)...)
	}
	for _, name := range slices.Sorted(maps.Keys(edits.Set)) {
		r.line(append(directive, setSign+name, r.text(edits.Set[name]))...)
	}
	for _, name := range slices.Sorted(maps.Keys(edits.Add)) {
		r.line(append(directive, "+"+name, r.text(edits.Add[name]))...)
	}
}

func (r ruleWriter) responseHeaders() {
	if edits := r.ResponseHeaders; len(edits.Set)+len(edits.Add)+len(edits.Remove) > 0 {
		r.block([]string{"header"}, func() {
			r.line("defer")
			r.edits(edits, nil, ">")
		})
	}
}

func (r ruleWriter) cors() {
	if r.CORS == nil {
		return
	}
	directive, origin := []string{"header"}, "*"
	if r.CORS.Origin != "" {
		r.match("@cors", "header_regexp Origin "+pattern(r.CORS.Origin))
		r.line("header", "+Vary", "Origin")
		directive, origin = append(directive, "@cors"), "{header.Origin}"
	}
	r.block(directive, func() {
		r.line(">Access-Control-Allow-Origin", origin)
		r.edits(ingress.HeaderEdits{Set: corsHeaders(r.CORS)}, nil, ">")
	})
	r.match("@preflight", "method OPTIONS", "header Origin *")
	r.line("respond", "@preflight", "204")
}

func (r ruleWriter) basicAuth() {
	users := r.credentials[r.Route].Users
	if len(users) == 0 {
		return
	}
	// Caddy puts the realm into a header as it stands.
	realm := strings.Map(func(c rune) rune {
		if c != ' ' && !plain(string(c)) {
			return -1
		}
		return c
	}, r.BasicAuth.Realm)
	w := r.writer
	if !r.hidden {
		w = &writer{}
	}
	w.block([]string{"basic_auth", "bcrypt", quote(cmp.Or(realm, "restricted"))}, func() {
		for _, user := range slices.Sorted(maps.Keys(users)) {
			name := r.text(user)
			if user == "import" { // A directive, at the start of any line.
				name = r.fromFile(user)
			}
			w.line(name, users[user])
		}
	})
	if !r.hidden {
		r.line("import", r.private(".caddy", []byte(w.String())))
	}
}

// bodySize also tests the declared length, or a backend that answers without reading would be heard.
func (r ruleWriter) bodySize() {
	if r.MaxBodySize > 0 {
		size := strconv.FormatInt(r.MaxBodySize, 10)
		r.match("@large", `expression "int('0' + {header.Content-Length}) > `+size+`"`)
		r.line("respond", "@large", "413")
		r.block([]string{"request_body"}, func() { r.line("max_size", size) })
	}
}

func (r ruleWriter) rewrites() {
	for i, rewrite := range sites.Rewrites(r.Route) {
		if rewrite.Query != "" {
			name := "query" + strconv.Itoa(i)
			r.match("@"+name, "path_regexp "+name+" "+pattern(rewrite.Pattern))
			query := sites.Expand(rewrite.Query, escapeURL, func(group string) string { return "{re." + name + "." + group + "}" })
			r.line("rewrite", "@"+name, quote("?"+query+"&{query}"))
		}
		r.line("uri", "path_regexp", pattern(rewrite.Pattern), r.text(cmp.Or(rewrite.Replacement, "/")))
	}
}

func (r ruleWriter) redirect(redirect *ingress.Redirect) {
	location := escapeURL(redirect.URL)
	if location == "" {
		location = sites.Location(r.site, redirect, r.published, "{host}", "{hostport}") + "{uri}"
	}
	r.line("redir", "*", quote(location), strconv.Itoa(redirect.Status))
}

// redirectMatching replaces the pattern's match within the URL. What comes before it is the new
// first group, and what follows is the last.
func (r ruleWriter) redirectMatching() {
	group := func(name string) string {
		if number, err := strconv.Atoi(name); err == nil {
			name = strconv.Itoa(number + 2)
		}
		return "{re.moved." + name + "}"
	}
	last := regexp.MustCompile(r.Redirect.Pattern).NumSubexp() + 1
	location := "{re.moved.1}" + sites.Expand(r.Redirect.URL, escapeURL, group) + group(strconv.Itoa(last))
	r.line("vars", "url", "{scheme}://{hostport}{uri}")
	r.match("@moved", "vars_regexp moved url "+pattern("^(.*?)("+r.Redirect.Pattern+")(.*)$"))
	r.line("redir", "@moved", quote(location), strconv.Itoa(r.Redirect.Status))
}

// escapeURL writes by their codes the bytes that a URL may not hold, among them all of Caddy's syntax.
func escapeURL(text string) string {
	var out strings.Builder
	for _, c := range []byte(text) {
		if c == '#' || c == '\'' || c < 0x80 && plain(string(rune(c))) {
			out.WriteByte(c)
		} else {
			fmt.Fprintf(&out, "%%%02X", c)
		}
	}
	return out.String()
}

func (r ruleWriter) proxy() {
	directive, weights := []string{"reverse_proxy"}, []string{"lb_policy", "weighted_round_robin"}
	scheme := strings.TrimPrefix(r.Scheme+"://", "http://")
	for _, share := range r.Shares {
		directive, weights = append(directive, scheme+share.Upstream), append(weights, strconv.Itoa(int(share.Weight)))
	}
	r.usesHTTP2 = r.usesHTTP2 || r.Scheme != ingress.SchemeHTTP
	body := ruleWriter{file: r.file, writer: &writer{depth: r.depth + 1}, Rule: r.Rule}
	if len(r.Shares) > 1 {
		body.line(weights...)
	}
	if r.Scheme == ingress.SchemeHTTPS {
		body.transport()
	}
	if _, set := r.RequestHeaders.Set["Host"]; r.Scheme == ingress.SchemeHTTPS && !set {
		// Over TLS, Caddy would send the upstream's name as Host. It warns of {hostport} itself there.
		r.line("vars", "host", "{hostport}")
		body.line("header_up", "Host", "{vars.host}")
	}
	body.edits(r.RequestHeaders, []string{"header_up"}, "")
	if body.Len() == 0 {
		r.line(directive...)
		return
	}
	r.block(directive, func() { r.WriteString(body.String()) })
}

func (r ruleWriter) transport() {
	credentials := r.credentials[r.Route]
	r.block([]string{"transport", "http"}, func() {
		if credentials.CA == nil {
			r.line("tls_insecure_skip_verify")
		} else {
			r.line("tls_trust_pool", "file", r.private(".crt", credentials.CA))
		}
		if r.ServerSNI != "" {
			r.line("tls_server_name", r.ServerSNI)
		}
		if pair := credentials.Client; pair != nil {
			r.line("tls_client_auth", r.private(".crt", pair.Certificate), r.private(".key", pair.Key))
		}
	})
}

// corsHeaders gives the response headers of a CORS policy, other than the origin.
func corsHeaders(cors *ingress.CORS) map[string]string {
	headers := map[string]string{
		"Access-Control-Allow-Methods":  strings.Join(cors.Methods, ", "),
		"Access-Control-Allow-Headers":  strings.Join(cors.Headers, ", "),
		"Access-Control-Expose-Headers": strings.Join(cors.Shown, ", "),
	}
	if cors.Credentials {
		headers["Access-Control-Allow-Credentials"] = "true"
	}
	if cors.MaxAge > 0 {
		headers["Access-Control-Max-Age"] = strconv.Itoa(cors.MaxAge)
	}
	maps.DeleteFunc(headers, func(_, value string) bool { return value == "" })
	return headers
}
