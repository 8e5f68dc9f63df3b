package golang

import (
	"strconv"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// ordered returns a generic function of package abi, for elem's width.
func ordered(name string, elem ssa.Elem) expr {
	return qualified(abiPath, name).index(ident("uint" + strconv.Itoa(8*elem.Size())))
}

// updates names the families of package arith that give what an atomic stores.
var updates = [...]string{
	ssa.AtomicAdd: "AddFloat", ssa.AtomicAnd: "And", ssa.AtomicOr: "Or", ssa.AtomicXor: "Xor",
	ssa.AtomicMinS: "MinS", ssa.AtomicMinU: "MinU", ssa.AtomicMaxS: "MaxS", ssa.AtomicMaxU: "MaxU",
	ssa.AtomicInc: "Inc", ssa.AtomicDec: "Dec",
}

func updateFunction(access *ssa.Access, space ssa.Space) expr {
	if access.Atomic == ssa.AtomicAdd && access.Elem == ssa.ElemF32 && space != ssa.Shared {
		return qualified(arithPath, "AddFlushed32")
	}
	return qualified(arithPath, updates[access.Atomic]+strconv.Itoa(8*access.Elem.Size()))
}

func isIntegerAdd(access *ssa.Access) bool {
	return access.Atomic == ssa.AtomicAdd && access.Elem.Type().IsInt()
}

// isNarrowAtomic reports whether v is an atomic that the runtime must look up itself, to know the buffer's bounds.
func isNarrowAtomic(v *ssa.Value) bool { return v.Op == ssa.OpAtomic && isNarrow(v.Access().Elem) }

// needsRelease reports whether an atomic must release, although the runtime may do it with just a load.
func needsRelease(access *ssa.Access) bool {
	return access.Order.Releases() && access.SpansWorkers() && !isIntegerAdd(access) && access.Atomic != ssa.AtomicExchange
}

func (f *function) atomic(s *scope, v *ssa.Value) {
	access := v.Access()
	switch {
	case access.Space.IsWindowed():
		f.privateAtomic(s, v)
	case isNarrowAtomic(v):
		if access.Order.Releases() && access.SpansWorkers() {
			s.do(thread.dot("Fence").call())
		}
		f.receive(s, v, thread.dot("AtomicCompareSwap16").call(
			f.line(v), f.address(v.Address(), v.Int), f.operand(v.Args[1]), f.operand(v.Args[2])))
	case access.Space == ssa.Generic && access.Atomic == ssa.AtomicAdd && access.Elem == ssa.ElemF32:
		host := f.keptHost(s, v)
		distance := infix(f.address(v.Address(), v.Int), "-", special(ssa.SharedWindow))
		inShared, elsewhere := s.branch(infix(distance, "<", unsignedLiteral(ssa.WindowSize)))
		f.hostAtomic(inShared, v, host, ssa.Shared)
		f.hostAtomic(elsewhere, v, host, ssa.Global)
	case needsRelease(access):
		f.hostAtomic(s, v, f.keptHost(s, v), access.Space)
	default:
		f.hostAtomic(s, v, f.host(s, v), access.Space)
	}
}

// hostAtomic prints an atomic that other goroutines may race with.
func (f *function) hostAtomic(s *scope, v *ssa.Value, host expr, space ssa.Space) {
	access := v.Access()
	if needsRelease(access) {
		s.do(ordered("Release", access.Elem).call(host))
	}
	family, args := "Update", []expr{host, f.bitsOf(v.Args[1], access.Elem)}
	switch {
	case isIntegerAdd(access):
		family = "Add"
	case access.Atomic == ssa.AtomicExchange:
		family = "Exchange"
	case access.Atomic == ssa.AtomicCompareSwap:
		family, args = "CompareSwap", append(args, f.bitsOf(v.Args[2], access.Elem))
	default:
		args = append(args, updateFunction(access, space))
	}
	old := ordered(family, access.Elem).call(args...)
	if f.hasVariable(v) {
		old = fromBits(old, access.Elem)
	}
	f.receive(s, v, old)
}

// privateAtomic prints an atomic on memory that only this goroutine can reach.
func (f *function) privateAtomic(s *scope, v *ssa.Value) {
	access, host := v.Access(), f.keptHost(s, v)
	word, operand := pointee(unsignedElem(access.Elem), host), f.bitsOf(v.Args[1], access.Elem)
	if f.hasVariable(v) {
		s.assign(f.variable(v), load(access.Elem, host))
	}
	switch {
	case isIntegerAdd(access):
		s.set(word, infix(word, "+", operand))
	case access.Atomic == ssa.AtomicExchange:
		s.set(word, operand)
	case access.Atomic == ssa.AtomicCompareSwap:
		equal, _ := s.branch(infix(word, "==", operand))
		equal.set(word, f.bitsOf(v.Args[2], access.Elem))
	default:
		s.set(word, updateFunction(access, access.Space).call(word, operand))
	}
}
