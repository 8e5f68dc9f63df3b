package golang_test

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/dave/jennifer/jen"

	"github.com/ptxgo/ptxgo/compiler/ssa"
	"github.com/ptxgo/ptxgo/gen/golang"
)

var seed = flag.Uint64("seed", 1, "the seed of the random functions")

var (
	scalars = []ssa.Type{ssa.Pred, ssa.I32, ssa.I64, ssa.F32, ssa.F64}

	// Names that Go or the printer has a use for.
	awkwardNames = []string{"%r1", "%r1", "%r1_2", "func", "t", "uint32", "nil", "math", "$1", "_", "at", "", "randomPTX_f0"}

	edgeBits = []uint64{
		0, 0, 1, 2, 31, 32, 63, 64, 1 << 31, 1<<31 - 1, 1 << 63, math.MaxUint64, math.MaxUint64 - 6,
		0x3f800000, 0xc0490fdb, 0x7f800000, 0x7f7fffff, 0x3ff0000000000001, 0xfff0000000000000,
	}
)

// generator builds a function with arbitrary arithmetic and arbitrary, often irreducible, flow.
type generator struct {
	*ssa.Builder
	rand      *rand.Rand
	variables map[ssa.Type][]*ssa.Variable
	fuel      *ssa.Variable // bounds the back edges taken
}

func pick[T any](r *rand.Rand, items []T) T { return items[r.IntN(len(items))] }

// randomFunction takes an I32 and an I64, and returns one value of each type.
func randomFunction(r *rand.Rand, name string) *ssa.Func {
	fn := ssa.NewFunc(name)
	fn.Results = scalars
	g := generator{ssa.NewBuilder(fn), r, map[ssa.Type][]*ssa.Variable{}, &ssa.Variable{Type: ssa.I32}}
	g.initialise(fn.NewParam(ssa.I32, "range"), fn.NewParam(ssa.I64, ""))
	blocks := make([]*ssa.Block, 2+r.IntN(14))
	for i := range blocks {
		blocks[i] = fn.NewBlock()
		blocks[i].Name = pick(r, awkwardNames)
	}
	g.Jump(blocks[0])
	for i, block := range blocks {
		g.Block = block
		for range r.IntN(5) {
			t := pick(r, scalars)
			g.Write(pick(r, g.variables[t]), g.expression(t, r.IntN(4)))
		}
		g.end(blocks, i)
	}
	g.Finish()
	return fn
}

func (g generator) initialise(small, large *ssa.Value) {
	g.Write(g.fuel, g.Int(ssa.I32, 20))
	for _, first := range []*ssa.Value{g.OpImm(ssa.OpLtS, small, 0), small, large, g.Convert(ssa.OpSToF, ssa.F32, small), g.Convert(ssa.OpSToF, ssa.F64, large)} {
		for range 2 {
			x := &ssa.Variable{Type: first.Type, Name: pick(g.rand, awkwardNames)}
			g.variables[x.Type] = append(g.variables[x.Type], x)
			g.Write(x, first)
		}
	}
}

func (g generator) end(blocks []*ssa.Block, i int) {
	ahead := blocks[i+1 : min(i+5, len(blocks))]
	switch choice := g.rand.IntN(10); {
	case len(ahead) == 0 || choice == 0 && i > 3:
		var results []*ssa.Value
		for _, t := range scalars {
			results = append(results, g.expression(t, g.rand.IntN(2)))
		}
		g.Return(results...)
	case choice < 3:
		g.Jump(pick(g.rand, ahead))
	case choice < 7:
		g.If(g.expression(ssa.Pred, 2), ahead[0], pick(g.rand, ahead))
	default:
		g.Write(g.fuel, g.OpImm(ssa.OpAdd, g.Read(g.fuel), -1))
		again := g.Op(ssa.OpAnd, g.Op(ssa.OpLtS, g.Int(ssa.I32, 0), g.Read(g.fuel)), g.expression(ssa.Pred, 1))
		g.If(again, blocks[max(0, i-g.rand.IntN(6))], ahead[0])
	}
}

func (g generator) expression(t ssa.Type, depth int) *ssa.Value {
	if depth == 0 && g.rand.IntN(4) == 0 {
		return g.Func.Const(t, pick(g.rand, edgeBits))
	}
	if depth == 0 {
		return g.Read(pick(g.rand, g.variables[t]))
	}
	for {
		op, operand, rounding := pick(g.rand, ssa.Ops(ssa.Arithmetic)), pick(g.rand, scalars), ssa.Rounding(max(0, g.rand.IntN(9)-4))
		showsNaN := op == ssa.OpBitcast && operand.IsFloat()
		if ssa.MeaningOf(op, t, operand, rounding) == nil || showsNaN {
			continue
		}
		args := make([]*ssa.Value, op.Arity())
		for i := range args {
			args[i] = g.expression(operandType(op, i, t, operand), g.rand.IntN(depth))
		}
		if !op.Has(ssa.Rounds) {
			rounding = ssa.Nearest
		}
		return g.Emit(op, t, int64(rounding), nil, args...)
	}
}

func operandType(op ssa.Op, i int, result, first ssa.Type) ssa.Type {
	switch {
	case i > 0 && op == ssa.OpSelect:
		return result
	case i > 0 && op.Has(ssa.Shifts):
		return ssa.I32
	}
	return first
}

// interpret returns the results of fn as the test program prints them.
func interpret(fn *ssa.Func, args ...uint64) string {
	values := make([]uint64, fn.ValueCount())
	read := func(operands []*ssa.Value) (bits []uint64) {
		for _, v := range operands {
			if constant, ok := v.Const(); ok {
				values[v.ID] = constant
			}
			bits = append(bits, values[v.ID])
		}
		return bits
	}
	for i, param := range fn.Params {
		values[param.ID] = args[i]
	}
	for b := fn.Entry(); ; {
		for _, v := range b.Values[len(b.Phis()):] {
			values[v.ID] = ssa.Eval(v.Op, v.Type, v.Args[0].Type, v.Rounding(), read(v.Args)...)
		}
		controls := read(b.Controls)
		if b.Kind == ssa.Return {
			return fmt.Sprint(controls[0] != 0, controls[1], controls[2], math.Float32frombits(uint32(controls[3])), math.Float64frombits(controls[4]))
		}
		next := b.Succs[0]
		if b.Kind == ssa.If && controls[0] == 0 {
			next = b.Succs[1]
		}
		updated := slices.Clone(values)
		for _, phi := range next.Phis() {
			updated[phi.ID] = read(phi.Args)[next.PredIndex(b)]
		}
		b, values = next, updated
	}
}

func TestRandomFunctionsPassVetAndAgreeWithEval(t *testing.T) {
	r := rand.New(rand.NewPCG(*seed, 0))
	module := &ssa.Module{}
	var calls []jen.Code
	var want []string
	for i := range 300 {
		fn := randomFunction(r, fmt.Sprint("f", i))
		if err := ssa.Verify(fn); err != nil {
			t.Fatal(err)
		}
		module.Planned = append(module.Planned, fn)
		for range 3 {
			small, large := uint32(r.Int32N(200)-100), r.Uint64()>>r.IntN(64)
			calls = append(calls, jen.Qual("fmt", "Println").Call(jen.Id("inputPTX_"+fn.Name).Call(jen.Nil(), jen.Lit(small), jen.Lit(large))))
			want = append(want, interpret(fn, uint64(small), large))
		}
	}
	file := portable(module, "main", golang.Render(func(f *jen.File) { f.Func().Id("main").Params().Block(calls...) }))

	goTool(t, file, "vet")
	got := strings.Split(goTool(t, file, "run"), "\n")
	for i := range want {
		if got[i] != want[i] {
			t.Fatalf("got %s, want %s from\n%s", got[i], want[i], module.Planned[i/3].Text())
		}
	}
}

// goTool returns what a go command prints for the file, which it sees as part of this module.
func goTool(t *testing.T, file []byte, args ...string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "generated.go")
	if err := os.WriteFile(path, file, 0o666); err != nil {
		t.Fatal(err)
	}
	output, err := exec.Command("go", append(args, path)...).CombinedOutput()
	if err != nil {
		t.Fatalf("go %s: %v\n%s", args[0], err, output)
	}
	return string(output)
}
