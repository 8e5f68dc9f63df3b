// Package backend takes lanes functions to Go assembly. It holds the table of passes, and all that targets share.
// A [Target] adds data (its registers, the operations that it lacks, and its costs), and code to select and spell instructions.
//
// The result is a function that Go calls with a frame, aligned to 64 bytes. It keeps its spills below the frame,
// and calls nothing but package callout and its own routines.
package backend

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ptxgo/ptxgo/compiler/flushmode"
	"github.com/ptxgo/ptxgo/compiler/legalise"
	"github.com/ptxgo/ptxgo/compiler/opt"
	"github.com/ptxgo/ptxgo/compiler/schedule"
	"github.com/ptxgo/ptxgo/compiler/ssa"
	"github.com/ptxgo/ptxgo/gen/regalloc"
)

// Target describes a vector unit.
type Target struct {
	Unit    ssa.Unit
	Rules   []legalise.Rule // the operations that it lacks
	Costs   *schedule.Costs
	Classes []*regalloc.Class // its registers

	Tininess flushmode.Tininess // of its mode that flushes subnormals

	// DotFeature is what a CPU needs besides the unit for dot products of bytes, if anything, as runtime/abi names it.
	DotFeature string

	// Select fills g with instructions, and returns what will print them to w once they have registers.
	Select func(g *Graph, w *Writer) Printer
}

// Options adjusts a compilation, as the fields of the same names in compiler.Options do.
type Options struct {
	NoOptimise, Verify bool
	Trace              func(pass string, f *ssa.Func)

	// NameLine spells a line of the PTX for a comment. If it is nil, comments give the number.
	NameLine func(line int) string
	// EveryLine has a comment give the line of each instruction, and not only of the first in a loop. The lines of assembly stay the same.
	EveryLine bool
}

// passes is the way through the back end. Once instructions are selected, the SSA no longer changes.
var passes = []struct {
	name     string
	run      func(*compilation)
	required bool
}{
	{name: "legalise", run: func(c *compilation) { legalise.Run(c.f, c.Rules) }, required: true},
	{name: "reassociate", run: func(c *compilation) { schedule.Reassociate(c.f, c.Costs) }},
	{name: "sink", run: func(c *compilation) { opt.Sink(c.f) }},
	{name: "flushmode", run: func(c *compilation) { flushmode.Run(c.f, c.Tininess) }, required: true},
	{name: "schedule", run: func(c *compilation) { schedule.Run(c.f, c.Unit, c.Costs) }},
	{name: "select", run: (*compilation).selectInstructions, required: true},
	{name: "allocate", run: func(c *compilation) { c.slots = regalloc.Allocate(c.graph.Func) }, required: true},
	{name: "print", run: func(c *compilation) { c.writer.function(c.symbol, c.graph, c.slots) }, required: true},
}

// compilation is one function on its way through the passes.
type compilation struct {
	*Target
	Options
	symbol string
	f      *ssa.Func
	graph  *Graph // nil until instructions are selected
	slots  int    // bytes
	writer Writer

	routines map[*ssa.Func]routine
	hasDots  bool // it or one of those has an operation of legalise.Dots
	flushes  bool // or an OpFlushMode
}

func (c *compilation) selectInstructions() {
	c.graph = newGraph(c.f, c.Classes)
	c.graph.routines, c.graph.Backward = c.routines, c.writer.isRoutine
	c.writer.target = c.Select(c.graph, &c.writer)
	c.graph.RemoveDeadCode()
}

// Function is a lanes function in assembly.
type Function struct {
	Spill int        // the bytes that it needs below its frame, a multiple of 64
	Sites []ssa.Site // by their numbers, from 1

	Flushes  bool     // it has the CPU flush subnormals, which a fault would not undo
	Features []string // that it needs of the CPU, as runtime/abi names them

	Text      []byte // which opens with a blank line
	Constants Pool   // and routines, that the text refers to
}

// Compile prints f, which was built for the target's unit, as
//
//	func symbol(frame unsafe.Pointer)
//
// It leaves f unchanged. Like any pass, it panics if f breaks the rules of package ssa.
func (t *Target) Compile(f *ssa.Func, symbol string, opts Options) Function {
	c := t.newCompilation(f, symbol, opts)
	c.routines = c.compileRoutines()
	c.run()
	features := []string{strings.ToUpper(t.Unit.Name)}
	if t.DotFeature != "" && c.hasDots {
		features = append(features, t.DotFeature)
	}
	return Function{c.writer.slotArea, c.writer.sites, c.flushes, features, c.writer.text.Bytes(), c.writer.pool}
}

func (t *Target) newCompilation(f *ssa.Func, symbol string, opts Options) *compilation {
	c := &compilation{Target: t, Options: opts, symbol: symbol, f: f.Clone(), writer: Writer{pool: Pool{}, nameLine: opts.NameLine, everyLine: opts.EveryLine}}
	if opts.NameLine == nil {
		c.writer.nameLine = strconv.Itoa
	}
	return c
}

func (c *compilation) run() {
	for _, pass := range passes {
		if c.NoOptimise && !pass.required {
			continue
		}
		if pass.run(c); c.graph == nil {
			c.inspect(pass.name, c.f)
		}
	}
	c.flushes = c.flushes || c.f.Holds(func(v *ssa.Value) bool { return v.Op == ssa.OpFlushMode })
	c.hasDots = c.hasDots || c.f.Holds(func(v *ssa.Value) bool { return slices.Contains(legalise.Dots, v.Op) })
}

func (opts Options) inspect(pass string, f *ssa.Func) {
	if opts.Trace != nil {
		opts.Trace(pass, f)
	}
	if !opts.Verify {
		return
	}
	if err := ssa.Verify(f); err != nil {
		panic(fmt.Errorf("after pass %s: %w", pass, err))
	}
}

// Legend explains what the files of every target have in common.
const Legend = `// A comment gives a line of the PTX, the first time that it comes up in a loop.
// CALLOUT(n) has Go do the n'th of the function's CallOuts, or for 0, just take its turn.`

// File returns an assembly file that holds the functions, after a header.
func File(header string, functions ...Function) []byte {
	parts, shared := [][]byte{[]byte(header)}, Pool{}
	for _, fn := range functions {
		parts = append(parts, fn.Text)
		shared.Add(fn.Constants)
	}
	return slices.Concat(append(parts, shared.Text())...)
}
