package golang

import (
	"fmt"
	"slices"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// exiting returns the functions in which, or in whose callees, a thread may end.
func exiting(funcs []*ssa.Func) map[*ssa.Func]bool {
	callers := map[*ssa.Func][]*ssa.Func{}
	var work []*ssa.Func
	for _, fn := range funcs {
		for v := range fn.Values {
			if callee, ok := v.Aux.(*ssa.Func); ok {
				callers[callee] = append(callers[callee], fn)
			}
		}
		if slices.ContainsFunc(fn.Blocks, endsThread) {
			work = append(work, fn)
		}
	}
	exits := map[*ssa.Func]bool{}
	for len(work) > 0 {
		fn := work[len(work)-1]
		work = work[:len(work)-1]
		if !exits[fn] {
			exits[fn] = true
			work = append(work, callers[fn]...)
		}
	}
	return exits
}

// endsThread reports whether b exits without having faulted.
func endsThread(b *ssa.Block) bool {
	return b.Kind == ssa.Exit && !slices.ContainsFunc(b.Values, func(v *ssa.Value) bool { return v.Op == ssa.OpTrap })
}

func (f *function) keepsStack() bool { return f.role == deviceFunction && !f.isLeaf }

// enter accounts for a device function's stack. Its Go frame has at most a word for each value.
func (f *function) enter() {
	const word, linkage = 8, 128
	if f.keepsStack() {
		f.hoist("call", thread.dot("Enter").call(f.lines.number(f.fn.Pos.Line),
			number(linkage+word*f.module.ownValues(f.fn)), number(f.fn.LocalSize), number(f.fn.LocalAlign)))
	}
}

func (f *function) leave(s *scope, results []expr) {
	if f.keepsStack() {
		s.do(thread.dot("Leave").call(ident("call")))
	}
	s.leave(results...)
}

func (f *function) exit(s *scope, b *ssa.Block) {
	if f.role == deviceFunction && endsThread(b) {
		s.set(thread.dot("Exiting"), boolean(true))
	}
	f.abandon(s)
}

// abandon returns results that nothing will read.
func (f *function) abandon(s *scope) {
	var zeros []expr
	for _, t := range f.fn.Results {
		zeros = append(zeros, constantExpr(t, 0))
	}
	f.leave(s, zeros)
}

func (f *function) call(s *scope, v *ssa.Value) {
	callee := v.Aux.(*ssa.Func)
	name, planned := f.module.names[callee]
	if !planned || f.module.exits[callee] && f.role == blockFunction {
		panic(fmt.Sprintf("golang: %s calls %s, which is not planned or would end the whole block", f.fn, callee))
	}
	f.receive(s, v, ident(name).call(slices.Insert(f.operands(v.Args), 0, thread)...))
	if f.module.exits[callee] {
		exited, _ := s.branch(thread.dot("Exiting"))
		if f.role == threadFunction {
			exited.set(thread.dot("Exiting"), boolean(false))
		}
		f.abandon(exited)
	}
}

// receive prints a call, and keeps those of v's results that are used.
func (f *function) receive(s *scope, v *ssa.Value, call expr) {
	switch {
	case f.hasVariable(v):
		s.assign(f.variable(v), call)
	case len(f.extracts[v]) == 0:
		s.do(call)
	default:
		targets := make([]*variable, len(v.Results()))
		for _, part := range f.extracts[v] {
			targets[part.Int] = f.variable(part)
		}
		s.receive(targets, call)
		for _, part := range f.extracts[v] {
			s.assign(f.variable(part), targets[part.Int].expr()) // in case one is extracted twice
		}
	}
}
