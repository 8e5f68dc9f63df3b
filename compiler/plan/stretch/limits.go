package stretch

// This file ends a stretch where a linear value would cross an edge. Numbers are taken to lie on a circle,
// so the distance to an edge is one unsigned difference, whichever side of it the value starts.

import "github.com/ptxgo/ptxgo/compiler/ssa"

// limit ends the stretch before c has risen by more than above, or fallen by more than below.
func (s *Splitter) limit(c course, below, above *ssa.Value) {
	t, zero := c.step.Type, s.Int(c.step.Type, 0)
	falls := s.Op(ssa.OpLtS, c.step, zero)
	room, pace := s.Op(ssa.OpSelect, falls, below, above), s.Op(ssa.OpSelect, falls, s.Op(ssa.OpSub, zero, c.step), c.step)
	steps := s.Op(ssa.OpDivU, room, pace) // which is all ones if it stands still
	if t == ssa.I64 {
		steps = s.Convert(ssa.OpTrunc, ssa.I32, s.OpImm(ssa.OpMinU, steps, ssa.MaxBlockThreads))
	}
	s.Write(s.more, s.Op(ssa.OpMinU, s.Read(s.more), steps))
}

// stayBetween keeps c from falling below low, and from rising to high.
func (s *Splitter) stayBetween(c course, low, high *ssa.Value) {
	s.limit(c, s.Op(ssa.OpSub, c.first, low), s.Op(ssa.OpSub, s.OpImm(ssa.OpAdd, high, -1), c.first))
}

// stayBeside keeps c from passing between edge-1 and edge.
func (s *Splitter) stayBeside(c course, edge *ssa.Value) { s.stayBetween(c, edge, edge) }

// stayInPeriod keeps c from passing a multiple of period, a power of two.
func (s *Splitter) stayInPeriod(c course, period uint64) {
	low := s.OpImm(ssa.OpAnd, c.first, int64(period-1))
	s.limit(c, low, s.OpImm(ssa.OpXor, low, int64(period-1)))
}

// stayWhole keeps v, whose course is c, from wrapping.
func (s *Splitter) stayWhole(v *ssa.Value, c course, signed bool) {
	half := int64(v.Type.SignBit() >> 1)
	if known := s.facts.Of(v); known.Within(0, 2*half-1) || signed && known.Within(-half, half-1) {
		return // It would take a step of more than half the circle, which counts as one the other way.
	}
	edge := uint64(0)
	if signed {
		edge = v.Type.SignBit()
	}
	if !s.whole[wrap{v, signed}] {
		s.whole[wrap{v, signed}] = true
		s.stayBeside(c, s.Func.Const(v.Type, edge))
	}
}

// wrap is the end of the signed or of the unsigned numbers, for some value.
type wrap struct {
	value  *ssa.Value
	signed bool
}

// keepCompare keeps the result of a compare of v, whose course is c, with a steady bound.
func (s *Splitter) keepCompare(op ssa.Op, v *ssa.Value, c course, bound *ssa.Value, comesFirst bool) {
	next := s.OpImm(ssa.OpAdd, bound, 1)
	if op == ssa.OpEq || op == ssa.OpNe {
		s.stayBeside(c, bound)
		s.stayBeside(c, next)
		return
	}
	s.stayWhole(v, c, op == ssa.OpLtS || op == ssa.OpLeS)
	if isStrict := op == ssa.OpLtS || op == ssa.OpLtU; isStrict == comesFirst {
		s.stayBeside(c, bound)
	} else {
		s.stayBeside(c, next)
	}
}
