package simd

import "github.com/ptxgo/ptxgo/compiler/ssa"

// Rarely builds "if cond { body }" with the body out of the way.
func (b *Builder) Rarely(cond *ssa.Value, body func()) {
	b.Mostly(func() {}, body, b.Op(ssa.OpNot, cond))
}

// Mostly is Either with the second arm out of the way.
func (b *Builder) Mostly(usual, rare func(), conds ...*ssa.Value) {
	b.Either(usual, func() {
		b.Block.Cold = true
		rare()
	}, conds...)
}

// Either builds "if all of conds { then } else { otherwise }".
func (b *Builder) Either(then, otherwise func(), conds ...*ssa.Value) {
	away, after := b.NewBlock(), b.NewBlock()
	for _, cond := range conds {
		b.Unless(cond, away)
	}
	then()
	b.Jump(after)
	b.Block = away
	otherwise()
	b.Continue(after)
}

// EachLane builds a loop that runs body for each of lanes, of which there must be one, in rising order.
func (b *Builder) EachLane(lanes *ssa.Value, body func(lane *ssa.Value)) {
	if b.Lanes == 1 {
		body(b.Int(ssa.I32, 0))
		return
	}
	b.Drain(lanes, func(left *ssa.Value) *ssa.Value {
		body(b.LowestLane(left))
		return b.Op(ssa.OpAnd, left, b.OpImm(ssa.OpAdd, left, -1))
	})
}

// Drain builds a loop that runs body until it leaves none of lanes, of which there must be one.
func (b *Builder) Drain(lanes *ssa.Value, body func(left *ssa.Value) (stillLeft *ssa.Value)) {
	left := &ssa.Variable{Type: ssa.I32}
	b.Write(left, lanes)
	head, after := b.NewBlock(), b.NewBlock()
	b.Continue(head)
	b.Write(left, body(b.Read(left)))
	b.If(b.IsEmpty(b.Read(left)), after, head)
	b.Block = after
}
