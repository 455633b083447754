package plugin

import (
	"fmt"
	"slices"

	"dekube/pkg/config"
	"dekube/pkg/ingress"
	"dekube/pkg/manifest"
	"dekube/pkg/report"
)

// Extensions come before the built-in plug-ins. One replaces a plug-in of the same name, and a
// converter takes its kinds away from them.
type Extensions struct {
	Converters []Converter
	Rewriters  []ingress.Rewriter
	Transforms []Transform
	// Diagnostics are what loading them has found. Each conversion reports them.
	Diagnostics []report.Diagnostic
}

// Sourced is a step that comes from a file.
type Sourced interface {
	Source() string
}

// With gives these extensions, and then some more.
func (e Extensions) With(more Extensions) Extensions {
	return Extensions{
		slices.Concat(e.Converters, more.Converters), slices.Concat(e.Rewriters, more.Rewriters),
		slices.Concat(e.Transforms, more.Transforms), slices.Concat(e.Diagnostics, more.Diagnostics),
	}
}

// Check fails if two extensions of one sort have the same name, or two that are enabled claim one kind.
func (e Extensions) Check(cfg *config.Config) error {
	for _, err := range []error{distinct(e.Converters), distinct(e.Rewriters), distinct(e.Transforms)} {
		if err != nil {
			return err
		}
	}
	converters := slices.DeleteFunc(slices.Clone(e.Converters), func(c Converter) bool { return !Enabled(cfg, c) })
	for i, c := range converters {
		for _, earlier := range converters[:i] {
			for _, kind := range c.Kinds() {
				if slices.ContainsFunc(earlier.Kinds(), func(other string) bool { return manifest.KindsOverlap(kind, other) }) {
					return fmt.Errorf("%s and %s both convert the kind %s: remove one, or set extensions.%s.enabled to false in %s",
						describe(earlier), describe(c), kind, c.Name(), cfg.File)
				}
			}
		}
	}
	return nil
}

func distinct[T Named](steps []T) error {
	seen := map[string]T{}
	for _, step := range steps {
		if earlier, taken := seen[step.Name()]; taken {
			return fmt.Errorf("%s and %s are both named %q: give one another name", describe(earlier), describe(step), step.Name())
		}
		seen[step.Name()] = step
	}
	return nil
}

func describe(step Named) string {
	if file, ok := step.(Sourced); ok {
		return file.Source()
	}
	return "the extension " + step.Name()
}

// Enabled tells whether a converter, a rewriter or a transform runs.
func Enabled(cfg *config.Config, step Named) bool {
	_, optional := step.(Optional)
	return cfg.Enabled(step.Name(), !optional)
}
