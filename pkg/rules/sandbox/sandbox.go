// Package sandbox runs Go templates from untrusted authors within limits of time and memory.
//
// text/template cannot be cancelled, and a goroutine that is left behind keeps running. So the
// templates stop themselves: each step of a template, and each function, is charged to a budget, and
// fails once the budget is spent.
package sandbox

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"text/template"
	"text/template/parse"
	"time"
)

const (
	// After this many runs in a row over a limit, a Group is not run for a while. Otherwise one
	// endless loop would cost its full time again for each of a thousand namespaces.
	maxOverruns = 3
	restTime    = time.Minute
)

// Group is some templates that run together, on one budget. The zero value is empty. Once all are
// added, it is safe for concurrent use.
type Group struct {
	root      *template.Template
	templates []*template.Template

	mu       sync.Mutex
	budget   budget
	overruns int
	lastRun  time.Time
	lastErr  error
}

// Add compiles a template, and returns the index by which to execute it.
func (g *Group) Add(text string) (int, error) {
	if g.root == nil {
		g.root = template.New("").Option("missingkey=zero").Funcs(g.budget.functions())
	}
	t, err := g.root.New(strconv.Itoa(len(g.templates))).Parse(text)
	if err != nil {
		return 0, explain(err)
	}
	g.templates = append(g.templates, t)
	return len(g.templates) - 1, nil
}

// Execute returns the output of the template that has some index.
type Execute func(index int, data any) (string, error)

// Run calls use, which may execute the templates as often as one budget allows. If the budget is
// spent, that is the error.
func (g *Group) Run(use func(Execute) error) error {
	if len(g.templates) == 0 {
		return use(nil)
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	// Metering waits until all templates are added, since a later one may redefine what an earlier one calls.
	for _, t := range g.templates {
		if err := g.meterList(t.Root, map[string]bool{}); err != nil {
			return err
		}
	}
	if g.overruns >= maxOverruns && time.Since(g.lastRun) < restTime {
		return g.lastErr
	}
	g.budget.reset()
	err := use(g.execute)
	if g.budget.spent != nil {
		g.overruns, g.lastRun, g.lastErr = g.overruns+1, time.Now(), g.budget.spent
		return g.budget.spent
	}
	g.overruns = 0
	return err
}

func (g *Group) execute(index int, data any) (string, error) {
	err := g.templates[index].Execute(&g.budget, data)
	output := g.budget.takeOutput()
	if err != nil {
		return "", explain(err)
	}
	return output, nil
}

// meterCall meters a template that is called by name. Recursion is refused, because the budget
// does not count the stack.
func (g *Group) meterCall(name string, callers map[string]bool) error {
	if callers[name] {
		return fmt.Errorf("template: %q calls itself, which is not allowed", name)
	}
	t := g.root.Lookup(name)
	if t == nil || t.Tree == nil {
		return nil // Running it tells that there is no such template.
	}
	callers[name] = true
	defer delete(callers, name)
	return g.meterList(t.Root, callers)
}

var tick = &parse.TextNode{NodeType: parse.NodeText}

// meterList makes a template write an empty text before each step, unless it does so already. The
// writer is the budget, so that no loop can run without being charged.
func (g *Group) meterList(list *parse.ListNode, callers map[string]bool) error {
	if list == nil || len(list.Nodes) > 0 && list.Nodes[0] == tick {
		return nil
	}
	metered := []parse.Node{tick}
	for _, node := range list.Nodes {
		var branch parse.BranchNode
		switch node := node.(type) {
		case *parse.IfNode:
			branch = node.BranchNode
		case *parse.RangeNode:
			branch = node.BranchNode
		case *parse.WithNode:
			branch = node.BranchNode
		case *parse.TemplateNode:
			if err := g.meterCall(node.Name, callers); err != nil {
				return err
			}
		}
		for _, inner := range []*parse.ListNode{branch.List, branch.ElseList} {
			if err := g.meterList(inner, callers); err != nil {
				return err
			}
		}
		metered = append(metered, node, tick)
	}
	list.Nodes = metered
	return nil
}

// position matches what text/template puts before a message. It quotes the template's own text,
// which may be a Secret's value.
var position = regexp.MustCompile(`(?s)^template: \d*:(\d+)(?::\d+)?: (?:executing ".*?" at <.*>: )?`)

func explain(err error) error {
	message := position.ReplaceAllString(err.Error(), "template, line $1: ")
	message, _, _ = strings.Cut(message, "; found ")
	return errors.New(message)
}
