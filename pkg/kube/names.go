package kube

import (
	"crypto/sha256"
	"encoding/hex"
	"strconv"
	"strings"
)

// Names hands out names that differ from each other. The zero value has none taken.
type Names struct{ taken map[string]bool }

// Claim takes the wanted name or, if that is taken, the name with the first suffix that frees it.
// A number is the last resort.
func (n *Names) Claim(want string, suffixes ...string) string {
	name := want
	for i := 0; n.taken[name]; i++ {
		if i < len(suffixes) {
			name = want + "-" + suffixes[i]
		} else {
			name = want + "-" + strconv.Itoa(i-len(suffixes)+2)
		}
	}
	n.Reserve(name)
	return name
}

// Reserve keeps a name from being handed out.
func (n *Names) Reserve(name string) {
	if n.taken == nil {
		n.taken = map[string]bool{}
	}
	n.taken[name] = true
}

// Taken tells whether a name is claimed or reserved.
func (n *Names) Taken(name string) bool { return n.taken[name] }

// Hash gives n hexadecimal digits that stand for some public texts.
func Hash(n int, parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:])[:n]
}

// generatedSuffix looks like the random part of a pod's name, and is the same on every run.
func generatedSuffix(n int, parts ...string) string {
	const alphabet = "bcdfghjklmnpqrstvwxz2456789" // The API server's: it spells no words.
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	for i := range n {
		sum[i] = alphabet[int(sum[i])%len(alphabet)]
	}
	return string(sum[:n])
}

// generatedName joins a prefix and a suffix as generateName does, within one DNS label.
func generatedName(prefix, suffix string) string {
	return prefix[:min(len(prefix), MaxLabel-len(suffix))] + suffix
}

// MaxLabel is the length limit of a hostname, and of each part of a DNS name.
const MaxLabel = 63

// Hostname cuts a name to the length of a hostname, as the kubelet does.
func Hostname(name string) string {
	return strings.TrimRight(name[:min(len(name), MaxLabel)], "-.")
}

// DNSNames lists the names that a search path makes of a name in a namespace, shortest first.
func DNSNames(name, namespace string) []string {
	qualified := name + "." + namespace
	return []string{name, qualified, qualified + ".svc", qualified + ".svc.cluster.local"}
}

// NamesFrom lists the names by which a pod of one namespace reaches a Service.
func NamesFrom(from, name, namespace string) []string {
	if from == namespace {
		return DNSNames(name, namespace)
	}
	return DNSNames(name, namespace)[1:]
}
