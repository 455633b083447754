package listed

import (
	"encoding/json"
	"fmt"
	"strings"

	"helm.sh/helm/v3/pkg/strvals"

	"dekube/pkg/lock"
)

// split cuts the argument of a flag into its assignments, where Helm would. Helm itself reads the
// argument as it was typed, and reports any fault in it.
func split(flag, argument string) (all []lock.Assignment) {
	if flag == "set-literal" {
		key, value, _ := strings.Cut(argument, "=")
		return []lock.Assignment{{Flag: flag, Key: key, Value: value}}
	}
	for argument != "" {
		end := unescaped(argument, '=')
		if end == len(argument) {
			break
		}
		key, rest := argument[:end], argument[end+1:]
		switch end = unescaped(rest, ','); {
		case flag == "set-json" && end > 0:
			decoder := json.NewDecoder(strings.NewReader(rest))
			if decoder.Decode(new(json.RawMessage)) == nil {
				end = int(decoder.InputOffset())
			}
		case end == 0 && rest != "" && strings.Contains(key, "["):
			// Helm drops an empty value in a list unless a comma follows, so the comma stays.
			end = 1
		case strings.HasPrefix(rest, "{"):
			end = min(unescaped(rest, '}')+1, len(rest))
		}
		all = append(all, lock.Assignment{Flag: flag, Key: key, Value: rest[:end]})
		argument = strings.TrimPrefix(strings.TrimLeft(rest[end:], " "), ",")
	}
	return all
}

// unescaped finds the first mark that has no backslash before it, or else the end.
func unescaped(text string, mark byte) int {
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case mark:
			return i
		}
	}
	return len(text)
}

// leaves lists the single values of an assignment, as the chart gets them.
func leaves(one lock.Assignment) (texts []string) {
	var value any = one.Value
	switch one.Flag {
	case "set-json":
		decoder := json.NewDecoder(strings.NewReader(one.Value))
		decoder.UseNumber()
		_ = decoder.Decode(&value) // Helm has read it.
	case "set", "set-string":
		value, _ = strvals.ParseString("key=" + one.Value)
	}
	var visit func(any)
	visit = func(value any) {
		switch v := value.(type) {
		case nil:
		case []any:
			for _, item := range v {
				visit(item)
			}
		case map[string]any:
			for _, item := range v {
				visit(item)
			}
		default:
			texts = append(texts, fmt.Sprint(v))
		}
	}
	visit(value)
	return texts
}
