package passwords_test

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"maps"
	"net/url"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"text/template"

	"github.com/Masterminds/sprig/v3"
	"pgregory.net/rapid"

	"dekube/internal/property"
	"dekube/pkg/builtin"
	"dekube/pkg/config"
	"dekube/pkg/convert"
	"dekube/pkg/passwords"
	"dekube/pkg/source/listed"
)

// calls gives, for each template function that can take the marker $m and give a text, such a call.
func calls(marker string) (all []string) {
	// Helm has no functions for the environment. The others are slow by design, or ask the network.
	skipped := []string{"env", "expandenv", "getHostByName", "derivePassword", "bcrypt", "htpasswd", "genPrivateKey"}
	functions := sprig.TxtFuncMap()
	for _, name := range slices.Sorted(maps.Keys(functions)) {
		signature := reflect.TypeOf(functions[name])
		if slices.Contains(skipped, name) {
			continue
		}
		for place := range signature.NumIn() {
			call := name
			for i := range signature.NumIn() {
				switch {
				case i == place:
					call += " $m"
				case signature.In(i).Kind() == reflect.Int:
					call += " 9"
				default:
					call += ` "x"`
				}
			}
			// The result must depend on the marker, and be long enough to be searched for.
			results := map[string]bool{}
			for _, m := range []string{marker, "Another-Text"} {
				var out strings.Builder
				parsed, err := template.New("").Funcs(functions).Parse(fmt.Sprintf("{{ $m := %q }}{{ %s }}", m, call))
				if err == nil && parsed.Execute(&out, nil) == nil && out.Len() >= 6 && signature.Out(0).Kind() == reflect.String {
					results[out.String()] = true
				}
			}
			if len(results) == 2 {
				all = append(all, call)
			}
		}
	}
	return append(all, "urlquery $m", "js $m", "html $m", `printf "%x" $m`, `printf "%q" $m`, `printf "%.8s" $m`, `toYaml (dict "a" $m)`,
		`toToml (dict "a" $m)`, `printf "user:%s" $m | b64enc`, `dict "a" (urlquery $m) | toJson | b64enc`, `upper $m | b32enc | lower`,
		`regexSplit "^." $m -1 | last`, `printf "a: b\nc: %s" $m | sha256sum`)
}

// carriers is a pod that has some texts in each place that a chart can put one.
func carriers(texts []string) string {
	var objects, variables, volumes, mounts string
	for i, text := range texts {
		objects += fmt.Sprintf("---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: c%d}\ndata:\n  file: %s\n", i, text)
		variables += fmt.Sprintf("    - name: V%d\n      value: %s\n", i, text)
		volumes += fmt.Sprintf("{name: c%d, configMap: {name: c%[1]d}}, ", i)
		mounts += fmt.Sprintf("{name: c%d, mountPath: /c%[1]d}, ", i)
	}
	return objects + fmt.Sprintf(`---
apiVersion: v1
kind: Pod
metadata:
  name: web
  annotations: {a: %[1]s}
  labels: {a: %[1]s}
spec:
  volumes: [%[2]s{name: down, downwardAPI: {items: [{path: a, fieldRef: {fieldPath: metadata.annotations}}]}}]
  initContainers: [{name: init, image: web, command: [%[1]s]}]
  containers:
  - name: main
    image: web
    args: [%[1]s]
    readinessProbe: {httpGet: {port: 80, httpHeaders: [{name: A, value: %[1]s}]}}
    lifecycle: {postStart: {exec: {command: [%[1]s]}}}
    volumeMounts: [%[3]s{name: down, mountPath: /down}]
    env:
%[4]s---
apiVersion: apps/v1
kind: Deployment
metadata: {name: many}
spec:
  replicas: 2
  selector: {matchLabels: {app: many}}
  template:
    metadata: {labels: {app: many}}
    spec:
      containers:
      - {name: main, image: web, readinessProbe: {httpGet: {port: 8080, path: %[1]s, httpHeaders: [{name: A, value: %[1]s}]}}}
---
{apiVersion: v1, kind: Service, metadata: {name: many}, spec: {selector: {app: many}, ports: [{port: 80, targetPort: 8080}]}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: labelled}
spec:
  selector: {matchLabels: {app: labelled}}
  template:
    metadata: {labels: {app: labelled, checksum: %[1]s}}
    spec: {initContainers: [{name: init, image: web}], containers: [{name: main, image: web}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: many, annotations: {nginx.ingress.kubernetes.io/upstream-vhost: %[1]s}}
spec: {rules: [{host: many.localhost, http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: many, port: {number: 80}}}}]}}]}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: nightly}
spec: {schedule: "@daily", jobTemplate: {spec: {template: {spec: {containers: [{name: main, image: web, args: [%[1]s]}]}}}}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: hook, annotations: {helm.sh/hook: "post-install,post-upgrade"}}
spec: {template: {spec: {restartPolicy: Never, containers: [{name: main, image: web, args: [%[1]s]}]}}}
`, texts[0], volumes, mounts, variables)
}

func secretOf(key, value string) string {
	return "\n---\napiVersion: v1\nkind: Secret\nmetadata: {name: s}\nstringData:\n  " + key + ": " + value + "\n"
}

// shown gives all that a dry run and a run show: the files for git, the diff and the messages.
func (p *project) shown(input func() listed.Source) map[string]string {
	var diff bytes.Buffer
	p.Conversion.Diff = &diff
	p.must(passwords.Stop, input())
	p.Conversion.Diff = nil
	p.must(passwords.Stop, input())
	all := p.public()
	all["the messages"] = fmt.Sprint(p.Summary.Diagnostics, p.Summary.Notes)
	all["the diff"] = diff.String()
	return all
}

// Two runs that differ only in a password show the same, so what they show has no form of it.
func wantSame(t interface{ Errorf(string, ...any) }, a, b map[string]string) {
	for name := range maps.Keys(a) {
		if name != "the diff" && a[name] != b[name] || len(a) != len(b) {
			t.Errorf("%s differs:\n%s\nand:\n%s", name, a[name], b[name])
			return
		}
	}
	if a["the diff"] != b["the diff"] {
		t.Errorf("the diff differs:\n%s\nand:\n%s", a["the diff"], b["the diff"])
	}
}

var markers = rapid.StringMatching(`[A-Z]{2}[a-z]{5}[@/&+<]{2}[A-Z][a-z]{5}[0-9]{3}`)

func TestNoTemplateFunctionLeaks(t *testing.T) {
	var texts []string
	for _, call := range calls("QWmarke@/Rtextz123") {
		texts = append(texts, "{{ "+call+" | quote }}")
	}
	if len(texts) < 60 {
		t.Fatalf("only %d calls", len(texts))
	}
	for name, start := range map[string]string{
		"in a Secret":     `{{ $m := .Values.x }}` + secretOf("key", "{{ quote $m }}"),
		"in a URL":        `{{ $m := .Values.x }}` + secretOf("url", "db://app:{{ urlquery $m }}@db"),
		"in no Secret":    `{{ $m := .Values.password }}`,
		"generated":       `{{ $m := printf "Aa%s" (randAlpha 16) | trimPrefix "Aa" }}`,
		"generated bytes": `{{ $m := uuidv4 }}`,
	} {
		t.Run(name, func(t *testing.T) {
			var shown [2]map[string]string
			for i := range shown {
				p, key := newProject(t), "x"
				if strings.Contains(start, "password") {
					key = "password"
				}
				p.put("src/mine.yaml", fmt.Sprintf("%s: %q", key, markers.Example(i)))
				shown[i] = p.shown(func() listed.Source {
					from := p.chart(start+"\n"+carriers(texts), "app")
					from.Given[0].Values = []string{p.path("src/mine.yaml")}
					return from
				})
			}
			wantSame(t, shown[0], shown[1])
		})
	}
}

func TestNoSourceLeaks(t *testing.T) {
	codes := []func(string) string{
		func(text string) string { return text }, url.QueryEscape, url.PathEscape, template.HTMLEscapeString, template.JSEscapeString,
		func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) },
	}
	// This helmfile prints the file that the test has written, where helmfile would run Helm.
	tools := t.TempDir()
	if err := os.WriteFile(tools+"/helmfile", []byte("#!/bin/sh\nmkdir -p \"$3/in-shop/app\" && cp all.yaml \"$3/in-shop/app\"\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", tools+string(os.PathListSeparator)+os.Getenv("PATH"))
	sources := map[string]func(p *project, text string) listed.Source{
		"pipe":  (*project).pipe,
		"chart": func(p *project, text string) listed.Source { return p.chart(text, "app") },
	}
	for name, entry := range map[string]func(folder string) config.Source{
		"files":     func(folder string) config.Source { return config.Source{Manifests: []string{folder + "/all.yaml"}} },
		"kustomize": func(folder string) config.Source { return config.Source{Kustomize: folder} },
		"helmfile":  func(folder string) config.Source { return config.Source{Helmfile: folder} },
	} {
		sources[name] = func(p *project, text string) listed.Source {
			p.put("src/all.yaml", text)
			p.put("src/kustomization.yaml", "resources: [all.yaml]")
			from := entry(p.path("src"))
			from.Namespace = "shop"
			return listed.Source{Given: []config.Source{from}}
		}
	}
	property.Check(t, func(r *rapid.T) {
		source := rapid.SampledFrom(slices.Sorted(maps.Keys(sources))).Draw(r, "source")
		holder := rapid.SampledFrom([]string{"key", "url", "not/valid"}).Draw(r, "key")
		if source != "pipe" && source != "files" && holder == "not/valid" {
			holder = "key" // The other sources fail as a whole.
		}
		chain := rapid.SliceOfN(rapid.IntRange(0, len(codes)-1), 1, 2).Draw(r, "codes")
		before := rapid.StringMatching(`[a-z]{0,3}:`).Draw(r, "before")
		target := rapid.SampledFrom([]func() *convert.Pipeline{builtin.Compose, builtin.Swarm}).Draw(r, "target")
		var shown [2]map[string]string
		for i := range shown {
			marker := markers.Draw(r, "marker")
			text := marker
			for _, code := range chain {
				text = codes[code](before + text)
			}
			if holder == "url" {
				marker = "db://app:" + url.QueryEscape(marker) + "@db"
			}
			p := newProject(t)
			p.Pipeline = target
			shown[i] = p.shown(func() listed.Source {
				return sources[source](p, carriers([]string{fmt.Sprintf("%q", text)})+secretOf(holder, fmt.Sprintf("%q", marker)))
			})
			for name, text := range shown[i] {
				shown[i][name] = strings.ReplaceAll(text, p.Dir, "")
			}
		}
		wantSame(r, shown[0], shown[1])
	})
}

func TestChartsErrorRepeatsNoPassword(t *testing.T) {
	p := newProject(t)
	for _, template := range []string{`{{ fail (printf "<%s>" (upper .Values.password)) }}`, `{{ fail (printf "<%s>" (randAlpha 12)) }}`} {
		if err := p.run(passwords.Stop, p.chart(template, "app", "password=marker-text")); err == nil || !strings.Contains(err.Error(), "<***>") {
			t.Errorf("got %v", err)
		}
	}
}

func TestCloneHasTheSameFilesForGit(t *testing.T) {
	template := `{{ $ca := genCA "ca" 9 }}{{ $suffix := randAlphaNum 5 | lower }}{{ $pin := randNumeric 4 }}` + secretOf("pin", "{{ quote $pin }}") +
		carriers([]string{
			`{{ uuidv4 | quote }}`, `{{ now | quote }}`, `{{ now | unixEpoch | quote }}`, `{{ quote $ca.Cert }}`, `{{ printf "a:\n%s" (indent 2 $ca.Key) | quote }}`,
			`{{ htpasswd "a" "b" | quote }}`, `{{ randInt 100 999 | quote }}`, `{{ quote $pin }}`, `"pin={{ $pin }}"`, `{{ randAlpha 20 | trunc 3 | quote }}`,
		}) + `---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: a-{{ $suffix }}-{{ uuidv4 | trunc 8 }}-{{ now | date "150405.000000" | replace "." "" }}
spec:
  schedule: {{ randInt 0 60 }} * * * *
  jobTemplate: {spec: {template: {metadata: {annotations: {roll: {{ randAlpha 5 | quote }}}}, spec: {containers: [{name: c, image: i, args: [a-{{ $suffix }}]}]}}}}
`
	first, clone, files := cloned(t, template)
	if lock := files["dekube.lock"]; strings.Contains(lock, "randNumeric") || strings.Contains(lock, "randInt(100") || first.variable("web", "V0") == clone.variable("web", "V0") {
		t.Errorf("the clone shares private values:\n%s", lock)
	}
}

// cloned converts a chart twice, and once more in a clone. All must give the same files for git.
func cloned(t *testing.T, template string) (first, clone *project, files map[string]string) {
	first = newProject(t)
	first.must(passwords.Stop, first.chart(template, "app"))
	files = first.public()
	first.must(passwords.Stop, listed.Source{})
	wantSame(t, files, first.public())
	clone = newProject(t)
	clone.chart(template, "app")
	for name, text := range files {
		clone.put(name, text)
	}
	clone.must(passwords.Stop, listed.Source{})
	wantSame(t, files, clone.public())
	return first, clone, files
}

func TestAPasswordOfManyCallsBesideARandomAnnotation(t *testing.T) {
	_, _, files := cloned(t, `{{ $p := "" }}{{ range until 32 }}{{ $p = print $p (mod (randNumeric 4 | atoi) 16 | printf "%x") }}{{ end }}`+secretOf("hex", "{{ quote $p }}")+`---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web} }
  template:
    metadata: {labels: {app: web}, annotations: {checksum: {{ sha256sum $p | quote }}, roll: {{ randAlpha 5 | quote }} } }
    spec:
      initContainers: [{name: a, image: i, command: [x]}]
      containers: [{name: c, image: i, env: [{name: ROLL, valueFrom: {fieldRef: {fieldPath: "metadata.annotations['roll']"} } }]}]
`)
	if strings.Contains(files["dekube.lock"], "randNumeric") {
		t.Errorf("the clone shares a password:\n%s", files["dekube.lock"])
	}
}
