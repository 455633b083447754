package output

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"

	"dekube/pkg/redact"
)

// Diff writes the plan as a unified diff. It names private files without showing them, and masks
// the secrets in all others.
func (p *Plan) Diff(w io.Writer, secrets *redact.Index) error {
	for i, c := range slices.Concat(p.writes, p.ignores, p.removals) {
		from, to := "a/"+c.name, "b/"+c.name
		if c.old == nil {
			from = "/dev/null"
		}
		if i >= len(p.writes)+len(p.ignores) {
			to = "/dev/null"
		}
		header := fmt.Sprintf("--- %s\n+++ %s\n", from, to)
		var text string
		switch {
		case c.file.Mode.IsDir():
			text = header + "(an empty folder)\n"
		case p.content.private(c.name), p.folder.wasPrivate(c.name):
			text = header + redact.Masked + " (values from Secrets are not shown)\n"
		case bytes.Equal(c.old, c.file.Data):
			text = header + fmt.Sprintf("(mode %04o)\n", c.file.Mode.Perm())
		case !utf8.Valid(c.old) || !utf8.Valid(c.file.Data):
			text = header + "(binary)\n"
		default:
			text = udiff.Unified(from, to, secrets.Mask(string(c.old)), secrets.Mask(string(c.file.Data)))
		}
		if _, err := io.WriteString(w, text); err != nil {
			return err
		}
	}
	return nil
}
