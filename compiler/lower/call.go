package lower

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/diag"
	"github.com/ptxgo/ptxgo/compiler/ssa"
	"github.com/ptxgo/ptxgo/compiler/syntax"
)

// callSite is the operands of a call: (results), callee, (arguments), candidates.
type callSite struct {
	results, args []syntax.Expr
	callee        *syntax.Ref
	candidates    *syntax.Ref // a prototype, a list or a table; nil in a direct call
}

// takeOperand removes the first of operands if it is a T.
func takeOperand[T syntax.Expr](operands *[]syntax.Expr) (taken T, ok bool) {
	if len(*operands) > 0 {
		if taken, ok = (*operands)[0].(T); ok {
			*operands = (*operands)[1:]
		}
	}
	return taken, ok
}

func (in *instr) callSite() (site callSite) {
	rest := in.node.Operands
	if list, ok := takeOperand[*syntax.List](&rest); ok {
		site.results = list.Elems
	}
	site.callee, _ = takeOperand[*syntax.Ref](&rest)
	if list, ok := takeOperand[*syntax.List](&rest); ok {
		site.args = list.Elems
	}
	site.candidates, _ = takeOperand[*syntax.Ref](&rest)
	if site.callee == nil || len(rest) > 0 {
		panic(in.invalid("has the wrong operands").WithHint("write call (result), function, (arguments)"))
	}
	return site
}

func call(in *instr) {
	site := in.callSite()
	_, isDirect := in.scope.lookup(site.callee.Pos, site.callee.Name).(*function)
	if isDirect || site.candidates == nil {
		in.callDirect(site, lookupAs[*function](in.scope, site.callee.Pos, site.callee.Name, "a function"))
		return
	}
	pointer, after := in.registerAddress(site.callee), in.build.NewBlock()
	dispatchers, rest := in.dispatchers(pointer.Type, in.candidates(site))
	for _, d := range dispatchers {
		in.callThrough(site, d, pointer, after)
	}
	for _, fn := range rest {
		in.when(pointer.is(fn.address), func() {
			in.callDirect(site, fn)
			in.build.Jump(after)
			in.skipOn()
		})
		in.charge(in.node.Pos)
	}
	in.trap(ssa.TrapBadCall)
	in.build.Block = after
}

// candidates returns the functions that an indirect call may reach.
func (in *instr) candidates(site callSite) (found []*function) {
	switch sym := in.scope.lookup(site.candidates.Pos, site.candidates.Name).(type) {
	case *signature:
		in.checkCall(site, site.candidates.Name, sym)
		return slices.DeleteFunc(slices.Clone(in.module.callTargets), func(fn *function) bool {
			return !fn.signature.matches(sym) || !fn.isDefined()
		})
	case *targetList:
		for _, name := range sym.Names {
			found = append(found, lookupAs[*function](sym.scope, name.Pos, name.Text, "a function"))
		}
	case *variable:
		sym.checkDefined(site.candidates)
		syntax.VisitRefs(sym.decl.Init, func(ref *syntax.Ref) {
			found = append(found, lookupAs[*function](sym.unit.globals, ref.Pos, ref.Name, "a function"))
		})
	default:
		panic(invalid(site.candidates.Pos, "%s is %s, not a prototype or a list of functions", site.candidates.Name, sym.kind()))
	}
	slices.SortFunc(found, func(a, b *function) int { return int(a.address - b.address) })
	return slices.Compact(found)
}

func (fn *function) isDefined() bool { return fn.ssa != nil || builtinNamed(fn.decl.Name) != nil }

func (in *instr) callDirect(site callSite, fn *function) {
	name := fn.decl.Name
	switch {
	case fn.decl.Entry:
		panic(invalid(site.callee.Pos, "%s is a kernel, which cannot be called", name))
	case !fn.isDefined() && runtimeName(name) != "":
		panic(unsupported(site.callee.Pos, "a call to %s, of CUDA's device runtime", runtimeName(name)).
			WithHint("docs/child-launches.md lists the functions that ptxgo provides"))
	case !fn.isDefined():
		panic(unsupported(site.callee.Pos, "a call to %s, which this module declares but does not define", name).WithHint(linkAdvice))
	}
	in.checkCall(site, name, fn.signature)
	args := in.readArguments(site, fn.signature)
	var results []value
	if fn.ssa == nil {
		results = in.callBuiltin(fn, args)
	} else {
		in.module.use(fn.part)
		results = in.wrapAll(in.build.Call(fn.ssa, unwrap(args)...))
	}
	in.writeResults(site, fn.signature, results)
}

func (in *instr) readArguments(site callSite, s *signature) (args []value) {
	for i, f := range s.params {
		args = append(args, in.readArgument(site.args[i], f)...)
	}
	return args
}

func (in *instr) writeResults(site callSite, s *signature, results []value) {
	for i, f := range s.results {
		in.writeResult(site.results[i], f, results[:len(f.pieces)])
		results = results[len(f.pieces):]
	}
}

func (in *instr) checkCall(site callSite, name string, s *signature) {
	in.checkList(site.callee.Pos, name, "argument", site.args, s.params)
	in.checkList(site.callee.Pos, name, "result", site.results, s.results)
}

func (in *instr) checkList(pos diag.Pos, name, noun string, actuals []syntax.Expr, formals []*formal) {
	if len(actuals) != len(formals) {
		panic(invalid(pos, "%s has %s, but the call has %d", name, count(len(formals), noun), len(actuals)))
	}
	for i, f := range formals {
		if p := in.parameterNamed(actuals[i]); p != nil && p.size != f.size {
			panic(invalid(actuals[i].Start(), "%s %d of %s has %s, but %s has %d", noun, i+1, name, count(f.size, "byte"), p.decl.Name, p.size))
		}
		if f.size == 0 && !f.isRegister() {
			panic(unsupported(pos, "%s takes a variable number of arguments", name))
		}
	}
}

// parameterNamed returns the .param variable that x names, or nil.
func (in *instr) parameterNamed(x syntax.Expr) *parameter {
	if ref, ok := x.(*syntax.Ref); ok {
		p, _ := in.scope.find(ref.Name).(*parameter)
		return p
	}
	return nil
}

// operandShape returns what a register or a constant must be to stand for f.
func (f *formal) operandShape(x syntax.Expr) (t operandType, n int) {
	switch {
	case len(f.decl.Dims) > 0 && len(f.pieces) > 1:
		panic(invalid(x.Start(), "the array %s needs a .param variable here", f.decl.Name))
	case declaredType(f.decl) == b128:
		return exactly(b128), 1
	}
	return operandType{f.pieces[0].typ, f.size < 4}, len(f.pieces)
}

func (in *instr) readArgument(x syntax.Expr, f *formal) []value {
	if p := in.parameterNamed(x); p != nil {
		return in.gather(p, f)
	}
	t, n := f.operandShape(x)
	return in.readAll(x, t, n)
}

func (in *instr) writeResult(x syntax.Expr, f *formal, values []value) {
	if p := in.parameterNamed(x); p != nil {
		in.scatter(p, f, values)
		return
	}
	t, _ := f.operandShape(x)
	in.writeAll(x, t, values)
}
