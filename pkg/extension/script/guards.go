package script

import (
	"fmt"
	"strings"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
)

// A few operations can ask for any amount of memory in one step, which would end the program before
// the watch saw it: x * n, replace, join, and making a list of a range. They are checked first.

// guardName is no identifier, so a script can neither use nor shadow it.
const guardName = "<guard>"

// addGuards turns x * y into x * guard(y), and x.join into guard(x).join.
func addGuards(tree *syntax.File) {
	wrap := func(operand *syntax.Expr) {
		start, end := (*operand).Span()
		*operand = &syntax.CallExpr{Fn: &syntax.Ident{NamePos: start, Name: guardName}, Lparen: start, Args: []syntax.Expr{*operand}, Rparen: end}
	}
	syntax.Walk(tree, func(n syntax.Node) bool {
		switch n := n.(type) {
		case *syntax.BinaryExpr:
			if n.Op == syntax.STAR {
				wrap(&n.Y)
			}
		case *syntax.AssignStmt:
			if n.Op == syntax.STAR_EQ {
				wrap(&n.RHS)
			}
		case *syntax.DotExpr:
			if growth[n.Name.Name] != nil {
				wrap(&n.X)
			}
		}
		return true
	})
}

// elementSize is what a list takes for each element.
const elementSize = 16

func guards(limit int64) starlark.StringDict {
	return starlark.StringDict{
		guardName: starlark.NewBuiltin(guardName, func(_ *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, _ []starlark.Tuple) (starlark.Value, error) {
			return guard{args[0], limit}, nil
		}),
		"range": starlark.NewBuiltin("range", func(thread *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
			made, err := starlark.Call(thread, starlark.Universe["range"], args, kwargs)
			if err == nil && int64(starlark.Len(made)) > limit/elementSize {
				return nil, fmt.Errorf("the script is stopped: a range has more than %d elements, which is the limit", limit/elementSize)
			}
			return made, err
		}),
	}
}

// guard stands in for an operand.
type guard struct {
	starlark.Value
	limit int64
}

func (g guard) check(count, size int) error {
	if float64(count)*float64(size) > float64(g.limit) {
		return fmt.Errorf("the script is stopped: %w", tooLarge(g.limit))
	}
	return nil
}

// Binary multiplies.
func (g guard) Binary(op syntax.Token, left starlark.Value, _ starlark.Side) (starlark.Value, error) {
	for _, operands := range [][2]starlark.Value{{left, g.Value}, {g.Value, left}} {
		size := starlark.Len(operands[0])
		if _, holdsValues := operands[0].(starlark.Iterable); holdsValues {
			size *= elementSize
		}
		if count, err := starlark.AsInt32(operands[1]); err == nil && size > 0 {
			if err := g.check(count, size); err != nil {
				return nil, err
			}
		}
	}
	return starlark.Binary(op, left, g.Value)
}

// growth gives, for a method of strings, how many pieces of what size a call puts together. The
// method itself rejects arguments of the wrong type.
var growth = map[string]func(text string, args starlark.Tuple) (count, size int){
	"replace": func(text string, args starlark.Tuple) (count, size int) {
		var old, replacement string
		count = -1
		_ = starlark.UnpackPositionalArgs("replace", args, nil, 2, &old, &replacement, &count)
		if found := strings.Count(text, old); count < 0 || found < count {
			count = found
		}
		return count, len(replacement)
	},
	"join": func(text string, args starlark.Tuple) (count, size int) {
		var pieces starlark.Iterable = starlark.Tuple{}
		_ = starlark.UnpackPositionalArgs("join", args, nil, 1, &pieces)
		for piece := range starlark.Elements(pieces) {
			size += len(text) + len(TextOf(piece))
		}
		return 1, size
	},
}

// Attr gives one of those methods.
func (g guard) Attr(name string) (starlark.Value, error) {
	owner, ok := g.Value.(starlark.HasAttrs)
	if !ok {
		return nil, nil
	}
	method, err := owner.Attr(name)
	text, isText := g.Value.(starlark.String)
	if !isText || err != nil {
		return method, err
	}
	return starlark.NewBuiltin(name, func(thread *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
		if err := g.check(growth[name](string(text), args)); err != nil {
			return nil, err
		}
		return starlark.Call(thread, method, args, kwargs)
	}), nil
}

func (guard) AttrNames() []string { return nil }
