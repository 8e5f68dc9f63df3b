package lower

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// evaluator lowers instructions that set d from a, b and c, and returns a function that runs their SSA.
// The widths are those of the four registers.
func evaluator(t *testing.T, code string, widths ...int) func(...uint64) uint64 {
	t.Helper()
	f := formulaFunc(t, code, widths...)
	return func(args ...uint64) uint64 { return interpret(f, args, func(*ssa.Value) bool { return false }) }
}

func formulaFunc(t *testing.T, code string, widths ...int) *ssa.Func {
	t.Helper()
	var params []string
	for i, width := range widths[1:] {
		params = append(params, fmt.Sprintf(".reg .b%d %c", width, 'a'+i))
	}
	m, err := lowerText(t, "formula.ptx", fmt.Sprintf("%s.func (.reg .b%d d) f(%s) {%s;}", header, widths[0], strings.Join(params, ", "), code))
	check(t, err)
	f := m.Funcs[0]
	if len(f.Blocks) > 1 {
		t.Fatalf("%s has branches", code)
	}
	return f
}

// interpret runs f, and does the chosen operations as a CPU that flushes subnormals would.
func interpret(f *ssa.Func, args []uint64, flushes func(*ssa.Value) bool) uint64 {
	results := make([]uint64, f.ValueCount())
	for i, param := range f.Params {
		results[param.ID] = args[i]
	}
	get := func(v *ssa.Value) uint64 { return either(v.Op == ssa.OpConst, uint64(v.Int), results[v.ID]) }
	for v := range f.Values {
		inFlushMode := flushes(v)
		seen := func(of *ssa.Value, bits uint64) uint64 {
			if inFlushMode && of.Type == ssa.F32 {
				return ssa.Eval(ssa.OpFlush, ssa.F32, ssa.F32, ssa.Nearest, bits)
			}
			return bits
		}
		var operands [3]uint64
		for i, arg := range v.Args {
			operands[i] = seen(arg, get(arg))
		}
		results[v.ID] = seen(v, ssa.Eval(v.Op, v.Type, v.Args[0].Type, v.Rounding(), operands[:]...))
	}
	return get(f.Entry().Controls[0])
}

func TestCorners(t *testing.T) {
	const nan32, nan64 = 0x7FC00000, 0x7FF8 << 48
	words, halves := []int{32, 32, 32, 32}, []int{16, 16, 16, 16}
	for _, test := range []struct {
		code          string
		widths        []int
		a, b, c, want uint64
	}{
		{"add.sat.s32 d, a, b", words, 0x7FFFFFFF, 1, 0, 0x7FFFFFFF},
		{"sub.sat.s32 d, a, b", words, 0x80000000, 1, 0, 0x80000000},
		{"add.s16x2 d, a, b", words, 0x0001FFFF, 0x00010001, 0, 0x00020000},
		{"mul.hi.s16 d, a, b", halves, 0xFFFF, 2, 0, 0xFFFF},
		{"div.s16 d, a, b", halves, 0x8000, 0xFFFF, 0, 0x8000},
		{"mul24.hi.s32 d, a, b", words, 0x12800000, 2, 0, 0xFFFFFF00},
		{"dp2a.hi.s32.u32 d, a, b, c", words, 0xFFFF0002, 0xFF030000, 1000, 1000 + 2*3 - 255},
		{"add.cc.u32 d, a, b; addc.cc.u32 d, a, 0; addc.u32 d, c, 0", words, 0xFFFFFFFF, 1, 7, 8},
		{"sub.cc.u32 d, a, b; subc.u32 d, c, 0", words, 1, 2, 7, 6},
		{"shr.s16 d, a, 100", halves, 0x8000, 0, 0, 0xFFFF},
		{"shf.l.clamp.b32 d, a, b, c", words, 1, 2, 40, 1},
		{"bfe.s32 d, a, b, c", words, 0x80000000, 28, 9, 0xFFFFFFF8},
		{"bfe.s32 d, a, b, c", words, 0xFFFFFFFF, 4, 0, 0},
		{"bfe.s32 d, a, 40, 3", words, 0x3CC69345, 0, 0, 0},
		{"bfe.s32 d, a, 40, 3", words, 0xBCC69345, 0, 0, 0xFFFFFFFF},
		{"bfi.b32 d, a, b, c, 8", words, 0xAB, 0x11111111, 28, 0xB1111111},
		{"bfind.s32 d, a", words, 0xFFFFFFFF, 0, 0, 0xFFFFFFFF},
		{"brev.b64 d, a", []int{64, 64}, 0x3_0000_0001, 0, 0, 0x8000_0000_C000_0000},
		{"fns.b32 d, a, b, c", words, 0xAAAAAAAA, 3, 0xFFFFFFFE, 1},
		{"vshl.u32.u32.u32.clamp.max d, a, b, c", words, 0x80000000, 33, 5, 0},
		{"vabsdiff4.u32.u32.u32.add d, a, b, c", words, 0x01FF0010, 0x02000020, 1, 1 + 1 + 255 + 16},
		{"cvt.sat.u8.s32 d, a", words, 0xFFFFFFFF, 0, 0, 0},
		{"cvt.s8.u32 d, a", words, 0x180, 0, 0, 0xFFFFFF80},
		{"cvt.rzi.s32.f32 d, a", words, nan32, 0, 0, 0},
		{"cvt.rzi.s32.f64 d, a", []int{32, 64}, nan64, 0, 0, 0x80000000},
		{"cvt.rn.bf16.u64 d, a", []int{16, 64}, 0x8080_0000_0000_0001, 0, 0, 0x5F01},
		{"cvt.rn.f16.f64 d, a", []int{16, 64}, 0x3FF0_0200_0000_0001, 0, 0, 0x3C01},
		{"cvt.rn.satfinite.e4m3x2.f32 d, a, b", []int{16, 32, 32}, 0x7F800000, 0xBB000000, 0, 0x7E81},
		{"cvt.sat.f32.f32 d, a", words, nan32, 0, 0, 0},
		{"setp.ne.f32 _|_, a, b; set.ne.u32.f32 d, a, b", words, nan32, 0, 0, 0},
		{"set.ltu.f16x2.f16x2 d, a, b", words, 0x7E004000, 0x3C003C00, 0, 0x3C000000},
		{"mul.f32 d, a, b", words, 0x00800000, 0x3F7FFFFF, 0, 0x00800000},
		{"mul.ftz.f32 d, a, b", words, 0x00800000, 0x3F7FFFFF, 0, 0},
		{"mul.ftz.f32 d, a, b", words, 0x00800001, 0x3F7FFFFE, 0, 0x00800000},
		{"mul.ftz.f16 d, a, b", halves, 0x8400, 0x3BFF, 0, 0x8000},
		{"rcp.rp.ftz.f32 d, a", words, 0x7E800001, 0, 0, 0},
		{"add.f32.f16 d, a, b", []int{32, 16, 32}, 0x3C00, 0x3F800000, 0, 0x40000000},
		{"div.approx.f32 d, a, b", words, 0x7F000000, 0xFF000000, 0, 0x80000000},
		{"ex2.approx.f32 d, a", words, 0xC3150000, 0, 0, 1},
		{"ex2.approx.ftz.f32 d, a", words, 0xC2FC0001, 0, 0, 0},
		{"ex2.approx.ftz.f32 d, a", words, 0x43000000, 0, 0, 0x7F800000},
		{"lg2.approx.f32 d, a", words, 1, 0, 0, 0xC3150000},
		{"sin.approx.f32 d, a", words, 0x80000000, 0, 0, 0x80000000},

		// A GPU gave these, where PTX says otherwise or nothing.
		{"add.cc.u32 d, a, b; subc.u32 d, 0, 0", words, 0, 1, 0, 0xFFFFFFFF},
		{"sub.cc.u32 d, a, b; addc.u32 d, 0, 0", words, 0, 0, 0, 1},
		{"bfe.u64 d, a, b, c", []int{64, 64, 32, 32}, 1, 0, 0x6000000, 1},
		{"bfi.b64 d, a, b, c, 33", []int{64, 64, 64, 32}, 0, 0x41, 0x2000000, 0x41},
		{"cvt.rna.tf32.f32 d, a", words, 0xFF800001, 0, 0, 0xFF800000},
		{"cvt.rna.satfinite.tf32.f32 d, a", words, 0x7F800001, 0, 0, 0x7F7FE000},
		{"ex2.approx.f16 d, a", halves, 0x3C01, 0, 0, 0x4000},
		{"ex2.approx.f16 d, a", halves, 0x4C00, 0, 0, 0x7C00},
		{"ex2.approx.f16 d, a", halves, 0x8001, 0, 0, 0x3C00},
		{"ex2.approx.ftz.bf16 d, a", halves, 0xBC00, 0, 0, 0x3F7E},
		{"rcp.approx.ftz.f64 d, a", []int{64, 64}, 0x4004 << 48, 0, 0, 0x3FD99999 << 32},
		{"rsqrt.approx.ftz.f64 d, a", []int{64, 64}, 0x7FF0<<48 + 1, 0, 0, 0},
	} {
		if got := evaluator(t, test.code, test.widths...)(test.a, test.b, test.c); got != test.want {
			t.Errorf("%s with %#x, %#x, %#x = %#x, want %#x", test.code, test.a, test.b, test.c, got, test.want)
		}
	}
}

// TestIndifference checks that these instructions never make a CPU leave its flush mode, and give the same bits whichever of their operations run in it.
func TestIndifference(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	for _, code := range []string{
		"ex2.approx.ftz.f32 d, a", "lg2.approx.ftz.f32 d, a", "sin.approx.ftz.f32 d, a", "cos.approx.ftz.f32 d, a", "tanh.approx.f32 d, a",
		"rsqrt.approx.ftz.f32 d, a", "sqrt.rn.ftz.f32 d, a", "rcp.approx.ftz.f32 d, a", "div.approx.ftz.f32 d, a, b",
		"max.ftz.f32 d, a, b", "fma.rn.ftz.sat.f32 d, a, b, c", "set.lt.ftz.u32.f32 d, a, b", "slct.ftz.f32.f32 d, a, b, c",
		"cvt.rmi.ftz.f32.f32 d, a", "cvt.rpi.ftz.s32.f32 d, a", "cvt.rni.s32.f32 d, a", "cvt.rn.f16x2.f32 d, a, b",
		"add.f16x2 d, a, b", "mul.f16x2 d, a, b", "fma.rn.f16x2 d, a, b, c", "min.f16x2 d, a, b", "set.le.u32.f16x2 d, a, b",
		"ex2.approx.f16x2 d, a", "ex2.approx.ftz.bf16x2 d, a", "tanh.approx.f16x2 d, a", "tanh.approx.bf16x2 d, a",
	} {
		f := formulaFunc(t, code, 32, 32, 32, 32)
		if f.Holds((*ssa.Value).KeepsSubnormals) {
			t.Errorf("%s keeps subnormals", code)
		}
		for range 3000 {
			args := make([]uint64, 3)
			for i := range args { // small numbers of either size are common
				args[i] = uint64(random.Uint32() &^ []uint32{0, 0x7F80 << 16, 0x7E00 << 16, 0x4000 << 16, 0x7F80_7F80}[random.IntN(5)])
			}
			want := interpret(f, args, func(*ssa.Value) bool { return false })
			if got := interpret(f, args, func(v *ssa.Value) bool { return v.Has(ssa.SeesSubnormals) && random.IntN(2) == 0 }); got != want {
				t.Fatalf("%s with %#x = %#x in the flush mode, want %#x", code, args, got, want)
			}
		}
	}
}

func TestEveryTruthTable(t *testing.T) {
	for table := range uint64(256) {
		run := evaluator(t, fmt.Sprintf("lop3.b32 d, a, b, c, %d", table), 32, 32, 32, 32)
		if got := run(tableA, tableB, tableC) & 0xFF; got != table {
			t.Errorf("table %#x gives %#x", table, got)
		}
	}
}

func TestPermuteByConstantAgreesWithVariable(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	variable := evaluator(t, "prmt.b32 d, a, b, c", 32, 32, 32, 32)
	for range 500 {
		a, b, selector := uint64(random.Uint32()), uint64(random.Uint32()), uint64(random.Uint32())
		got := evaluator(t, fmt.Sprintf("prmt.b32 d, a, b, %d", selector), 32, 32, 32)(a, b)
		if want := variable(a, b, selector); got != want {
			t.Errorf("prmt %#x, %#x, %#x = %#x, want %#x", a, b, selector, got, want)
		}
	}
}

// number returns the value of bits in a format, taking the greatest exponent as one more binade.
func (f format) number(bits uint64) *big.Float {
	exponent, fraction := int(bits>>f.fraction)&(1<<f.exponent-1), bits&(1<<f.fraction-1)
	if exponent > 0 {
		fraction |= 1 << f.fraction
	}
	x := math.Ldexp(float64(fraction), max(exponent, 1)-f.bias()-f.fraction)
	return big.NewFloat(either(bits>>(f.exponent+f.fraction) != 0, -x, x)).SetPrec(1000)
}

// isNearest reports whether bits is x rounded to nearest, ties to even.
func (f format) isNearest(bits uint64, x *big.Float) bool {
	distance := func(bits uint64) *big.Float { d := f.number(bits); return d.Abs(d.Sub(d, x)) }
	size := bits & (1<<(f.exponent+f.fraction) - 1)
	for _, neighbour := range []uint64{either(size > 0, bits-1, bits+1), either(size < uint64(f.exponentMask()), bits+1, bits-1)} {
		if order := distance(bits).Cmp(distance(neighbour)); order > 0 || order == 0 && bits&1 != 0 {
			return false
		}
	}
	return true
}

func TestNarrowArithmeticRoundsOnce(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for _, typ := range []*scalarType{f16, bf16} {
		f := formatOf(typ)
		finite := func() uint64 { // few digits make ties common
			return (random.Uint64N(uint64(f.exponentMask())) | random.Uint64N(2)<<15) &^ (1<<random.IntN(f.fraction) - 1)
		}
		fma := evaluator(t, fmt.Sprintf("fma.rn%v d, a, b, c", typ), 16, 16, 16, 16)
		mul := evaluator(t, fmt.Sprintf("mul%v d, a, b", typ), 16, 16, 16)
		add := evaluator(t, fmt.Sprintf("add%v d, a, b", typ), 16, 16, 16)
		for range 20000 {
			a, b, c := finite(), finite(), finite()
			product := new(big.Float).Mul(f.number(a), f.number(b))
			if !f.isNearest(mul(a, b), product) ||
				!f.isNearest(add(a, b), new(big.Float).Add(f.number(a), f.number(b))) ||
				!f.isNearest(fma(a, b, c), new(big.Float).Add(product, f.number(c))) {
				t.Fatalf("%v of %#x, %#x, %#x: mul %#x, add %#x, fma %#x", typ, a, b, c, mul(a, b), add(a, b), fma(a, b, c))
			}
		}
	}
}

func TestApproximations(t *testing.T) {
	linear := func(low, high float64) func(float64) float64 {
		return func(u float64) float64 { return low + u*(high-low) }
	}
	geometric := func(low, high float64) func(float64) float64 {
		return func(u float64) float64 { return math.Exp2(low + u*(high-low)) }
	}
	for _, test := range []struct {
		name               string
		exact, domain      func(float64) float64
		relative, absolute float64
	}{
		{"ex2.approx", math.Exp2, linear(-160, 127.99), 1.8e-7, 0x1p-150},
		{"ex2.approx.ftz", math.Exp2, linear(-126, 127.99), 1.8e-7, 0},
		{"ex2.approx.ftz", math.Exp2, linear(-1, 1), 1.8e-7, 0},
		{"ex2.approx", math.Exp2, func(u float64) float64 { return math.Floor(linear(-149, 127)(u)) }, 0, 0},
		{"lg2.approx", math.Log2, geometric(-149, 127), 4e-7, 0},
		{"lg2.approx.ftz", math.Log2, geometric(-1, 1), 4e-7, 0},
		{"lg2.approx", math.Log2, func(u float64) float64 { return math.Exp2(math.Floor(linear(-149, 127)(u))) }, 0, 0},
		{"sin.approx", math.Sin, linear(-math.Pi, math.Pi), 0, 4e-7},
		{"cos.approx", math.Cos, linear(-math.Pi, math.Pi), 0, 4e-7},
		{"sin.approx", math.Sin, linear(-100*math.Pi, 100*math.Pi), 0, 4e-5},
		{"tanh.approx", math.Tanh, linear(-8, 8), 9e-5, 0},
		{"tanh.approx", math.Tanh, geometric(-149, 127), 9e-5, 0},
		{"rsqrt.approx", func(x float64) float64 { return 1 / math.Sqrt(x) }, geometric(-149, 127), 1.2e-7, 0},
	} {
		run, random := evaluator(t, test.name+".f32 d, a", 32, 32), rand.New(rand.NewPCG(5, 6))
		for range 30000 {
			x := float32(test.domain(random.Float64()))
			got, want := float64(math.Float32frombits(uint32(run(uint64(math.Float32bits(x)))))), test.exact(float64(x))
			if withinBounds := math.Abs(got-want) <= test.absolute+test.relative*math.Abs(want); !withinBounds {
				t.Errorf("%s(%g) = %g, want %g", test.name, x, got, want)
				break
			}
		}
	}
}
