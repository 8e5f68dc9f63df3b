package arm64

// A set of lanes is bits in a general register, and NEON has no instruction that makes those from a mask.
// So this file takes the masks of a whole group across in one move, and asks whether any or all lanes are set without making bits.

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// maskPart is a mask whose lanes are the bits of a set from first on.
type maskPart struct {
	mask  *ssa.Value
	first int
}

func (p maskPart) bits() uint32 { return (1<<p.mask.Type.Lanes() - 1) << p.first }

func bitsOf(parts []maskPart) (bits uint32) {
	for _, part := range parts {
		bits |= part.bits()
	}
	return bits
}

// maxPartDepth is as deep as a balanced tree of shifts and ors for a warp.
const maxPartDepth = 8

// maskParts returns the masks whose bits v puts side by side, or nil if v is anything else.
func (s *selector) maskParts(v *ssa.Value) []maskPart {
	return s.partsWithin(v, 0, maxPartDepth)
}

func (s *selector) partsWithin(v *ssa.Value, first, depth int) []maskPart {
	if v.Type != ssa.I32 || !s.IsLocal(v) || depth < maxPartDepth && !s.IsPrivate(v) || depth == 0 {
		return nil
	}
	switch v.Op {
	case ssa.OpMaskBits:
		if first+v.Args[0].Type.Lanes() <= ssa.WarpSize {
			return []maskPart{{v.Args[0], first}}
		}
	case ssa.OpShl:
		if count, ok := v.Args[1].Const(); ok && count < ssa.WarpSize {
			return s.partsWithin(v.Args[0], first+int(count), depth-1)
		}
	case ssa.OpOr:
		low, high := s.partsWithin(v.Args[0], first, depth-1), s.partsWithin(v.Args[1], first, depth-1)
		if low != nil && high != nil && bitsOf(low)&bitsOf(high) == 0 {
			return append(low, high...)
		}
	}
	return nil
}

// maskBits keeps in each lane the bit that stands for it, and sums the lanes. It first merges the masks in pairs, if their bits fit in 16.
func (s *selector) maskBits(parts []maskPart) operand {
	all := bitsOf(parts)
	inverted := !slices.ContainsFunc(parts, func(p maskPart) bool { return !s.cheaper(p.mask).inverted })
	mask := func(p maskPart) operand {
		if inverted {
			return s.inverses[p.mask.ID]
		}
		return s.reg(p.mask)
	}
	size, lanes := 4, s4
	if len(parts)%2 == 0 && all < 1<<16 {
		size, lanes = 2, h8
	}
	var merged operand
	for group := range slices.Chunk(parts, 4/size) {
		x := mask(group[0])
		if len(group) == 2 {
			x = s.binary("VUZP1", h8, x, mask(group[1]))
		}
		if weights := s.table(size, weightsOf(group)...); merged.exists() {
			merged = s.accumulate("VBIT", b16, merged, weights, x)
		} else {
			merged = s.binary("VAND", b16, x, weights)
		}
	}
	bits := s.op(ssa.I32, "FMOVS", s.resize("VADDV", lanes, "", merged))
	if inverted {
		return s.op(ssa.I32, "EORW", imm(int64(all)), bits)
	}
	return bits
}

// weightsOf returns the bit that each word of some masks stands for. Of a lane of two words, only the first has one.
func weightsOf(parts []maskPart) (weights []uint64) {
	for _, part := range parts {
		for lane := range part.mask.Type.Lanes() {
			if weights = append(weights, 1<<(part.first+lane)); laneSize(part.mask.Type) == 8 {
				weights = append(weights, 0)
			}
		}
	}
	return weights
}

// anyOrAll returns the condition that the bits of parts are n, if that is none or all of them.
func (s *selector) anyOrAll(parts []maskPart, n uint32) (_ condition, ok bool) {
	if parts == nil || n != 0 && n != bitsOf(parts) {
		return condition{}, false
	}
	var differing polarised
	for i, part := range parts {
		mask := s.cheaper(part.mask)
		if n != 0 {
			mask = mask.not()
		}
		if i > 0 {
			mask = s.or(differing, mask)
		}
		differing = mask
	}
	// Narrowing is quicker than a reduction across lanes, and leaves all of them in one word.
	narrow := s.op(ssa.I64, "FMOVD", s.resize("VXTN", s4, h4, differing.operand))
	if differing.inverted {
		return when(equal, "CMN", imm(1), narrow), true
	}
	return isZero(narrow), true
}

func (s *selector) bitsMask(v *ssa.Value) operand {
	own := make([]uint64, words.Lanes())
	for i := range own {
		own[i] = 1 << (int(v.Int) + i*v.Type.Lanes()/len(own))
	}
	bits := s.reg(v.Args[0])
	spread := s.share("spread", bits, 0, func() operand { return s.broadcast(words, bits) })
	return s.binary("VCMTST", s4, spread, s.constant(words, own...))
}
