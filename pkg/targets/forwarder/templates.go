package forwarder

import (
	"fmt"
	"slices"
	"strings"
)

const preamble = "# Written by dekube. The forward script fills in the pods that are ready.\n"

// Idle connections stay open, as they do through a cluster IP. Failures are logged to the script.
const haproxySettings = `global
  maxconn 4000
  stats socket /tmp/forward/socket level user expose-fd listeners
  log fd@4 format raw daemon info

resolvers docker
  parse-resolv-conf
  hold valid 50ms

defaults
  mode tcp
  log global
  log-format "port %fp to %s ended with %ts"
  option dontlog-normal
  option redispatch 1
  option tcpka
  retries 3
  timeout connect 3s
  timeout client 24d
  timeout server 24d
`

func (f Forwarder) haproxy() string {
	var out strings.Builder
	out.WriteString(preamble + haproxySettings)
	balance := "roundrobin"
	if f.Sticky {
		balance = "source"
	}
	for _, l := range f.Listeners {
		fmt.Fprintf(&out, "\n# Port %d\nlisten port-%[1]d\n  bind :%[1]d\n  balance %s\n", l.Port, balance)
		// each writes a line for each target, with its POD, TAG and PORT filled in.
		each := func(format string) {
			for _, t := range l.Targets {
				out.WriteString(strings.NewReplacer("POD", fmt.Sprint(t.Pod), "TAG", l.tag(t), "PORT", fmt.Sprint(t.Port)).Replace("  " + format + "\n"))
			}
		}
		// Docker gives a stopped container's address to the next that starts, sooner than the script
		// would notice. So each connection first checks that the address is still the pod's.
		if slices.ContainsFunc(l.Targets, func(t Target) bool { return !f.Pods[t.Pod].Fixed }) {
			const holds = "{ var(sess.podPOD) -m ip TAG }"
			out.WriteString("  tcp-request inspect-delay 3s\n")
			each("tcp-request content do-resolve(sess.podPOD,docker,ipv4) str(<POD>) # TAG")
			if len(l.Targets) > 1 {
				each("tcp-request content set-var(sess.moved) int(1) unless " + holds)
			}
			each("tcp-request content accept if " + holds)
			out.WriteString("  tcp-request content reject\n")
			if len(l.Targets) > 1 {
				each("use-server pod-POD if { var(sess.moved) -m found } " + holds)
			}
		}
		each("server pod-POD TAG:PORT")
	}
	return out.String()
}

// One file is both Traefik's static configuration and its dynamic one.
const traefikSettings = `[global]
checkNewVersion = false
sendAnonymousUsage = false
[log]
level = "ERROR"
noColor = true
[providers]
providersThrottleDuration = "100ms"
file.directory = "/tmp/forward/traefik"
`

// traefik names each pod, since it looks a name up for each connection.
func (f Forwarder) traefik() string {
	var out strings.Builder
	out.WriteString(preamble + traefikSettings)
	for _, l := range f.Listeners {
		protocol, rule := "tcp", "rule = \"HostSNI(`*`)\"\n"
		if l.UDP {
			protocol, rule = "udp", ""
		}
		fmt.Fprintf(&out, `
# Port %[2]d/%[1]s
[entryPoints.%[1]s-%[2]d]
address = ":%[2]d/%[1]s"
[%[1]s.routers.port-%[2]d]
entryPoints = ["%[1]s-%[2]d"]
service = "port-%[2]d"
%[3]s[%[1]s.services.port-%[2]d.loadBalancer]
servers = [
`, protocol, l.Port, rule)
		for _, t := range l.Targets {
			fmt.Fprintf(&out, "  {address = \"<%d>:%d\"}, # %s\n", t.Pod, t.Port, l.tag(t))
		}
		out.WriteString("]\n")
	}
	return out.String()
}
