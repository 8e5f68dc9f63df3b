package backend_test

import (
	"testing"

	"github.com/ptxgo/ptxgo/compiler/ssa"
	"github.com/ptxgo/ptxgo/compiler/target"
	"github.com/ptxgo/ptxgo/gen/amd64"
	"github.com/ptxgo/ptxgo/gen/backend"
	"github.com/ptxgo/ptxgo/internal/test/golden"
)

// TestFiles takes small functions through the back end for AVX2. Each has a file in testdata,
// with its SSA at the start and after each pass that changes it, and then its assembly.
func TestFiles(t *testing.T) {
	for name, build := range map[string]func(builder){"legalise": missingOperations, "sink": coldPath, "schedule": twoChains} {
		t.Run(name, func(t *testing.T) {
			b := builder{ssa.NewBuilder(ssa.LanesLevel.NewFunc(name))}
			build(b)
			b.Return()
			b.Finish()
			archive, last := golden.Read(t, "testdata/"+name+".txtar"), ""
			trace := func(pass string, f *ssa.Func) {
				if text := f.Text(); text != last {
					archive.Part(t, pass, text)
					archive, last = golden.Read(t, archive.Path), text
				}
			}
			trace("input", b.Func)
			compiled := amd64.Targets[target.AVX2].Compile(b.Func, name, backend.Options{Verify: true, Trace: trace})
			archive.Part(t, "print", string(backend.File("", compiled)))
		})
	}
}

type builder struct{ *ssa.Builder }

func (b builder) frame() *ssa.Value { return b.Func.Floating(ssa.OpFrame, ssa.I64, 0, nil) }

func (b builder) load(t ssa.Type, offset int64) *ssa.Value {
	return b.Emit(ssa.OpHostLoad, t, offset, ssa.ElemOf(t), b.frame())
}

func (b builder) store(offset int64, v *ssa.Value) {
	b.Emit(ssa.OpHostStore, ssa.Void, offset, ssa.ElemOf(v.Type), b.frame(), v)
}

func missingOperations(b builder) {
	x, y := b.load(ssa.I32, 0), b.load(ssa.I32, 4)
	b.store(0, b.Op(ssa.OpShl, x, y))
	b.store(4, b.Op(ssa.OpShl, x, b.OpImm(ssa.OpAnd, y, 15)))
	long := ssa.I64.Vector(4)
	b.store(32, b.Op(ssa.OpMinU, b.load(long, 32), b.load(long, 64)))
}

func coldPath(b builder) {
	x := b.load(ssa.I32, 0)
	rare, both := b.OpImm(ssa.OpMul, x, 100), b.OpImm(ssa.OpXor, x, 7)
	b.When(b.OpImm(ssa.OpEq, x, 3), func() {
		b.Block.Cold = true
		b.store(4, b.Op(ssa.OpAdd, rare, both))
		b.Emit(ssa.OpCallOut, ssa.Void, ssa.OutOfBudget, nil)
	})
	b.store(8, both)
}

func twoChains(b builder) {
	t := ssa.F32.Vector(8)
	var ends []*ssa.Value
	for i := range int64(2) {
		x := b.load(t, 32*i)
		sum := x
		for range 11 {
			sum = b.Op(ssa.OpFMA, sum, x, b.Float(t, 1))
		}
		ends = append(ends, sum)
	}
	b.store(0, b.Op(ssa.OpFAdd, ends...))
}
