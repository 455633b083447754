// Package addresses finds where a project's variables, commands, files and routes name its own
// services, for the transforms that rewrite those places.
package addresses

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
)

// Address is one place where a text names a host.
type Address struct {
	// Scheme is set if the host is part of a URL.
	Scheme string
	Host   string
	// Port is 0 if the text gives none.
	Port int32
}

// Editor changes the addresses of some hosts.
type Editor struct {
	Knows func(host string) bool
	// Edit may change the host and the port.
	Edit func(Address) Address
}

const (
	// reach bounds how far around a name its context is read, which keeps the cost linear.
	reach = 256
	// lowestPort tells an address from an image with its version, such as postgres:16.
	lowestPort = 53
)

var (
	urlStart = regexp.MustCompile(`([a-zA-Z][a-zA-Z0-9+]*)://(?:[^\s/@"']*@)?$`)
	// userEnd follows a name that is in fact the user in a URL.
	userEnd = regexp.MustCompile(`^[^\s/"',?]*@`)
	portEnd = regexp.MustCompile(`^:(\d{1,5})\b`)
	// hostKey is the key of a setting that holds hosts, with what may come between it and one of them.
	hostKey = regexp.MustCompile(`(?i)(?:^-h|\s-h|(?:host|hostname|server|addr|address|endpoint|upstream|broker|node)s?)["']?[ \t]*[=: \t][ \t]*["']?(?:[\w.:-]+,)*$`)
)

func inName(c byte) bool {
	return c >= 'a' && c <= 'z' || c >= 'A' && c <= 'Z' || c >= '0' && c <= '9' || c == '-' || c == '.' || c == '_'
}

// Text edits a text. The lead is what comes before it, such as "DB_HOST=".
//
// A name that ends in .svc or .svc.cluster.local is always a host. A shorter one may be any word, so
// it counts only in a URL, before a port, or as the value of a key such as "host".
func (e Editor) Text(lead, text string) string {
	var out strings.Builder
	copied := 0
	for end := 0; end < len(text); end++ {
		start := end
		for end < len(text) && inName(text[end]) {
			end++
		}
		host := strings.TrimSuffix(text[start:end], ".")
		if host == "" || !e.Knows(host) {
			continue
		}
		before := text[max(0, start-reach):start]
		if start < reach {
			before = lead + before
		}
		found, length, ok := read(before, host, text[end:min(end+reach, len(text))])
		if !ok {
			continue
		}
		if edited := e.Edit(found); edited != found {
			out.WriteString(text[copied:start] + edited.Host)
			if edited.Port != 0 {
				out.WriteString(":" + strconv.Itoa(int(edited.Port)))
			}
			if copied = end + length; length == 0 && found.Scheme == "" {
				copied = start + len(host) // The dot may end a sentence.
			}
		}
		end += length
	}
	if copied == 0 {
		return text
	}
	return out.String() + text[copied:]
}

// read tells whether a name is used as a host, and how much of what follows is its port.
func read(before, host, after string) (a Address, length int, ok bool) {
	a.Host = host
	if strings.HasSuffix(before, "/") || strings.HasSuffix(before, "@") {
		if parts := urlStart.FindStringSubmatch(before[strings.LastIndexAny(before, " \t\n")+1:]); parts != nil {
			a.Scheme = strings.ToLower(parts[1])
		}
	}
	if strings.HasPrefix(after, "://") || strings.Contains(before, "://") && strings.Contains(after, "@") && userEnd.MatchString(after) {
		return a, 0, false
	}
	if parts := portEnd.FindStringSubmatch(after); parts != nil {
		if number, err := strconv.ParseUint(parts[1], 10, 16); err == nil && number > 0 {
			a.Port, length = int32(number), len(parts[0])
		}
	}
	switch {
	case a.Scheme != "", strings.HasSuffix(host, ".svc"), strings.HasSuffix(host, ".cluster.local"):
		return a, length, true
	case strings.HasSuffix(before, "/"):
		return a, 0, false
	}
	return a, length, a.Port >= lowestPort || a.Port == 0 && hostKey.MatchString(before[strings.LastIndexByte(before, '\n')+1:])
}

var schemePorts = map[string]int32{
	"http": 80, "ws": 80, "https": 443, "wss": 443, "postgres": 5432, "postgresql": 5432, "mysql": 3306,
	"redis": 6379, "mongodb": 27017, "amqp": 5672, "nats": 4222, "ldap": 389, "ldaps": 636,
}

// Reaches gives the port, or else the usual one of the scheme, or else 0.
func (a Address) Reaches() int32 { return cmp.Or(a.Port, schemePorts[a.Scheme]) }
