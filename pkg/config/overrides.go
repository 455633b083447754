package config

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// IsPattern tells whether a key of overrides is a shell pattern. No service's name has these characters.
func IsPattern(key string) bool { return strings.ContainsAny(key, "*?[") }

// readOverridePatterns checks the patterns, and puts one that says more about a name later, so that it wins.
func (c *Config) readOverridePatterns() error {
	c.OverridePatterns = slices.DeleteFunc(slices.Collect(maps.Keys(c.Overrides)), func(key string) bool { return !IsPattern(key) })
	fixed := func(pattern string) int { return len(pattern) - strings.Count(pattern, "*") }
	slices.SortFunc(c.OverridePatterns, func(a, b string) int { return cmp.Or(fixed(a)-fixed(b), cmp.Compare(a, b)) })
	for _, pattern := range c.OverridePatterns {
		if _, err := match(pattern, ""); err != nil {
			return c.Errorf([]string{"overrides", pattern}, "this is not a shell pattern: close each [ with a ]")
		}
	}
	return nil
}
