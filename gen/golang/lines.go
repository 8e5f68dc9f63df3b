package golang

import (
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/dave/jennifer/jen"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// Code counts each line of the PTX from the start of the kernel or function that holds it, and one table has those starts.
// So an edit that moves the rest of the PTX down changes that table, and leaves the code of other kernels alone.

// An anchor is the first line of a kernel or a device function.
type anchor struct {
	line     int
	name     string // for comments
	constant string
	isUsed   atomic.Bool
}

// ownLine is the local constant for the anchor of the code at hand.
const ownLine = "line"

func (m *Module) placeAnchors() {
	names := newNamer()
	add := func(name string, fn *ssa.Func) {
		name = names.fresh(name, "function")
		m.anchors = append(m.anchors, &anchor{line: int(fn.Pos.Line), name: name, constant: m.Descriptor() + "Line_" + name})
	}
	for _, k := range m.source.Kernels {
		add(m.kernelName(k), &ssa.Func{Pos: k.Pos})
	}
	for _, fn := range m.source.Funcs {
		add(fn.Name, fn)
	}
	slices.SortStableFunc(m.anchors, func(a, b *anchor) int { return a.line - b.line })
	m.anchors = slices.CompactFunc(m.anchors, func(a, b *anchor) bool { return a.line == b.line })
}

// anchorOf returns the last anchor at or before a line, or nil.
func (m *Module) anchorOf(line int) *anchor {
	after, _ := slices.BinarySearchFunc(m.anchors, line+1, func(a *anchor, line int) int { return a.line - line })
	if after == 0 || line == 0 {
		return nil
	}
	return m.anchors[after-1]
}

// A lineCounter spells lines for the code of one kernel or device function.
type lineCounter struct {
	module  *Module
	own     *anchor
	usesOwn bool
}

func (m *Module) linesFrom(start int32) *lineCounter {
	return &lineCounter{module: m, own: m.anchorOf(int(start))}
}

// number returns a line as a constant expression.
func (c *lineCounter) number(line int32) expr {
	start, distance := c.split(line)
	if start == "" {
		return number(distance)
	}
	return plus(ident(start), int64(distance))
}

// split returns the constant that a line counts from, if any, and how far it is from there.
func (c *lineCounter) split(line int32) (start string, distance int) {
	a := c.module.anchorOf(int(line))
	if a == nil {
		return "", int(line)
	}
	a.isUsed.Store(true)
	if start = a.constant; a == c.own {
		start, c.usesOwn = ownLine, true
	}
	return start, int(line) - a.line
}

// declaration returns what must come before the expressions that number has returned.
func (c *lineCounter) declaration() jen.Code {
	if !c.usesOwn {
		return jen.Null()
	}
	return jen.Const().Id(ownLine).Op("=").Id(c.own.constant)
}

// describe returns a line as a comment gives it: "+12", or "norm+3" if it is in another function.
func (c *lineCounter) describe(line int) string {
	switch a := c.module.anchorOf(line); a {
	case nil:
		return fmt.Sprint(line)
	case c.own:
		return fmt.Sprint("+", line-a.line)
	default:
		return fmt.Sprint(a.name, "+", line-a.line)
	}
}

// LineNamer returns the function that spells a line for the comments in a kernel's assembly.
func (m *Module) LineNamer(k *ssa.Kernel) func(line int) string {
	return m.linesFrom(k.Pos.Line).describe
}

// declareAnchors must follow the printing of all code.
func (m *Module) declareAnchors(f *jen.File) {
	var used []jen.Code
	for _, a := range m.anchors {
		if a.isUsed.Load() {
			used = append(used, jen.Id(a.constant).Op("=").Lit(a.line))
		}
	}
	switch len(used) {
	case 0:
	case 1:
		f.Comment("The line of the PTX from which code and comments count.")
		f.Const().Add(used[0]).Line()
	default:
		f.Comment("The lines of the PTX at which kernels and functions start. Code and comments count from these.")
		f.Const().Defs(used...).Line()
	}
}
