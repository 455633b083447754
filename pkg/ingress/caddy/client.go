package caddy

// clientHeaders imports the snippet that sets the headers of ingress.Route.ClientHeaders.
func (r ruleWriter) clientHeaders() {
	if r.ClientHeaders {
		r.usesClientHeaders = true
		r.line("import", r.clientSnippetName())
	}
}

// clientSnippetName has the project's name where several projects may share one Caddy.
func (f *file) clientSnippetName() string {
	if f.shared {
		return "client-headers-" + f.ctx.Project.Name
	}
	return "client-headers"
}

// clientSnippet leaves out X-Forwarded-For, -Host and -Proto, which Caddy overwrites by itself.
func (f *file) clientSnippet() string {
	if !f.usesClientHeaders {
		return ""
	}
	var w writer
	w.line()
	w.block([]string{"(" + f.clientSnippetName() + ")"}, func() {
		set := func(tokens ...string) { w.line(append([]string{"request_header"}, tokens...)...) }
		set("X-Real-IP", "{remote_host}")
		set("X-Scheme", "{scheme}")
		set("X-Forwarded-Scheme", "{scheme}")
		// The proxy may be published on another port than its own, and addresses must be built with that one.
		set("X-Forwarded-Port", "{http.request.local.port}")
		w.line("@port", "header_regexp", "port", "Host", ":([0-9]+)$")
		set("@port", "X-Forwarded-Port", "{re.port.1}")
		w.line("@unnumbered", "not", "header", "X-Request-ID", "*")
		set("@unnumbered", "X-Request-ID", "{http.request.uuid}")
		for _, name := range []string{"For", "Host"} {
			set("-X-Original-Forwarded-" + name)
			w.line("@forwarded"+name, "header", "X-Forwarded-"+name, "*")
			set("@forwarded"+name, "X-Original-Forwarded-"+name, "{header.X-Forwarded-"+name+"}")
		}
		set("-Proxy")
	})
	return w.String()
}
