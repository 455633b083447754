package cluster

import (
	"dekube/pkg/manifest"
	"dekube/pkg/redact"
)

// secretIndex knows the values of an export's Secrets.
type secretIndex struct {
	redact.Index
	// inNames has the values that also stand in a name, an image or a path, such as a user "postgres".
	// They are public whatever is done to their copies, and most of those only look like one.
	inNames map[string]bool
}

func indexSecrets(objects []*manifest.Object) (x *secretIndex, err error) {
	x = &secretIndex{}
	for _, value := range manifest.SecretValues(objects, nil) {
		x.Add(value)
	}
	x.inNames, err = manifest.InNames(objects, x.Find)
	return x, err
}

// copiedTo tells whether an object holds one of the values, outside its names.
func (x *secretIndex) copiedTo(o *manifest.Object) (found bool, err error) {
	_, err = o.EditTexts(func(text string, isName bool) string {
		found = found || !isName && x.Contains(text)
		return text
	})
	return found, err
}
