package kube

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// A text that dnsWords matches holds one of dnsHints, which are quicker to look for.
var (
	dnsHints = []string{"._tcp", "._udp", "._sctp", "srv", "SRV", ".pod", "kube-dns", "coredns.kube-system", "resolv.conf"}
	dnsWords = regexp.MustCompile(`\._(tcp|udp|sctp)\b|(\b|_)SRV(\b|_)|dnssrv|\+srv:|(type=|-q=|-t |discovery-|dig +(\+\w+ +)*)srv\b|` +
		`\.pod\.cluster\b|[\d})]\.[\w${}()-]+\.pod\b|kube-dns|coredns\.kube-system|resolv\.conf`)
)

// mentionsDNS tells whether a text refers to SRV records, the pod zone, the DNS Service or resolv.conf.
func mentionsDNS(text string) bool {
	hinted := func(text string) bool {
		return slices.ContainsFunc(dnsHints, func(hint string) bool { return strings.Contains(text, hint) })
	}
	if hinted(text) {
		for line := range strings.Lines(text) {
			if hinted(line) && dnsWords.MatchString(line) {
				return true
			}
		}
	}
	return false
}

// OnHostNetwork tells whether the pod shares the network of the user's machine.
func (p *Pod) OnHostNetwork() bool { return p.Spec.HostNetwork && p.Workload.HostAccess }

// NeedsDNS says why aliases on containers would answer otherwise than the cluster's DNS server. It is
// empty if they would not.
func (c *Cluster) NeedsDNS() (reason string) {
	if c.API != nil {
		return "it has an API server"
	}
	byName := map[string]*Service{}
	for _, s := range c.Services {
		if s.Headless() && len(s.Backends) > 1 {
			return fmt.Sprintf("the headless Service %s has several pods", s.Object.Name)
		}
		if byName[s.Object.Name] != nil {
			return fmt.Sprintf("several namespaces have a Service %s", s.Object.Name)
		}
		byName[s.Object.Name] = s
	}
	for _, pod := range c.Pods {
		// Docker puts hostnames in DNS.
		if s := byName[pod.Hostname]; s != nil && (s.Forwarded() || !slices.Contains(pod.Services, s)) {
			return fmt.Sprintf("pod %s has a Service's name as its hostname", pod.Name)
		}
		if config := pod.Spec.DNSConfig; config != nil && len(config.Nameservers)+len(config.Searches)+len(config.Options) > 0 {
			return fmt.Sprintf("pod %s has a dnsConfig", pod.Name)
		}
		if pod.mentionsDNS {
			return fmt.Sprintf("pod %s mentions SRV records, the pod zone, the DNS Service or resolv.conf", pod.Name)
		}
	}
	return c.mentionsLateName()
}

// late tells whether no container would hold the Service's name when the project has just started.
func (c *Cluster) late(s *Service) bool {
	target, outside := c.Resolve(s)
	switch {
	case s.Claimed:
		return false
	case target == nil:
		return outside != "" && len(c.ChainPorts(s)) == 0
	case len(target.Backends) == 0:
		return len(target.Spec.Selector) > 0 || len(target.Endpoints) == 0
	}
	return slices.ContainsFunc(target.Backends, func(pod *Pod) bool { return pod.Containers[0].Init })
}

func (c *Cluster) mentionsLateName() (reason string) {
	late := map[objectKey]bool{}
	for _, s := range c.Services {
		if c.late(s) {
			late[objectKey{s.Object.Namespace, s.Object.Name}] = true
		}
	}
	if len(late) == 0 {
		return ""
	}
	scanned := map[*Projection]bool{}
	for _, pod := range c.Pods {
		var texts []string
		for _, container := range pod.Containers {
			texts = append(texts, container.texts()...)
		}
		for _, v := range pod.Volumes {
			if v.Files != nil && !scanned[v.Files] {
				scanned[v.Files] = true
				for _, file := range v.Files.Files {
					texts = append(texts, string(file.Data))
				}
			}
		}
		if slices.ContainsFunc(texts, func(text string) bool { return namesAny(text, pod.Namespace, late) }) {
			return fmt.Sprintf("pod %s mentions a Service that has no pod, or whose pods wait for init containers", pod.Name)
		}
	}
	return ""
}

// namesAny tells whether a text has a word that a pod of a namespace could resolve to one of some
// Services, or to one of their pods. The parts of a file's path are no such words.
func namesAny(text, namespace string, services map[objectKey]bool) bool {
	outside := func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && r != '-' && r != '.' && r != '_' && r != '/'
	}
	for word := range strings.FieldsFuncSeq(text, outside) {
		host, _, _ := strings.Cut(strings.TrimPrefix(word, "//"), "/")
		host = strings.TrimSuffix(strings.TrimSuffix(strings.Trim(host, ".-"), ".cluster.local"), ".svc")
		rest, last := "", host
		if i := strings.LastIndexByte(host, '.'); i >= 0 {
			rest, last = host[:i], host[i+1:]
		}
		if services[objectKey{namespace, last}] || services[objectKey{last, rest[strings.LastIndexByte(rest, '.')+1:]}] {
			return true
		}
	}
	return false
}

// Resolver gives the lines of the kubelet's resolv.conf for a pod, given the cluster's DNS server. It
// is empty for a pod that has the node's.
func (p *Pod) Resolver(server string) string {
	var servers, searches, options []string
	switch policy := p.Spec.DNSPolicy; {
	case policy == corev1.DNSDefault:
		return ""
	case policy != corev1.DNSNone:
		servers, options = []string{server}, []string{"ndots:5"}
		searches = []string{p.Namespace + ".svc.cluster.local", "svc.cluster.local", "cluster.local"}
	}
	if config := p.Spec.DNSConfig; config != nil {
		servers, searches = append(servers, config.Nameservers...), append(searches, config.Searches...)
		for _, option := range config.Options {
			options = slices.DeleteFunc(options, func(earlier string) bool { return strings.HasPrefix(earlier+":", option.Name+":") })
			if options = append(options, option.Name); option.Value != nil && *option.Value != "" {
				options[len(options)-1] += ":" + *option.Value
			}
		}
	}
	const mostServers = 3
	var out strings.Builder
	line := func(key string, values ...string) {
		if words := distinctWords(values); len(words) > 0 {
			fmt.Fprintln(&out, key, strings.Join(words, " "))
		}
	}
	line("search", searches...)
	servers = distinctWords(servers)
	for _, address := range servers[:min(len(servers), mostServers)] {
		line("nameserver", address)
	}
	line("options", options...)
	return out.String()
}

func distinctWords(texts []string) []string {
	seen := map[string]bool{}
	return slices.DeleteFunc(strings.Fields(strings.Join(texts, " ")), func(word string) bool {
		repeated := seen[word]
		seen[word] = true
		return repeated
	})
}
