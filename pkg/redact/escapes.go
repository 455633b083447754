package redact

import (
	"encoding/hex"
	"encoding/json"
	"html"
	"net/url"
	"strconv"
	"strings"
)

// escape is a way to write single characters.
type escape struct {
	// starts has the characters that a sequence may begin with.
	starts string
	// read gives what the sequence at the start of a text stands for, and its length, or 0 if there is none.
	read   func(text string) (string, int)
	encode func(text string) string
}

const whiteSpace = " \t\r\n"

var (
	escapes = []escape{
		{"%", readPercent, func(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }},
		{`\`, readBackslash, writeBackslashes},
		{"&", readEntity, html.EscapeString},
	}
	// spaces reads any white space as one space, which undoes indenting and folding.
	spaces = escape{whiteSpace, func(text string) (string, int) {
		return " ", len(text) - len(strings.TrimLeft(text, whiteSpace))
	}, func(text string) string { return text }}
)

// decode undoes the escape. If offsets is set, it gets the place in the text of each byte of the
// result, and of its end.
func (e escape) decode(text string, offsets *[]int) string {
	var out strings.Builder
	out.Grow(len(text))
	for i := 0; i < len(text); {
		piece, n := "", 0
		if strings.IndexByte(e.starts, text[i]) >= 0 {
			piece, n = e.read(text[i:])
		}
		if n == 0 {
			piece, n = text[i:i+1], 1
		}
		out.WriteString(piece)
		for offsets != nil && len(*offsets) < out.Len() {
			*offsets = append(*offsets, i)
		}
		i += n
	}
	if offsets != nil {
		*offsets = append(*offsets, len(text))
	}
	return out.String()
}

func readPercent(text string) (string, int) {
	if decoded, err := hex.DecodeString(text[1:min(len(text), 3)]); err == nil && len(decoded) == 1 {
		return string(decoded), 3
	}
	return "", 0
}

// readBackslash reads the escapes of JSON, YAML and Go, and a shell's or a pattern's before punctuation.
func readBackslash(text string) (string, int) {
	const surrogatePair = len(`\ud83d\ude00`)
	if len(text) >= surrogatePair && strings.EqualFold(text[:3], `\ud`) && text[6] == '\\' {
		var decoded string
		if json.Unmarshal([]byte(`"`+text[:surrogatePair]+`"`), &decoded) == nil {
			return decoded, surrogatePair
		}
	}
	switch r, multibyte, rest, err := strconv.UnquoteChar(text, '"'); {
	case err == nil && multibyte:
		return string(r), len(text) - len(rest)
	case err == nil:
		return string([]byte{byte(r)}), len(text) - len(rest)
	case len(text) > 1:
		return text[1:2], 2
	}
	return "", 0
}

func writeBackslashes(text string) string {
	quoted, _ := json.Marshal(text) // A string always has a JSON form.
	return string(quoted[1 : len(quoted)-1])
}

func readEntity(text string) (string, int) {
	const longest = len("&#x10ffff;")
	entity := text[:strings.IndexByte(text[:min(len(text), longest)], ';')+1]
	if decoded := html.UnescapeString(entity); decoded != entity {
		return decoded, len(entity)
	}
	return "", 0
}
