package chart

import (
	"encoding/base64"
	"errors"
	"fmt"
	"log"
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"dekube/pkg/manifest"
	"dekube/pkg/redact"
	"dekube/pkg/report"
)

var (
	// schemaValue matches the value in a schema's complaint.
	schemaValue = regexp.MustCompile(`(?m)^(\s*- at '[^']*': )'.*' (does not match pattern|is not valid [\w-]+)(: .*)?`)
	// tplText matches the text given to tpl, which may be a whole configuration file.
	tplText = regexp.MustCompile(`(cannot parse template|tpl function execution)( for)? "(\\.|[^"\\])*"`)
	// loggedValue matches the value in Helm's warnings about merging.
	loggedValue = regexp.MustCompile(`(?s) \(.*\)$`)
	// sensitiveKey matches the keys of values that a message must not repeat.
	sensitiveKey = regexp.MustCompile(`(?i)pass|pwd|secret|token|key|credential|auth|cert|salt|ur[il]|dsn|connection|env`)
)

func valuesError(err error) error {
	text := schemaValue.ReplaceAllString(strings.TrimSpace(err.Error()), "${1}the value $2")
	return fmt.Errorf("%s\nCorrect these values: the chart's values.yaml and values.schema.json say what it takes", text)
}

func templateError(err error) error {
	return fmt.Errorf("%s\nThe chart cannot be rendered: set or correct the value that this template needs (-f, --set), or correct the template",
		tplText.ReplaceAllString(strings.TrimSpace(err.Error()), "$1"))
}

// withoutSecrets masks what a chart's own message may repeat. No Secret was rendered to tell which
// values are secret, so their keys have to.
func withoutSecrets(err error, given map[string]any, existing []*manifest.Object) error {
	var secrets redact.Index
	add := func(value string) {
		secrets.Add(value)
		secrets.Add(base64.StdEncoding.EncodeToString([]byte(value)))
	}
	eachSensitive(given, false, add)
	for _, o := range existing {
		if secret, ok := o.Value.(*corev1.Secret); ok {
			for _, value := range secret.Data {
				add(string(value))
			}
		}
	}
	if !secrets.Contains(err.Error()) {
		return err
	}
	return errors.New(secrets.Mask(err.Error()))
}

func eachSensitive(value any, sensitive bool, visit func(string)) {
	switch v := value.(type) {
	case map[string]any:
		for key, child := range v {
			eachSensitive(child, sensitive || sensitiveKey.MatchString(key), visit)
		}
	case []any:
		for _, child := range v {
			eachSensitive(child, sensitive, visit)
		}
	default:
		if sensitive {
			visit(fmt.Sprint(v))
		}
	}
}

var helmWarning = report.Code{
	ID: "helm-warning", Severity: report.Note,
	Title:  "Helm has a remark about the chart or its values",
	Remedy: "Compare your values with the chart's values.yaml.",
}

// reportHelmLog turns what the SDK writes to the standard logger into diagnostics, until restore.
func reportHelmLog(to *report.Report) (restore func()) {
	writer, flags := log.Writer(), log.Flags()
	log.SetOutput(helmLog{to})
	log.SetFlags(0)
	return func() {
		log.SetOutput(writer)
		log.SetFlags(flags)
	}
}

type helmLog struct{ report *report.Report }

func (h helmLog) Write(line []byte) (int, error) {
	h.report.Add(helmWarning, report.Subject{}, "", "%s", loggedValue.ReplaceAllString(strings.TrimSpace(string(line)), ""))
	return len(line), nil
}

// Sensitive tells whether the key of a value suggests a secret.
func Sensitive(key string) bool { return sensitiveKey.MatchString(key) }
