package lower

import (
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

func init() {
	const (
		where  = "{.global|$shared}{.L2::cache_hint}"
		atom   = "atom{.$sem}{.$scope}" + where
		red    = "red{.relaxed|release}{.$scope}" + where
		policy = ", policy:b64?"
	)
	var rows []row
	for _, operation := range []string{
		".and|or|xor.b32|b64",
		".inc|dec.u32",
		".add|min|max.$long",
		".add.f64",
		".add{.v2|v4}.f32",
		".add.noftz{.$vec}.$half|$bhalf",
		".min|max.noftz.$vec.$half|$bhalf",
	} {
		rows = append(rows, row{atom + operation, "d, [a], b" + policy, atomic}, row{red + operation, "[a], b" + policy, reduction})
	}
	define("Atomics", byBranch, append(rows,
		row{atom + ".exch.b32|b64|b128", "d, [a], b" + policy, atomic},
		row{atom + ".cas.$bits|b128", "d, [a], b, c" + policy, compareAndSwap},
	))
}

var atomicOps = map[string]ssa.AtomicOp{
	"and": ssa.AtomicAnd, "or": ssa.AtomicOr, "xor": ssa.AtomicXor, "inc": ssa.AtomicInc, "dec": ssa.AtomicDec,
	"add": ssa.AtomicAdd, "min": ssa.AtomicMinU, "max": ssa.AtomicMaxU, "exch": ssa.AtomicExchange,
}

func (in *instr) atomicOp() ssa.AtomicOp {
	op, _ := chosen(in, atomicOps)
	switch {
	case op == ssa.AtomicMinU && in.typ.isSigned():
		return ssa.AtomicMinS
	case op == ssa.AtomicMaxU && in.typ.isSigned():
		return ssa.AtomicMaxS
	}
	return op
}

func atomic(in *instr) { in.writeAll(in.node.Operands[0], in.typeOf(0), in.update(1)) }

func reduction(in *instr) { in.update(0) }

// update applies the instruction's operation at the address in operand i, and returns the old elements.
// Each element of a vector is atomic by itself.
func (in *instr) update(i int) (old []value) {
	in.checkPolicy(i + 2)
	at := in.locateWritable(in.node.Operands[i])
	operands := in.readAll(in.node.Operands[i+1], in.typeOf(i+1), in.vectorLength())
	if in.typ == b128 {
		return in.intrinsic(exchange128, in.generic(at), operands[0], operands[1])
	}
	if len(operands) > 1 { // Only a load can check the vector as a whole, which must be aligned to its full size.
		in.load(&ssa.Access{Space: at.space, Elem: in.typ.elem(), Count: len(operands), Ordering: in.relaxed()}, at.address)
	}
	for n, operand := range operands {
		old = append(old, in.updateElement(location{at.space, at.address.plus(int64(n * in.typ.size()))}, operand))
	}
	return old
}

// relaxed is the ordering of a load that only prepares an atomic.
func (in *instr) relaxed() ssa.Ordering {
	return ssa.Ordering{Order: ssa.Relaxed, Scope: in.ordering(ssa.Relaxed).Scope}
}

func (in *instr) updateElement(at location, operand value) value {
	if in.typ.element().bits > 16 {
		return in.atomicAt(at, in.atomicOp(), operand)
	}
	seen := newTemporary(in.load(&ssa.Access{Space: at.space, Elem: in.typ.elem(), Count: 1, Ordering: in.relaxed()}, at.address)[0])
	in.repeat(func() value {
		old := seen.get()
		seen.set(in.atomicAt(at, ssa.AtomicCompareSwap, old, in.combineHalves(old, operand)))
		return seen.get().eq(old)
	})
	return seen.get()
}

// combineHalves applies the instruction's operation to half-precision numbers or pairs of them.
func (in *instr) combineHalves(x, y value) value {
	t := in.typ.element()
	op := either(in.has("add"), ssa.OpFAdd, either(in.has("min"), ssa.OpFMin, ssa.OpFMax))
	var results []value
	for i := range in.typ.bits / t.bits {
		results = append(results, encode(decode(x.part(t, i), t).op(op, decode(y.part(t, i), t)), t, ssa.Nearest))
	}
	return pack(t.bits, results...)
}

func (in *instr) atomicAt(at location, op ssa.AtomicOp, operands ...value) value {
	access := &ssa.Access{Space: at.space, Elem: in.typ.elem(), Count: 1, Atomic: op, Ordering: in.ordering(ssa.Relaxed)}
	return in.wrap(in.build.Emit(ssa.OpAtomic, access.Elem.Type(), 0, access, unwrap(append([]value{at.address}, operands...))...))
}

var compareSwap128 = &ssa.Intrinsic{Method: "AtomicCompareSwap128", Results: []ssa.Type{ssa.I64, ssa.I64}, Observes: true}

func compareAndSwap(in *instr) {
	in.checkPolicy(4)
	at := in.locateWritable(in.node.Operands[1])
	operands := append(in.readAll(in.node.Operands[2], in.typeOf(2), 1), in.readAll(in.node.Operands[3], in.typeOf(3), 1)...)
	if in.typ == b128 {
		in.writeAll(in.node.Operands[0], in.typeOf(0), in.intrinsic(compareSwap128, append([]value{in.generic(at)}, operands...)...))
	} else {
		in.set(0, in.atomicAt(at, ssa.AtomicCompareSwap, operands...))
	}
}
