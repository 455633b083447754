package lifecycle

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"dekube/pkg/config"
	"dekube/pkg/inventory"
)

// Notes gives the releases' NOTES.txt, with the values of Secrets masked.
func (p *Project) Notes() string {
	noted := slices.DeleteFunc(slices.Clone(p.Releases), func(r *inventory.Release) bool { return strings.TrimSpace(r.Rendered.Notes) == "" })
	var parts []string
	for _, r := range noted {
		notes := r.Rendered.Notes
		if last := p.record.Releases[r.Name]; last != nil && last.Digest == r.Digest && last.Last.Notes != "" {
			notes = last.Last.Notes
		}
		if notes = strings.Trim(notes, "\n") + "\n"; len(noted) > 1 {
			notes = "NOTES of release " + r.Name + ":\n" + notes
		}
		parts = append(parts, notes)
	}
	return p.Mask(strings.Join(parts, "\n"))
}

// secretName has the namespace in it only where two Secrets have one name.
func (p *Project) secretName(secret inventory.Secret) string {
	if slices.ContainsFunc(p.Secrets, func(other inventory.Secret) bool {
		return other.Name == secret.Name && other.Namespace != secret.Namespace
	}) {
		return secret.Namespace + "/" + secret.Name
	}
	return secret.Name
}

// SecretNames lists the names that Secret takes.
func (p *Project) SecretNames() (names []string) {
	for _, secret := range p.Secrets {
		names = append(names, p.secretName(secret))
	}
	return names
}

// Secret finds one by [NAMESPACE/]NAME.
func (p *Project) Secret(name string) (inventory.Secret, error) {
	var found []inventory.Secret
	for _, secret := range p.Secrets {
		if name == secret.Name || name == secret.Namespace+"/"+secret.Name {
			found = append(found, secret)
		}
	}
	switch {
	case len(found) == 1:
		return found[0], nil
	case len(found) > 1:
		return inventory.Secret{}, fmt.Errorf("several namespaces have a Secret %s: name one, as in %s", name, p.secretName(found[0]))
	case p.Wiped:
		return inventory.Secret{}, fmt.Errorf("the Secrets were deleted with the data: `%s` makes them anew", p.command("up"))
	case len(p.Secrets) == 0:
		return inventory.Secret{}, fmt.Errorf("there is no Secret %q: the project has none", name)
	}
	return inventory.Secret{}, fmt.Errorf("there is no Secret %q: the nearest is %q", name, config.Nearest(name, p.SecretNames()))
}

// SecretValue gives the value of one key.
func (p *Project) SecretValue(name, key string) ([]byte, error) {
	secret, err := p.Secret(name)
	value, found := secret.Data[key]
	if err == nil && !found {
		err = fmt.Errorf("the Secret %s has no key %q: choose from %s", name, key, strings.Join(slices.Sorted(maps.Keys(secret.Data)), ", "))
	}
	return value, err
}

// ListSecrets writes a line for each key, and no value.
func (p *Project) ListSecrets(w io.Writer, secrets []inventory.Secret) error {
	table := tabwriter.NewWriter(w, 0, 0, 3, ' ', 0)
	_, _ = fmt.Fprintln(table, "SECRET\tKEY\tBYTES\tGENERATED") // Flush reports a failure.
	for _, secret := range secrets {
		for _, key := range slices.Sorted(maps.Keys(secret.Data)) {
			generated := "no"
			if slices.Contains(secret.Generated, key) {
				generated = "yes"
			}
			_, _ = fmt.Fprintf(table, "%s\t%s\t%d\t%s\n", p.secretName(secret), key, len(secret.Data[key]), generated)
		}
	}
	return table.Flush()
}
