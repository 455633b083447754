package redact

import (
	"encoding/base64"
	"encoding/json"
	"html"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"
	"text/template"

	"pgregory.net/rapid"

	"dekube/internal/property"
)

func toJSON(text string) string {
	quoted, _ := json.Marshal(text)
	return string(quoted)
}

func toBase64(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

func TestValueIsFoundInEveryForm(t *testing.T) {
	codes := []func(string) string{
		url.PathEscape, toJSON, strconv.QuoteToASCII, html.EscapeString, template.JSEscapeString, toBase64,
		func(text string) string { return base64.RawURLEncoding.EncodeToString([]byte(text)) },
	}
	property.Check(t, func(t *rapid.T) {
		value := rapid.StringMatching(`[a-z][a-z@/&<"'\\%+ é😀]{4,12}[0-9]`).Draw(t, "value")
		around := rapid.StringMatching(`[A-Z:/]{0,4}`)
		text := value
		for _, i := range rapid.SliceOfN(rapid.IntRange(0, len(codes)-1), 0, deepest).Draw(t, "codes") {
			text = codes[i](around.Draw(t, "before") + text + around.Draw(t, "after"))
		}
		text = "first line\nsee " + text + " now"
		var index, other Index
		index.Add(value)
		other.Add(value + "!")
		masked := index.Mask(text)
		if !index.Contains(text) || other.Contains(text) || index.Contains(masked) || !slices.Equal(index.Find(text), []string{value}) ||
			!strings.HasPrefix(masked, "first line\nsee ") || !strings.HasSuffix(masked, " now") {
			t.Fatalf("%q is masked as %q", text, masked)
		}
	})
}

func TestReplacementTakesTheValuesForm(t *testing.T) {
	var index Index
	index.Add("p@ss w'rd&")
	index.Add("line one\nline two\n")
	for text, want := range map[string]string{
		"db://app:p%40ss+w%27rd%26@db":                   "db://app:n%40w@db",
		`{"a":"p@ss w'rd\u0026"}`:                        `{"a":"n@w"}`,
		"a: 'p@ss w''rd&'":                               "a: 'n@w'",
		"Basic " + toBase64("admin:p@ss w'rd&"):          "Basic " + toBase64("admin:n@w"),
		toBase64("p@ss w'rd& and p@ss w'rd&"):            toBase64("n@w and n@w"),
		"key: |\n    line one\n    line two\nnext: line": "key: |\n    n@w\nnext: line",
	} {
		if got := index.Replace(text, func(string) (string, bool) { return "n@w", true }); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestPasswords(t *testing.T) {
	for text, want := range map[string][]string{
		"postgres://app:hunter2@db:5432/app":        {"hunter2"},
		"redis://:p%40ss@cache":                     {"p%40ss", "p@ss"},
		"amqp://u:p@ss/w@mq,amqp://v:other@mq2":     {"other", "p@ss/w"},
		"app:hunter2@tcp(db:3306)/app":              {"hunter2"},
		"jdbc:postgresql://db/app?password=abc&x=y": {"abc"},
		"a: b\ndb_password: \"two words\"\n":        {"two words"},
		`{"auths":{"r":{"password":"hunter2"}}}`:    {"hunter2"},
		"password: ${DB_PASSWORD}":                  nil,
		"password_file: /run/secrets/db":            nil,
		"http://db:5432/app and me@example.com":     nil,
	} {
		if got := Passwords(text); !slices.Equal(got, want) {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestShortTextIsSecretOnlyAlone(t *testing.T) {
	var index Index
	if index.AddText("x7"); !index.Contains("x7") || index.Contains("linux7") {
		t.Error("it is found in the wrong places")
	}
}
