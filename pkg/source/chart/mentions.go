package chart

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"

	helmchart "helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
)

var (
	templateComment = regexp.MustCompile(`(?s)\{\{-?\s*/\*.*?\*/\s*-?\}\}`)
	silentAction    = regexp.MustCompile(`\{\{-?\s*(if |else|end|range |with |\$\w+ *:?=|fail )[^}]*\}\}|\{\{[^}]*\| *fail *-?\}\}`)
	computedCall    = regexp.MustCompile(`include\s+(\$|\.|\(\s*(printf|print\s+[^$\s]|cat))`)
	definition      = regexp.MustCompile(`\{\{-?\s*define\s+("[^"]*")`)
)

// mayHideHooks tells whether a rendering for an upgrade may have hooks that an install lacks: whether the
// same chart or subchart knows of such hooks, and asks which of the two it is rendered for.
func mayHideHooks(charts []*helmchart.Chart, given chartutil.Values) bool {
	hooking := mentioning(charts, given, "pre-upgrade", "post-upgrade")
	return len(hooking) > 0 && slices.ContainsFunc(mentioning(charts, given, "IsUpgrade", "IsInstall"), func(c *helmchart.Chart) bool {
		return slices.Contains(hooking, c)
	})
}

// mentioning lists the charts whose objects may depend on one of some words, through a template, a file
// or any value. A named template counts only where it may be called, since libraries bring many that are not.
func mentioning(charts []*helmchart.Chart, given chartutil.Values, words ...string) (found []*helmchart.Chart) {
	asked := len(words)
	for next := 0; next < len(words); next++ {
		word := []byte(words[next])
		has := func(text []byte) bool { return bytes.Contains(text, word) }
		if anyText(map[string]any(given), has) {
			return charts
		}
		for _, c := range charts {
			if anyText(c.Values, has) {
				return charts
			}
			for _, f := range slices.Concat(c.Templates, c.Files) {
				switch {
				case !has(f.Data) || path.Ext(f.Name) == ".md" || path.Base(f.Name) == "NOTES.txt":
				case strings.HasPrefix(path.Base(f.Name), "_"):
					words = append(words, slices.DeleteFunc(definitionsWith(f.Data, word), func(name string) bool { return slices.Contains(words, name) })...)
				default:
					found = append(found, c)
				}
			}
		}
	}
	for _, c := range charts {
		// A name that is computed may be that of any of those.
		if len(words) > asked && c.Metadata.Type != "library" && slices.ContainsFunc(c.Templates, func(f *helmchart.File) bool { return computedCall.Match(f.Data) }) {
			found = append(found, c)
		}
	}
	return found
}

// onlyChecks tells whether a named template is there to fail: it has no text of its own, and no value
// to print.
func onlyChecks(body []byte) bool {
	_, body, _ = bytes.Cut(body, []byte("}}"))
	return len(bytes.TrimSpace(silentAction.ReplaceAll(body, nil))) == 0
}

// definitionsWith gives the quoted names of the named templates in a file that have a word.
func definitionsWith(file, word []byte) (names []string) {
	file = templateComment.ReplaceAll(file, nil)
	end := len(file)
	for _, at := range slices.Backward(definition.FindAllSubmatchIndex(file, -1)) {
		if body := file[at[1]:end]; bytes.Contains(body, word) && !onlyChecks(body) {
			names = append(names, string(file[at[2]:at[3]]))
		}
		end = at[0]
	}
	return names
}

func anyText(value any, has func([]byte) bool) bool {
	switch v := value.(type) {
	case string:
		return has([]byte(v))
	case []any:
		return slices.ContainsFunc(v, func(item any) bool { return anyText(item, has) })
	case map[string]any:
		for _, item := range v {
			if anyText(item, has) {
				return true
			}
		}
	}
	return false
}
