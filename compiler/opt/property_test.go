package opt_test

import (
	"flag"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/ptxgo/ptxgo/compiler/analysis"
	"github.com/ptxgo/ptxgo/compiler/opt"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

var funcCount = flag.Int("funcs", 250, "how many random functions of each kind to optimise")

var passes = map[string]func(*ssa.Func){
	"cse":       opt.CSE,
	"flow":      opt.SimplifyFlow,
	"fold":      opt.Fold,
	"forward":   opt.ForwardLoads,
	"ifconvert": opt.IfConvert,
	"inline":    func(f *ssa.Func) { opt.Inline(f, func(*ssa.Func) bool { return true }) },
	"licm":      opt.LICM,
	"nest":      opt.SeparateLoops,
	"products":  opt.FuseProducts,
	"locals":    opt.PromoteLocals,
	"reducible": opt.MakeReducible,
	"rounding":  opt.ExpandRounding,
	"spaces":    opt.InferSpaces,
	"strength":  opt.ReduceStrength,
}

func TestPassesKeepMeaning(t *testing.T) {
	anyLevel := []string{"fold", "cse", "licm", "flow"}
	for name, test := range map[string]struct {
		recipe
		passes []string
	}{
		"arithmetic": {recipe{blocks: 1}, []string{"fold", "cse", "rounding"}},
		"flow":       {recipe{blocks: 9}, append([]string{"ifconvert", "reducible"}, anyLevel...)},
		"vectors":    {recipe{blocks: 2, lanes: 4}, anyLevel},
		"memory":     {recipe{blocks: 3, memory: true}, append([]string{"locals", "spaces", "forward"}, anyLevel...)},
	} {
		t.Run(name, func(t *testing.T) {
			for seed := range uint64(*funcCount) {
				r := rand.New(rand.NewPCG(seed, 0))
				f := randomFunc(r, test.recipe)
				for range 8 {
					checkPass(t, r, f, pick(r, test.passes...), 4)
				}
			}
		})
	}
}

// checkPass runs a pass on f, and compares the function before and after it on random arguments.
func checkPass(t *testing.T, r *rand.Rand, f *ssa.Func, name string, trials int) {
	t.Helper()
	before := f.Clone()
	passes[name](f)
	fail := func(problem ...any) {
		t.Helper()
		t.Fatalf("%s: %x\nbefore:\n%s\nafter:\n%s", name, problem, before.Text(), f.Text())
	}
	if err := ssa.Verify(f); err != nil {
		t.Error(err)
		fail()
	}
	if analysis.FindLoops(f).Irreducible && (name == "reducible" || !analysis.FindLoops(before).Irreducible) {
		t.Error("the flow is irreducible")
		fail()
	}
	for range trials {
		var args []lanes
		for _, param := range f.Params {
			args = append(args, randomLanes(r, param.Type))
		}
		if got, want := run(f, args), run(before, args); !reflect.DeepEqual(got, want) {
			t.Errorf("on %x\n got %x %x %v\nwant %x %x %v", args, got.Results, got.Shared, got.Faulted, want.Results, want.Shared, want.Faulted)
			fail()
		}
	}
}

// function returns a function of the given parameters that returns what body builds.
func function(body func(b *ssa.Builder, params []*ssa.Value) *ssa.Value, params ...ssa.Type) *ssa.Func {
	f := ssa.NewFunc("f")
	for _, t := range params {
		f.NewParam(t, "")
	}
	b := ssa.NewBuilder(f)
	result := body(b, f.Params)
	f.Results = []ssa.Type{result.Type}
	b.Return(result)
	return f
}

func forbid(t *testing.T, f *ssa.Func, forbidden func(*ssa.Value) bool) {
	t.Helper()
	for v := range f.Values {
		if forbidden(v) {
			t.Fatalf("%s is left in\n%s", v.Op, f.Text())
		}
	}
}

func TestDivisionByConstants(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	for range 4 * *funcCount {
		op, typ := pick(r, ssa.OpDivS, ssa.OpDivU, ssa.OpRemS, ssa.OpRemU), pick(r, ssa.I32, ssa.I64)
		f := function(func(b *ssa.Builder, x []*ssa.Value) *ssa.Value {
			return b.OpImm(op, b.OpImm(ssa.OpShrU, x[0], pick(r, 0, r.Int64N(64))), int64(randomBits(r, typ)))
		}, typ)
		checkPass(t, r, f, "fold", 40)
		forbid(t, f, func(v *ssa.Value) bool { return v.Op == op })
	}
}

func TestExpandRounding(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	check := func(f *ssa.Func) {
		checkPass(t, r, f, "rounding", 2**funcCount)
		checkPass(t, r, f, "fold", *funcCount)
		forbid(t, f, func(v *ssa.Value) bool { return !ssa.InLanes(v.Op, v.Rounding()) })
	}
	for _, direction := range []ssa.Rounding{ssa.TowardZero, ssa.Down, ssa.Up} {
		for _, typ := range []ssa.Type{ssa.F32, ssa.F64} {
			for _, op := range ssa.Ops(ssa.Rounds) {
				for _, operand := range scalars {
					if ssa.MeaningOf(op, typ, operand, direction) == nil || op == ssa.OpFMA && typ == ssa.F64 {
						continue
					}
					check(function(func(b *ssa.Builder, x []*ssa.Value) *ssa.Value {
						return b.Emit(op, typ, int64(direction), nil, x[:op.Arity()]...)
					}, operand, operand, operand))
				}
			}
			for _, addend := range []float64{12582913, -600} {
				check(function(func(b *ssa.Builder, x []*ssa.Value) *ssa.Value {
					clamped := b.Op(ssa.OpFMin, b.Op(ssa.OpFMax, x[0], b.Float(typ, -1)), b.Float(typ, 1))
					return b.Rounded(ssa.OpFMA, direction, clamped, b.Float(typ, 252), b.Float(typ, addend))
				}, typ))
			}
		}
	}
}
