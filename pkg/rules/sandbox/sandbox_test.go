package sandbox

import (
	"errors"
	"runtime"
	"strings"
	"testing"
)

func run(t *testing.T, texts ...string) (*Group, error) {
	t.Helper()
	g := &Group{}
	for _, text := range texts {
		if _, err := g.Add(text); err != nil {
			t.Fatal(err)
		}
	}
	return g, runAll(g)
}

func runAll(g *Group) error {
	return g.Run(func(execute Execute) error {
		for i := range g.templates {
			if _, err := execute(i, map[string]string{"a": "b", "c": "d"}); err != nil {
				return err
			}
		}
		return nil
	})
}

func TestRunawayTemplatesStop(t *testing.T) {
	const big = `{{$x := printf "%900000d" 1}}`
	for name, text := range map[string]string{
		"silent loop":    `{{range 9999999999}}{{range 9999999999}}{{end}}{{end}}`,
		"loop in else":   `{{if false}}{{else}}{{with 1}}{{range 9999999999}}{{continue}}{{end}}{{end}}{{end}}`,
		"loop in define": `{{define "a"}}{{range 9999999999}}{{end}}{{end}}{{template "a"}}`,
		"loud loop":      `{{range 9999999999}}` + strings.Repeat("x", 5000) + `{{end}}`,
		"doubling":       `{{$x := "x"}}{{range 60}}{{$x = print $x $x}}{{end}}`,
		"squaring":       big + `{{$x = replace $x "" $x}}`,
		"escaping":       `{{$x := "\\"}}{{range 60}}{{$x = js $x}}{{end}}`,
		"padding":        `{{$x := printf "` + strings.Repeat("%999999[1]d", 800) + `" 1}}`,
		"star padding":   `{{$x := printf "` + strings.Repeat("%[1]*[1]d", 800) + `" 999999}}`,
		"one pipeline":   big + `{{$y := and` + strings.Repeat(" (upper $x)", 800) + `}}`,
		"slow search":    big + `{{regexFind "(?: ? ?){500}z" $x}}`,
	} {
		var before, after runtime.MemStats
		goroutines := runtime.NumGoroutine()
		runtime.ReadMemStats(&before)
		_, err := run(t, text)
		runtime.ReadMemStats(&after)
		if !errors.Is(err, ErrTime) && !errors.Is(err, ErrOutput) {
			t.Errorf("%s: got %v", name, err)
		}
		if grown := int64(after.Sys) - int64(before.Sys); grown > 64<<20 || runtime.NumGoroutine() > goroutines {
			t.Errorf("%s: took %d bytes, and left %d goroutines", name, grown, runtime.NumGoroutine()-goroutines)
		}
	}
}

func TestRefusals(t *testing.T) {
	for want, texts := range map[string][]string{
		`"a" calls itself`:     {`{{define "a"}}{{template "a"}}{{end}}{{template "a"}}`},
		`"b" calls itself`:     {`{{define "b"}}{{template "c"}}{{end}}{{template "b"}}`, `{{define "c"}}{{template "b"}}{{end}}`},
		"pattern is too large": {`{{regexFind "(?:abcdefgh){1000}" ""}}`},
		"pattern is malformed": {`{{regexFind "(" ""}}`},
		ErrOutput.Error():      {`{{printf "%600000d" 1}}`, `{{printf "%600000d" 1}}`},
	} {
		if _, err := run(t, texts...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", texts, err, want)
		}
	}
}

func TestEndlessTemplateIsRested(t *testing.T) {
	g, _ := run(t, `{{range 9999999999}}{{end}}`)
	for range 100 {
		if err := runAll(g); !errors.Is(err, ErrTime) {
			t.Fatal(err)
		}
	}
	if g.overruns != maxOverruns {
		t.Errorf("it ran %d times", g.overruns)
	}
}
