package convert

import "dekube/pkg/passwords"

// noteInput tells the guard which Secrets the input has, with its mirrors' copies.
func (c *conversion) noteInput() error {
	if c.Passwords != nil {
		c.Passwords.NoteInput(c.Objects)
	}
	return nil
}

// guardPasswords needs the plan to know each claim's pods and folder, and plans again if old values are kept.
func (c *conversion) guardPasswords() error {
	for c.Passwords != nil {
		edited, err := c.Passwords.Check(passwords.Input{
			Objects: c.Objects, Plan: c.plan, Config: c.Config, State: c.State, Lock: c.Lock, Report: c.Report, Secrets: c.Secrets,
		})
		if !edited || err != nil {
			return err
		}
		c.indexSecrets()
		c.keepTaken()
		if err := c.makePlan(); err != nil {
			return err
		}
	}
	return nil
}

// keepTaken counts an edited object as read, if the one that it replaces was.
func (c *conversion) keepTaken() {
	for o := range c.taken {
		if edited := c.Objects.Get(o.Type(), o.Namespace, o.Name); edited != nil {
			c.taken[edited] = true
		}
	}
}
