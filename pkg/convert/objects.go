package convert

import (
	"slices"

	"dekube/pkg/edit"
	"dekube/pkg/manifest"
	"dekube/pkg/operators/operator"
)

// editObjects makes the mirrors' copies first, so that rules see each in its own namespace.
func (c *conversion) editObjects() error {
	c.indexSecrets()
	if err := c.mirror(c.Objects.All()); err != nil {
		return err
	}
	err := edit.ApplyRules(c.Objects, c.Config, c.Report)
	c.indexSecrets()
	return err
}

func (c *conversion) mirror(sources []*manifest.Object) error {
	if !c.Config.Enabled("mirrors", true) {
		return nil
	}
	defer c.indexSecrets()
	if err := edit.FillStubs(c.Objects); err != nil {
		return err
	}
	return edit.Mirror(c.Objects, sources, c.Report)
}

func (c *conversion) runExtensions() error {
	for _, converter := range enabled(c.Config, c.Extensions.Converters) {
		if err := converter.Convert(c.draft, c.take(converter.Kinds()...)); err != nil {
			return err
		}
		c.claimed = append(c.claimed, converter.Kinds()...)
		c.indexSecrets()
	}
	return nil
}

func (c *conversion) runOperators() error {
	in := &operator.Input{Objects: c.Objects, Config: c.Config, State: c.State, Report: c.Report, Preview: c.draft.Preview}
	for _, o := range enabled(c.Config, c.OperatorOrder()) {
		if err := o.Reconcile(in, c.take(o.Kinds()...)); err != nil {
			return err
		}
		// A certificate's Secret may ask to be mirrored, and the next operator may need the copy.
		if err := c.mirror(c.indexSecrets()); err != nil {
			return err
		}
	}
	edit.ReportStubs(c.Objects, c.Report)
	return nil
}

// take lists the objects of some kinds that no extension has claimed, and counts them as converted.
func (c *conversion) take(kinds ...string) []*manifest.Object {
	objects := slices.DeleteFunc(c.Objects.Of(kinds...), func(o *manifest.Object) bool { return slices.ContainsFunc(c.claimed, o.Is) })
	for _, o := range objects {
		c.taken[o] = true
	}
	return objects
}

// indexSecrets records the values of the Secrets that are new since the last call, and lists those.
func (c *conversion) indexSecrets() (added []*manifest.Object) {
	for _, o := range c.Objects.Of("Secret") {
		if !c.indexed[o] {
			c.indexed[o], added = true, append(added, o)
			for _, value := range o.Data() {
				c.Secrets.Add(string(value))
			}
		}
	}
	return added
}
