package randkernel

import "fmt"

// integers gives the class of each width.
var integers = map[int]class{16: b16, 32: b32, 64: b64}

func (g *generator) constant(bits int) string {
	bit := uint64(1) << g.IntN(bits)
	n := pick(g, 0, 1, g.Uint64N(12), g.Uint64N(100), -g.Uint64N(12), bit, bit-1, -bit, g.Uint64())
	return fmt.Sprint(int64(n) << (64 - bits) >> (64 - bits))
}

func (g *generator) operand(bits int) string {
	switch {
	case g.oneIn(4):
		return g.constant(bits)
	case bits == 32 && g.oneIn(4):
		return pick(g, append([]string{g.pooled(uniform), "%x", "%y", "%global"}, g.scope.counters...)...)
	}
	return g.pooled(integers[bits])
}

// update assigns to a pooled register, now and then under a predicate.
func (g *generator) update(c class, opcode string, operands ...any) {
	if g.oneIn(8) {
		opcode = g.word("@ @!") + g.pooled(pred) + " " + opcode
	}
	g.assign(g.pooled(c), opcode, operands...)
}

func (g *generator) integer() {
	bits := pick(g, 16, 32, 32, 32, 64)
	c, number, raw := integers[bits], fmt.Sprint(g.word(".s .u"), bits), fmt.Sprint(".b", bits)
	x, y := g.pooled(c), g.operand(bits)
	switch g.IntN(12) {
	case 0, 1, 2:
		g.update(c, g.word("add add sub sub mul.lo mul.hi min max div rem")+number, x, y)
	case 3, 4:
		g.update(c, g.word("and or xor xor")+raw, x, y)
	case 5:
		g.update(c, g.word("mad.lo mad.lo mad.hi sad")+number, x, y, g.operand(bits))
	case 6, 7:
		g.update(c, pick(g, "shl"+raw, "shr"+number), x, pick[any](g, g.IntN(bits+2), g.compute(b32, "and.b32", g.operand(32), 2*bits-1)))
	case 8:
		g.update(c, pick(g, "not"+raw, "mov"+raw, fmt.Sprint(g.word("neg.s abs.s"), bits)), x)
	case 9:
		g.update(c, "selp"+raw, g.operand(bits), y, g.condition(g.narrower()))
	default:
		g.bitwise()
	}
}

func (g *generator) bitwise() {
	x, y, z := g.pooled(b32), g.operand(32), g.operand(32)
	switch g.IntN(8) {
	case 6:
		g.update(b32, "dp4a"+g.word(".s32 .u32")+g.word(".s32 .u32"), pick(g, x, g.compute(b32, "and.b32", x, 0x0f0f0f0f)), y, z)
	case 0:
		g.update(b32, g.word("popc.b32 clz.b32 brev.b32 bfind.s32 bfind.u32"), x)
	case 1:
		g.update(b32, g.word("popc.b64 clz.b64 bfind.u64"), g.pooled(b64))
	case 2:
		g.update(b32, g.word("bfe.s32 bfe.u32"), x, g.IntN(36), g.IntN(36))
	case 3:
		g.update(b32, g.word("prmt.b32 shf.l.wrap.b32 shf.r.clamp.b32 dp2a.lo.s32.u32"), x, y, z)
	case 4:
		g.update(b32, "lop3.b32", x, y, z, g.IntN(256))
	case 5:
		g.update(b64, g.word("mad.wide.s32 mad.wide.u32"), x, y, g.pooled(b64))
	default:
		g.assign(g.pooled(b32), "add.cc.u32", x, y)
		g.assign(g.pooled(b32), "addc.u32", g.pooled(b32), z)
	}
}

func (g *generator) uniformArithmetic() {
	g.assign(g.pooled(uniform), g.word("add.s32 sub.s32 mul.lo.s32 xor.b32 shr.u32 min.u32"),
		g.pooled(uniform), pick(g, g.agreed(wholeBlock), fmt.Sprint(g.IntN(9))))
}

func (g *generator) rounding() string { return g.word(".rn .rn .rn .rn .rn .rn .rz .rm .rp") }

// floatType returns the last modifiers of an instruction on floats.
func (g *generator) floatType(c class) string {
	if c == f32 && g.fastMath != g.oneIn(6) {
		return ".ftz.f32"
	}
	return "." + c.typ
}

// chain writes arithmetic on one float. In a kernel with .ftz, there is enough to be worth a change of the CPU's mode.
func (g *generator) chain() {
	x := g.compute(f32, "mul.f32", g.pooled(f32), g.word("1.0 1e-19 1e-38"))
	for range 4 + g.IntN(8) {
		x = g.compute(f32, g.word("add.rn sub.rn mul.rn max")+g.floatType(f32), x, g.compute(f32, "fma.rn"+g.floatType(f32), g.pooled(f32), x, x))
	}
	g.update(f32, "mov.f32", x)
}

// sumHalves accumulates pairs of halves, some of them under a condition. Each is below 1, so no NaN can come of them.
func (g *generator) sumHalves() {
	pair := func() string { return g.compute(b32, "and.b32", g.pooled(b32), "0xbbffbbff") }
	sum := g.compute(b32, "mov.b32", g.word("0 0x3c008001"))
	for range 1 + g.IntN(4) {
		g.assign(sum, pick(g, "", "@"+g.pooled(pred)+" ")+"fma.rn.f16x2", pair(), pair(), sum)
	}
	g.update(b32, "mov.b32", sum)
}

func (g *generator) float() {
	c := pick(g, f32, f32, f64)
	typ := g.floatType(c)
	x, y := g.pooled(c), pick(g, g.pooled(c), g.pooled(c), g.word("0.0 1.0 -1.0 0.5 3.25 1e30"))
	switch g.IntN(7) {
	case 0, 1:
		g.update(c, g.word("add sub mul div")+g.rounding()+typ, x, y)
	case 2:
		g.update(c, "fma"+g.rounding()+typ, x, y, g.pooled(c))
	case 3:
		g.update(c, g.word("min max")+typ, x, y)
	case 4:
		g.update(c, g.word("neg abs sqrt.rn rcp.rn")+typ, x)
	case 5:
		g.update(c, "selp."+c.typ, x, y, g.condition(g.narrower()))
	default:
		g.update(f32, g.word("cvt.sat.f32 cvt.rni.f32 cvt.rzi.f32")+".f32", g.pooled(f32))
		g.update(f32, g.word("ex2.approx lg2.approx sin.approx rsqrt.approx")+g.floatType(f32), g.pooled(f32))
	}
}

func (g *generator) convert() {
	bits, other, float := pick(g, 16, 32, 64), pick(g, 8, 16, 32, 64), pick(g, f32, f64)
	c, number := integers[bits], fmt.Sprint(g.word(".s .u"), bits)
	switch g.IntN(8) {
	case 0, 1:
		g.update(c, fmt.Sprint("cvt", number, g.word(".s .u"), other), g.pooled(integers[max(other, 16)]))
	case 2:
		g.update(float, "cvt"+g.rounding()+"."+float.typ+number, g.pooled(c))
	case 3:
		g.update(c, "cvt"+g.word(".rzi .rzi .rni .rmi")+number+"."+float.typ, g.maybeClamped(float))
	case 4:
		g.update(f32, "cvt"+g.rounding()+".f32.f64", g.pooled(f64))
		g.update(f64, "cvt.f64.f32", g.pooled(f32))
	case 5:
		g.update(b16, "cvt.rn.f16.f32", g.withoutNaN(f32, g.pooled(f32)))
		g.update(f32, "cvt.f32.f16", g.pooled(b16))
	case 6:
		g.update(b64, "mov.b64", fmt.Sprintf("{%s, %s}", g.pooled(b32), g.pooled(b32)))
		g.update(f32, "mov.b32", g.pooled(b32))
	default:
		from := pick(g, classes...)
		g.update(b32, "mov.b32", g.asWord(from, g.pooled(from)))
	}
}

// maybeClamped returns a float that may have bounds, near to those of the integers or well inside them.
func (g *generator) maybeClamped(c class) string {
	x := g.pooled(c)
	if g.oneIn(2) {
		x = g.compute(c, "max."+c.typ, x, g.word("0.0 -0.5 -1.0 -2147483648.0 -2147483904.0"))
	}
	if g.oneIn(2) {
		x = g.compute(c, "min."+c.typ, x, g.word("255.0 2147483520.0 2147483648.0 1e18"))
	}
	return x
}

func (g *generator) compare() {
	bits, float := pick(g, 16, 32, 64), pick(g, f32, f64)
	switch g.IntN(3) {
	case 0:
		g.update(pred, fmt.Sprint("setp.", g.word("eq ne lt le gt ge"), g.word(".s .u"), bits), g.pooled(integers[bits]), g.operand(bits))
	case 1:
		g.update(pred, "setp."+g.word("eq ne lt ge ltu geu neu num")+g.floatType(float), g.pooled(float), g.pooled(float))
	default:
		g.update(pred, g.word("and or xor")+".pred", g.pooled(pred), g.condition(g.narrower()))
	}
}
