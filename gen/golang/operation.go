package golang

import (
	"fmt"
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// expression returns the code of a value that has no effect.
func (f *function) expression(v *ssa.Value) expr {
	if v.Op.Has(ssa.Arithmetic) {
		return f.arithmetic(v)
	}
	switch v.Op {
	case ssa.OpSpecial:
		return special(ssa.Special(v.Int))
	case ssa.OpParam:
		return load(v.Aux.(ssa.Elem), offset(f.spaceHost(ssa.Parameter), v.Int))
	case ssa.OpSymbol:
		return thread.dot("Symbols").index(number(v.Int))
	case ssa.OpLocals:
		return ident("call").dot("Locals")
	case ssa.OpLoad:
		return load(v.Access().Elem, f.rawHost(v))
	case ssa.OpAdvance:
		return advance(f.operand(v.Args[0]), f.operand(v.Args[1]))
	case ssa.OpFrameLoad:
		return f.frameLoad(v)
	}
	panic(fmt.Sprintf("golang: %s in %s cannot be printed as Go", v, f.fn))
}

var specialFields = map[ssa.Special]string{
	ssa.ThreadIndex: "Index", ssa.DynamicShared: "DynamicShared", ssa.SharedSize: "SharedSize", ssa.LocalStride: "LocalStride",
	ssa.SharedWindow: "SharedWindow", ssa.LocalWindow: "LocalWindow", ssa.ConstantWindow: "ConstWindow", ssa.ParameterWindow: "ParamWindow",
	ssa.ClusterWindow: "SharedWindow", ssa.ExplicitCluster: "ExplicitCluster", ssa.Extent: "Extent", ssa.Workspace: "Workspace",
	ssa.HostLocal: "LocalBase", ssa.HostConstant: "Const", ssa.HostParameter: "Params",
}

func special(s ssa.Special) expr {
	axis := func(x ssa.Special) string { return [...]string{"X", "Y", "Z"}[s-x] }
	switch s {
	case ssa.TidX, ssa.TidY, ssa.TidZ:
		return thread.dot("Tid" + axis(ssa.TidX)).call()
	case ssa.LaneID:
		return thread.dot("LaneID").call()
	case ssa.CtaidX, ssa.CtaidY, ssa.CtaidZ:
		return thread.dot("Ctaid").dot(axis(ssa.CtaidX))
	case ssa.NtidX, ssa.NtidY, ssa.NtidZ:
		return thread.dot("Ntid").dot(axis(ssa.NtidX))
	case ssa.NctaidX, ssa.NctaidY, ssa.NctaidZ:
		return thread.dot("Nctaid").dot(axis(ssa.NctaidX))
	case ssa.ClusterX, ssa.ClusterY, ssa.ClusterZ:
		return thread.dot("Cluster").dot(axis(ssa.ClusterX))
	case ssa.HostLocal, ssa.HostConstant, ssa.HostParameter:
		return thread.dot(specialFields[s]).to("uintptr").to("uint64")
	}
	return thread.dot(specialFields[s])
}

// statement prints v, and leaves its results in their variables.
func (f *function) statement(s *scope, v *ssa.Value) {
	switch v.Op {
	case ssa.OpLoad:
		f.load(s, v)
	case ssa.OpStore:
		f.store(s, v)
	case ssa.OpAtomic:
		f.atomic(s, v)
	case ssa.OpCheck:
		f.check(s, v)
	case ssa.OpLocate:
		f.locate(s, v)
	case ssa.OpFrameStore:
		f.frameStore(s, v)
	case ssa.OpCall:
		f.call(s, v)
	case ssa.OpPoll:
		if v.Int != ssa.EachTrip {
			s, _ = s.branch(thread.dot("Tick").call())
		}
		s.do(thread.dot("Poll").call())
	case ssa.OpSetThread:
		s.do(thread.dot("SetThread").call(f.operand(v.Args[0])))
		if f.usesLocal {
			s.set(f.spaceHost(ssa.Local), thread.dot("Local").call())
		}
	default:
		if check, ok := v.Aux.(*ssa.Intrinsic); ok && check.InSanitizer {
			f.receive(s, v, qualified(sanitizerPath, check.Method).call(slices.Insert(f.operands(v.Args), 0, thread)...))
		} else if method, leading := f.runtimeMethod(v); method != "" {
			f.receive(s, v, thread.dot(method).call(slices.Concat(leading, f.operands(v.Args))...))
		} else if f.isSplit(v) {
			f.splitFMA(s, v)
		} else {
			s.assign(f.variable(v), f.expression(v))
		}
	}
}

var trapMessages = [...]string{
	ssa.TrapInstruction:    "the kernel executed a trap instruction",
	ssa.TrapBadCall:        "an indirect call to no function with these parameters",
	ssa.TrapBadBranch:      "the index of an indirect branch is out of range",
	ssa.TrapNotCooperative: "a barrier across the grid needs a cooperative launch",
}

func (f *function) line(v *ssa.Value) expr { return f.lines.number(v.Pos.Line) }

// runtimeMethod returns the method of abi.Thread that does v, if any, and what it takes ahead of v's operands.
func (f *function) runtimeMethod(v *ssa.Value) (method string, leading []expr) {
	switch v.Op {
	case ssa.OpIntrinsic:
		return v.Aux.(*ssa.Intrinsic).Method, []expr{f.line(v)}
	case ssa.OpTrap:
		return "Trap", []expr{f.line(v), primary(jen.Lit(trapMessages[v.Int]))}
	case ssa.OpWait:
		return "Wait", []expr{f.line(v), number(v.Int)}
	case ssa.OpFence:
		return "Fence", nil
	case ssa.OpYield:
		return "Yield", nil
	}
	return "", nil
}
