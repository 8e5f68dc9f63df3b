package amd64

import (
	"fmt"
	"slices"

	"github.com/ptxgo/ptxgo/compiler/analysis"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// addressDepth is how many levels of additions an address mode looks into.
const addressDepth = 3

// findAddressParts marks the values that would disappear if every address absorbed them.
func (s *selector) findAddressParts(f *ssa.Func) {
	s.addressOnly = make([]bool, f.ValueCount())
	asAddress := make([]int, f.ValueCount())
	for _, b := range slices.Backward(f.Blocks) {
		for _, v := range slices.Backward(b.Values) {
			s.addressOnly[v.ID] = asAddress[v.ID] == s.Uses(v)
			switch {
			case v.Op == ssa.OpAdd && s.addressOnly[v.ID]:
				asAddress[v.Args[0].ID]++
				asAddress[v.Args[1].ID]++
			case v.Op == ssa.OpHostLoad || v.Op == ssa.OpHostLoadMasked || v.Op == ssa.OpHostLoadRepeated ||
				v.Op == ssa.OpHostStore || v.Op == ssa.OpHostStoreMasked || v.Op == ssa.OpPrefetch:
				asAddress[v.Args[0].ID]++
			}
		}
	}
}

// addressMatch is an address mode whose parts are still values.
type addressMatch struct {
	base, index   *ssa.Value
	scale, offset int64
}

// address returns the mode for the access v, which is at its first operand plus its Int.
func (s *selector) address(v *ssa.Value) address {
	if !fitsImmediate(v.Int) {
		return address{base: s.add(ssa.I64, s.reg(v.Args[0]), s.constant(ssa.I64, uint64(v.Int)))}
	}
	m := addressMatch{base: v.Args[0], offset: v.Int}
	for depth := addressDepth; depth > 0; depth-- {
		if deep, ok := s.absorb(addressMatch{offset: v.Int}, v.Args[0], depth); ok && deep.base != nil {
			m = deep
			break
		}
	}
	a := address{scale: m.scale, offset: m.offset}
	if m.base.Op != ssa.OpFrame {
		a.base = s.reg(m.base)
	}
	if m.index != nil {
		a.index = s.freshIndex(m.index)
	}
	return a
}

// freshIndex returns an index, loading it only now if it comes from the frame and is for an OpPack, whose loads then need
// few registers. Neighbours share a load, since a vector that has just been stored is slow to give up its parts.
func (s *selector) freshIndex(v *ssa.Value) operand {
	pack := s.Current()
	if v.Op != ssa.OpZExt || !s.IsPrivate(v) || pack.Op != ssa.OpPack {
		return s.reg(v)
	}
	load := v.Args[0]
	if !s.CanFold(load) || !analysis.IsInFrame(load.Args[0]) || load.Aux != ssa.ElemI32 {
		return s.reg(v)
	}
	both := *load
	both.Int &^= word - 1
	pair := s.share(fmt.Sprint("pair ", pack.ID, load.Args[0].ID, both.Int), operand{}, operand{}, func() operand {
		return s.op(ssa.I64, "MOVQ", at(s.address(&both)))
	})
	if load.Int == both.Int {
		return s.op(ssa.I32, "MOVL", pair)
	}
	return s.inPlace(ssa.I64, "SHRQ", pair, imm(32))
}

func (s *selector) absorb(m addressMatch, v *ssa.Value, depth int) (addressMatch, bool) {
	if n, ok := immediate(v); ok && fitsImmediate(m.offset+n) {
		m.offset += n
		return m, true
	}
	if depth > 0 && v.Op == ssa.OpAdd && s.isWorthAbsorbing(v) {
		if first, ok := s.absorb(m, v.Args[0], depth-1); ok {
			if both, ok := s.absorb(first, v.Args[1], depth-1); ok {
				return both, true
			}
		}
	}
	index, scale := scaled(v)
	switch {
	case scale > 1 && m.index == nil && s.isWorthAbsorbing(v):
		m.index, m.scale = index, scale
	case m.base == nil:
		m.base = v
	case m.index != nil:
		return m, false
	case v.Op == ssa.OpFrame:
		m.base, m.index, m.scale = v, m.base, 1
	default:
		m.index, m.scale = v, 1
	}
	return m, true
}

// isWorthAbsorbing reports whether an address should use v's operands in place of v.
func (s *selector) isWorthAbsorbing(v *ssa.Value) bool {
	if s.readsMemory(v) {
		return false
	}
	return s.addressOnly[v.ID] && (s.Loops.Of(v.Block) == s.Loops.Of(s.Here()) || slices.ContainsFunc(v.Args, isFree))
}

// isFree reports whether v can be part of an address without taking a register.
func isFree(v *ssa.Value) bool { return v.Op == ssa.OpConst || v.Op == ssa.OpFrame }

// readsMemory reports whether v may have a load folded into it. An address must not repeat
// that load, since another goroutine could change the value between a check and the access.
func (s *selector) readsMemory(v *ssa.Value) bool {
	return slices.ContainsFunc(v.Args, func(arg *ssa.Value) bool { return arg.Op == ssa.OpHostLoad && s.Uses(arg) == 1 })
}

// scaled returns v as index*scale, with the largest scale that an address allows.
func scaled(v *ssa.Value) (index *ssa.Value, scale int64) {
	for shift := range int64(4) {
		if v.Op == ssa.OpShl && v.Args[1].IsConst(shift) || v.Op == ssa.OpMul && v.Args[1].IsConst(1<<shift) {
			return v.Args[0], 1 << shift
		}
	}
	return v, 1
}
