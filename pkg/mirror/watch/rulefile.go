package watch

import (
	"context"
	"fmt"
	"io"
	"os"
	"time"

	"dekube/pkg/rules"
)

// RuleFile is the file of --rules.
type RuleFile struct {
	Path string

	// What was last read, and what came of it.
	content reading
	set     rules.Set
	fault   error
	// fixed is set for a pipe, which can be read only once.
	loaded, fixed bool
}

type reading struct{ text, fault string }

// Read returns the rules as they were last read. Its first call reads the file.
func (f *RuleFile) Read() (rules.Set, error) {
	if !f.loaded {
		info, err := os.Stat(f.Path)
		f.loaded, f.fixed = true, err == nil && !info.Mode().IsRegular()
		f.accept(f.read())
	}
	return f.set, f.fault
}

func (f *RuleFile) read() reading {
	file, err := os.Open(f.Path)
	if err != nil {
		return reading{fault: err.Error()}
	}
	defer file.Close()
	// This is well over the limit on rules, in any encoding. Parse refuses what is cut short here.
	data, err := io.ReadAll(io.LimitReader(file, 8*rules.MaxSize))
	if err != nil {
		return reading{fault: err.Error()}
	}
	return reading{text: string(data)}
}

func (f *RuleFile) accept(content reading) {
	f.content = content
	f.set, f.fault = rules.Parse([]byte(content.text), f.Path)
	switch {
	case content.fault != "":
		f.fault = fmt.Errorf("--rules: %s", content.fault)
	case f.fault == nil && len(f.set) == 0:
		// If the file was emptied by mistake, copies would get the values that its rules had removed.
		f.fault = fmt.Errorf("%s has no rules: add one, or leave out --rules", f.Path)
	}
}

// follow reports each change to the file, once two readings agree that it is written in full.
func (f *RuleFile) follow(ctx context.Context, changed func(rules.Set, error)) {
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	for last := f.content; !f.fixed; {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		now := f.read()
		if now == last && now != f.content {
			f.accept(now)
			changed(f.set, f.fault)
		}
		last = now
	}
}
