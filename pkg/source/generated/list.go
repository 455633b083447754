package generated

import (
	"strings"

	"dekube/pkg/state"
)

// Passwords holds the values of one line that charts and operators have made up for a project.
func Passwords(saved *state.State) (map[string]bool, error) {
	var texts []string
	for _, entry := range saved.Names(releasePrefix) {
		values, err := readValues(saved, entry)
		if err != nil {
			return nil, err
		}
		for _, text := range values.Made {
			texts = append(texts, text)
		}
		for _, r := range values.Records {
			texts = append(texts, r.texts()...)
		}
	}
	var compared map[string][]byte
	if _, err := saved.Get(comparedEntry, &compared); err != nil {
		return nil, err
	}
	for _, text := range compared {
		texts = append(texts, string(text))
	}
	for _, entry := range saved.Names("operator/") {
		var text string
		if found, _ := saved.Get(entry, &text); found { // A certificate's entry is no text.
			texts = append(texts, text)
		}
	}
	passwords := map[string]bool{}
	for _, text := range texts {
		if text != "" && !strings.Contains(text, "\n") {
			passwords[text] = true
		}
	}
	return passwords, nil
}
