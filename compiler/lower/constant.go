package lower

import (
	"math"

	"github.com/ptxgo/ptxgo/compiler/ssa"
	"github.com/ptxgo/ptxgo/compiler/syntax"
)

func (b *body) constant(c *syntax.Const, t *scalarType) value {
	if t == pred && c.IsInteger() {
		return b.truth(c.Bits != 0)
	}
	return b.int(ssa.I64, int64(b.module.constantBits(c, t))).as(t)
}

// constantBits returns c in the format of t. Integers are not truncated.
func (m *module) constantBits(c *syntax.Const, t *scalarType) uint64 {
	if t == f64 && m.mapsF64 {
		t = mappedF64
	}
	switch {
	case t.element().kind == float && !t.ssaType().IsFloat():
		panic(invalid(c.Pos, "a constant cannot have the type %v", t).WithHint("move its bits into a .b%d register first", t.bits))
	case c.IsInteger() && t.kind == float:
		panic(invalid(c.Pos, "an integer constant cannot have the type %v", t).WithHint("write it with a decimal point"))
	case c.IsInteger(), c.Kind == syntax.Single && (t == f32 || t == b32), c.Kind == syntax.Double && (t == f64 || t == b64):
		return c.Bits
	case t.ssaType() == ssa.F32:
		return uint64(math.Float32bits(float32(c.Float())))
	case t == f64: // the manual has it converted, and ptxas takes its bits as they are
		panic(unsupported(c.Pos, "a 0f constant as an .f64").WithHint("write it with 0d and 16 digits"))
	}
	panic(invalid(c.Pos, "this floating-point constant cannot have the type %v", t))
}
