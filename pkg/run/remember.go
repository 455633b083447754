package run

import (
	"cmp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"dekube/pkg/config"
	"dekube/pkg/lock"
	"dekube/pkg/model"
	"dekube/pkg/source"
)

// Repeater is a source that can be given no input of its own, and then reads the last.
type Repeater interface{ Repeats() bool }

func (r *running) repeats() bool {
	repeater, ok := r.Source.(Repeater)
	return ok && repeater.Repeats()
}

// options gives the flags of this run, as the lock has them.
func (r *running) options(l *lock.Lock) lock.Options {
	own, last := r.Options, lock.Options{}
	if own.ExtensionsDir != "" {
		own.ExtensionsDir = source.ToProject(r.OutputDir, own.ExtensionsDir)
	}
	if r.repeats() {
		last = l.Options
	}
	if len(own.Publish) == 0 {
		own.Publish = last.Publish
	}
	own.Target, own.ExtensionsDir, own.ComposeFile = cmp.Or(own.Target, last.Target), cmp.Or(own.ExtensionsDir, last.ExtensionsDir), cmp.Or(own.ComposeFile, last.ComposeFile)
	return own
}

func (r *running) extensionsDir(options lock.Options) string {
	if r.ExtensionsDir != "" || options.ExtensionsDir == "" {
		return r.ExtensionsDir
	}
	return source.FromProject(r.OutputDir, options.ExtensionsDir)
}

// remember records the input for the next run, and says how it differs from that of the last.
func (r *running) remember(cfg *config.Config, l *lock.Lock, input *source.Input, options lock.Options) {
	if cfg.FirstRun {
		cfg.Sources = input.Sources
	}
	if cfg.FirstRun || options.ComposeFile == cmp.Or(cfg.Written.ComposeFile, l.ComposeFile, model.DefaultFile) {
		options.ComposeFile = ""
	}
	last := l.Sources
	if last == nil && !l.Piped {
		last = cfg.Sources
	}
	before, now := words(last, l.Options), words(input.Sources, options)
	dropped := slices.DeleteFunc(slices.Clone(before), func(word string) bool { return slices.Contains(now, word) })
	added := slices.DeleteFunc(slices.Clone(now), func(word string) bool { return slices.Contains(before, word) })
	if len(dropped) > 0 {
		input.Notes = append(input.Notes, "This run drops from the last one's input: "+strings.Join(dropped, ", ")+".")
	}
	if len(added) > 0 && len(before) > 0 && !l.Fresh {
		input.Notes = append(input.Notes, "This run adds to the last one's input: "+strings.Join(added, ", ")+".")
	}
	l.Sources, l.Piped, l.Options = input.Sources, input.Sources == nil, options
	switch {
	case slices.Equal(words(cfg.Sources, options), now):
		l.Sources = nil
	case len(cfg.Sources) > 0:
		input.Notes = append(input.Notes, "A run with no input goes back to the sources in "+cfg.File+": change them there to keep this one's.")
	}
}

// words describes an input, with one entry for each thing that could be dropped.
func words(sources []config.Source, options lock.Options) (all []string) {
	describe := func(value any) {
		var tree yaml.Node
		_ = tree.Encode(value) // It has only texts and flags.
		for pair := range slices.Chunk(tree.Content, 2) {
			for _, item := range append([]*yaml.Node{pair[1]}, pair[1].Content...) {
				if item.Kind == yaml.ScalarNode {
					all = append(all, pair[0].Value+" "+strings.TrimPrefix(item.Value, "./"))
				}
			}
		}
	}
	for _, s := range sources {
		describe(s)
	}
	describe(options)
	return all
}
