package opt

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// nonArithmetic simplifies the operations that move lanes about, and the operands of accesses.
func (fo *folder) nonArithmetic(v *ssa.Value) *ssa.Value {
	switch v.Op {
	case ssa.OpHostLoad, ssa.OpHostLoadMasked, ssa.OpHostStore, ssa.OpHostStoreMasked, ssa.OpHostAtomic:
		fo.displace(v)
	case ssa.OpSplat, ssa.OpPack:
		return fo.pack(v)
	case ssa.OpLane:
		return fo.lane(v.Args[0], int(v.Int))
	case ssa.OpHalf:
		return fo.half(v, v.Args[0])
	case ssa.OpConcat:
		return fo.concat(v, v.Args[0], v.Args[1])
	case ssa.OpPermute, ssa.OpShuffleVector:
		return fo.rearrange(v, v.Args[0], v.Args[1])
	case ssa.OpMaskBits:
		return fo.maskBits(v.Args[0])
	case ssa.OpBitsMask:
		return fo.bitsMask(v, v.Args[0])
	case ssa.OpSpend:
		if v.Block == fo.f.Entry() { // the runtime has just had its turn
			return fo.f.Const(ssa.Pred, 0)
		}
	case ssa.OpLowBits:
		if n, ok := v.Args[1].Const(); ok {
			return fo.imm(ssa.OpAnd, v.Args[0], lowMask(int(n)))
		}
	}
	return nil
}

func (fo *folder) pack(v *ssa.Value) *ssa.Value {
	first := v.Args[0]
	switch {
	case allConstant(v.Args):
		return fo.lanewise(v.Type, func(i int) uint64 { return laneOf(v.Args[i%len(v.Args)], 0) })
	case v.Op == ssa.OpPack && !slices.ContainsFunc(v.Args, func(arg *ssa.Value) bool { return arg != first }):
		return fo.emit(ssa.OpSplat, v.Type, 0, first)
	}
	return nil
}

func (fo *folder) lane(x *ssa.Value, i int) *ssa.Value {
	switch t := x.Type.Scalar(); x.Op {
	case ssa.OpConst:
		return fo.f.Const(t, laneOf(x, i))
	case ssa.OpSplat:
		return x.Args[0]
	case ssa.OpPack:
		return x.Args[i]
	case ssa.OpConcat:
		n := x.Args[0].Type.Lanes()
		return fo.lane(x.Args[i/n], i%n)
	case ssa.OpHalf:
		return fo.emit(ssa.OpLane, t, x.Int*int64(x.Type.Lanes())+int64(i), x.Args[0])
	}
	return nil
}

func (fo *folder) half(v, x *ssa.Value) *ssa.Value {
	switch x.Op {
	case ssa.OpConst:
		return fo.lanewise(v.Type, func(i int) uint64 { return laneOf(x, int(v.Int)*v.Type.Lanes()+i) })
	case ssa.OpConcat:
		return x.Args[v.Int]
	}
	return nil
}

func (fo *folder) concat(v, low, high *ssa.Value) *ssa.Value {
	switch n := low.Type.Lanes(); {
	case allConstant(v.Args):
		return fo.lanewise(v.Type, func(i int) uint64 { return laneOf(v.Args[i/n], i%n) })
	case low.Op == ssa.OpHalf && high.Op == ssa.OpHalf && low.Args[0] == high.Args[0] && low.Int < high.Int:
		return low.Args[0]
	}
	return nil
}

// rearrange simplifies an OpPermute or an OpShuffleVector.
func (fo *folder) rearrange(v, x, y *ssa.Value) *ssa.Value {
	n := x.Type.Lanes()
	sources, source := v.Args[:1], func(i int) int { return int(laneOf(y, i)) % n }
	switch {
	case v.Op == ssa.OpShuffleVector:
		sources, source = v.Args, func(i int) int { return int(v.Aux.(*ssa.Pattern).Lanes[i]) }
	case x.Op == ssa.OpSplat:
		return x
	case y.Op != ssa.OpConst:
		return nil
	}
	if allConstant(sources) {
		return fo.lanewise(v.Type, func(i int) uint64 { return laneOf(sources[source(i)/n], source(i)%n) })
	}
	whole := sources[source(0)/n]
	for i := range v.Type.Lanes() {
		if whole.Type != v.Type || sources[source(i)/n] != whole || source(i)%n != i && whole.Op != ssa.OpSplat {
			return nil
		}
	}
	return whole
}

func (fo *folder) maskBits(mask *ssa.Value) *ssa.Value {
	switch n := mask.Type.Lanes(); mask.Op {
	case ssa.OpConst:
		var bits uint64
		for i := range n {
			bits |= laneOf(mask, i) << i
		}
		return fo.f.Const(ssa.I32, bits)
	case ssa.OpBitsMask:
		return fo.imm(ssa.OpAnd, fo.imm(ssa.OpShrU, mask.Args[0], uint64(mask.Int)), lowMask(n))
	}
	return nil
}

func (fo *folder) bitsMask(v, bits *ssa.Value) *ssa.Value {
	read := lowMask(v.Type.Lanes()) << v.Int
	if k := fo.facts.Of(bits); (k.Must^k.May)&read == 0 {
		return fo.lanewise(v.Type, func(i int) uint64 { return k.Must >> (int(v.Int) + i) })
	}
	if simpler := fo.within(bits, read); simpler != bits {
		return fo.emit(v.Op, v.Type, v.Int, simpler)
	}
	if base, n, ok := withConst(bits, ssa.OpShl); ok && int64(n) <= v.Int {
		return fo.emit(v.Op, v.Type, v.Int-int64(n), base)
	}
	if bits.Op == ssa.OpMaskBits && v.Int == 0 && bits.Args[0].Type == v.Type {
		return bits.Args[0]
	}
	return nil
}
