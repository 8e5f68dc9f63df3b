package lower

import (
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

type typeKind uint8

const (
	untyped typeKind = iota
	unsigned
	signed
	float
	predicate
)

// scalarType is a type of PTX. Each has one instance, so they compare as pointers.
//
// In SSA, only f32 and f64 are floats; the narrower formats are bits in an I32.
// An operand narrower than its SSA type is extended as its own type says.
type scalarType struct {
	name string
	kind typeKind
	bits int
	half *scalarType // the type of each half of a packed pair
}

var typeNamed = map[string]*scalarType{}

func newType(name string, kind typeKind, bits int) *scalarType {
	typeNamed[name] = &scalarType{name: name, kind: kind, bits: bits}
	return typeNamed[name]
}

func newPair(half *scalarType) *scalarType {
	t := newType(half.name+"x2", untyped, 2*half.bits)
	t.half = half
	return t
}

var (
	pred = newType("pred", predicate, 1)

	b8, b16, b32 = newType("b8", untyped, 8), newType("b16", untyped, 16), newType("b32", untyped, 32)
	b64, b128    = newType("b64", untyped, 64), newType("b128", untyped, 128)

	u8, s8   = newType("u8", unsigned, 8), newType("s8", signed, 8)
	u16, s16 = newType("u16", unsigned, 16), newType("s16", signed, 16)
	u32, s32 = newType("u32", unsigned, 32), newType("s32", signed, 32)
	u64, s64 = newType("u64", unsigned, 64), newType("s64", signed, 64)

	f16, bf16  = newType("f16", float, 16), newType("bf16", float, 16)
	f32, f64   = newType("f32", float, 32), newType("f64", float, 64)
	tf32       = newType("tf32", float, 32)
	e4m3, e5m2 = newType("e4m3", float, 8), newType("e5m2", float, 8)
	f16x2      = newPair(f16)

	// The 6-bit formats always lie in a byte. In a matrix e2m1 does too, in the middle of it.
	e2m3, e3m2       = newType("e2m3", float, 8), newType("e3m2", float, 8)
	e2m1, paddedE2M1 = newType("e2m1", float, 4), &scalarType{name: "e2m1", kind: float, bits: 8}
	ue8m0            = newType("ue8m0", float, 8)

	// mappedF64 is .f64 under map_f64_to_f32: single precision in the low half of a 64-bit register.
	mappedF64 = &scalarType{name: "f64", kind: float, bits: 32}
)

// These types are named by rows of the table alone.
func init() {
	for _, half := range []*scalarType{bf16, u16, s16, e4m3, e5m2, e2m3, e3m2, e2m1, ue8m0, f32} {
		newPair(half)
	}
	newType("b1", untyped, 1)
	newType("u2", unsigned, 2)
	newType("s2", signed, 2)
	newType("u4", unsigned, 4)
	newType("s4", signed, 4)
}

func (t *scalarType) String() string { return "." + t.name }

func (t *scalarType) size() int { return t.bits / 8 }

func (t *scalarType) isSigned() bool { return t.kind == signed }

func (t *scalarType) isInteger() bool { return t.kind == signed || t.kind == unsigned }

// isDeclarable reports whether a variable or a register can have type t.
func (t *scalarType) isDeclarable() bool {
	if t.kind == float || t.half != nil {
		return t == f16 || t == f16x2 || t == f32 || t == f64
	}
	return t.bits >= 8 || t == pred
}

// element returns the type of each half of a pair, or else t.
func (t *scalarType) element() *scalarType {
	if t.half != nil {
		return t.half
	}
	return t
}

// ssaType returns the type that holds t, or each half of a .b128.
func (t *scalarType) ssaType() ssa.Type {
	switch t {
	case pred:
		return ssa.Pred
	case f32, mappedF64:
		return ssa.F32
	case f64:
		return ssa.F64
	}
	return integerType(t.bits)
}

func integerType(bits int) ssa.Type {
	if bits > 32 {
		return ssa.I64
	}
	return ssa.I32
}

// elem returns the format of t in memory, or of each half of a .b128.
func (t *scalarType) elem() ssa.Elem {
	switch {
	case t == s8:
		return ssa.ElemS8
	case t == s16:
		return ssa.ElemS16
	case t.bits == 8:
		return ssa.ElemU8
	case t.bits == 16:
		return ssa.ElemU16
	}
	return ssa.ElemOf(t.ssaType())
}

// resized returns the integer or untyped type that is like t but for its width.
func (t *scalarType) resized(bits int) *scalarType {
	for _, candidate := range []*scalarType{u8, s8, u16, s16, u32, s32, u64, s64} {
		if candidate.kind == t.kind && candidate.bits == bits {
			return candidate
		}
	}
	return bitsType(bits)
}

func bitsType(bits int) *scalarType {
	switch bits {
	case 8:
		return b8
	case 16:
		return b16
	case 32:
		return b32
	case 64:
		return b64
	}
	return b128
}

// limits returns the least and the greatest value of an integer type.
func (t *scalarType) limits() (least int64, greatest uint64) {
	if t.isSigned() {
		return -1 << (t.bits - 1), 1<<(t.bits-1) - 1
	}
	return 0, 1<<t.bits - 1
}

// accepts reports whether a register of type r can be an operand of type t.
func (t *scalarType) accepts(r *scalarType, mayBeWider bool) bool {
	switch {
	case t == mappedF64:
		return f64.accepts(r, mayBeWider)
	case t == pred || r == pred:
		return t == r
	case r.bits < t.bits, r.bits > t.bits && (!mayBeWider || r == b128):
		return false
	case t.half != nil || t.kind == float:
		return t == r || r.kind == untyped && r.half == nil
	case t.kind == untyped || r.kind == untyped:
		return true
	}
	return r.isInteger()
}
