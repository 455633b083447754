package local

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"dekube/pkg/kube"
	"dekube/pkg/transforms/addresses"
)

// Service is one of the project's, as this machine reaches it.
type Service struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	// Ports gives the port of this machine for each that is published.
	Ports map[int32]int32 `json:"ports,omitempty"`
}

// View is what this machine has in the place of what a pod has.
type View struct {
	Namespace string
	// Host is the address that ports are published on.
	Host     string
	Services []Service
	// Folders gives the path on this machine for each mount.
	Folders map[string]string
}

var (
	// hostSuffix ends the name of a variable whose port is in another.
	hostSuffix = regexp.MustCompile(`(?i)(host_?name|host|server|address|addr)$`)
	// absolutePath is one that starts a word, or a file's URL.
	absolutePath = regexp.MustCompile(`(^|[\s=,"']|file://|[^/:]:)(/[\w.@+-][\w./@+-]*)`)
)

// Translate gives a pod's variables for a program on this machine, and says what it could not translate.
func (v View) Translate(variables map[string]string) (translated map[string]string, problems []string) {
	byName := map[string]Service{}
	for _, s := range v.Services {
		for _, name := range kube.NamesFrom(v.Namespace, s.Name, s.Namespace) {
			byName[name] = s
		}
	}
	translated, ports := map[string]string{}, map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		editor := addresses.Editor{Knows: func(host string) bool { return byName[host].Name != "" }}
		editor.Edit = func(a addresses.Address) addresses.Address {
			s := byName[a.Host]
			port, sibling := a.Reaches(), ""
			if port == 0 {
				port, sibling = portBeside(name, variables, s)
			}
			switch own := s.Ports[port]; {
			case own == 0:
				problems = append(problems, fmt.Sprintf("%s names the Service %s, which is not published on that port: add it to publish in dekube.yaml.", name, s.Name))
				return a
			case sibling != "":
				ports[sibling] = strconv.Itoa(int(own))
			case a.Reaches() != 0:
				a.Port = own
			case own != port:
				problems = append(problems, fmt.Sprintf("%s has no port, and the Service %s is on port %d here: tell the program so.", name, s.Name, own))
			}
			if a.Host = v.Host; a.Port != 0 && strings.Contains(v.Host, ":") {
				a.Host = "[" + v.Host + "]"
			}
			return a
		}
		translated[name] = v.paths(editor.Text(name+"=", variables[name]))
	}
	maps.Copy(translated, ports)
	return translated, slices.Compact(problems)
}

// portBeside finds the port for a variable that has only a host: in a variable such as DB_PORT beside
// DB_HOST, or else the Service's lowest.
func portBeside(name string, variables map[string]string, s Service) (port int32, sibling string) {
	stem := hostSuffix.ReplaceAllString(name, "")
	for _, suffix := range []string{"PORT", "port", "Port", "PORT_NUMBER"} {
		if number, err := strconv.ParseUint(variables[stem+suffix], 10, 16); err == nil {
			return int32(number), stem + suffix
		}
	}
	if len(s.Ports) > 0 {
		port = slices.Min(slices.Collect(maps.Keys(s.Ports)))
	}
	return port, ""
}

// paths moves each path that lies in a mount. The innermost mount counts.
func (v View) paths(text string) string {
	return absolutePath.ReplaceAllStringFunc(text, func(found string) string {
		parts := absolutePath.FindStringSubmatch(found)
		for folder := parts[2]; folder != ""; folder = folder[:strings.LastIndexByte(folder, '/')] {
			if source, mounted := v.Folders[folder]; mounted {
				return parts[1] + source + parts[2][len(folder):]
			}
		}
		return found
	})
}

var (
	plainValue  = regexp.MustCompile(`^[\w./:@,+=-]*$`)
	doubleQuote = strings.NewReplacer(`\`, `\\`, `"`, `\"`, `$`, `\$`, "`", "\\`")
)

// Dotenv writes variables so that a shell and the dotenv libraries read the same values.
func Dotenv(variables map[string]string) string {
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		switch value := variables[name]; {
		case plainValue.MatchString(value):
			fmt.Fprintf(&text, "%s=%s\n", name, value)
		case !strings.Contains(value, "'"):
			fmt.Fprintf(&text, "%s='%s'\n", name, value)
		default:
			fmt.Fprintf(&text, "%s=\"%s\"\n", name, doubleQuote.Replace(value))
		}
	}
	return text.String()
}
