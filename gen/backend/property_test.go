package backend_test

import (
	"bytes"
	"flag"
	"fmt"
	"slices"
	"testing"

	"github.com/ptxgo/ptxgo/compiler/ssa"
	units "github.com/ptxgo/ptxgo/compiler/target"
	"github.com/ptxgo/ptxgo/gen/backend"
)

var seed = flag.Uint64("seed", 0, "vary the random functions")

// TestOperations holds every operation, on every type, against ssa.Eval.
func TestOperations(t *testing.T) {
	onEachUnit(t, func(t *testing.T, u unit) {
		var trials []trial
		for i, r := range allRecipes(u) {
			g := newGenerator(u, r.name, *seed<<32+uint64(i))
			for range 30 {
				g.output(r.build(g))
			}
			trials = append(trials, g.trial(16))
		}
		runTrials(t, trials)
	})
}

// TestControlFlow runs random programs that have more live values than registers.
func TestControlFlow(t *testing.T) {
	onEachUnit(t, func(t *testing.T, u unit) {
		var trials []trial
		for i := range 60 {
			trials = append(trials, randomProgram(u, *seed<<32+uint64(i), 10).trial(4))
		}
		runTrials(t, trials)
	})
}

// TestTiles runs sums of products that are too many for the registers, and so are done in batches.
func TestTiles(t *testing.T) {
	onEachUnit(t, func(t *testing.T, u unit) {
		var trials []trial
		for i, shape := range [][2]int{{4, 4}, {4, 8}, {5, 7}, {8, 8}} {
			trials = append(trials, tile(u, uint64(i), u.full(ssa.F32), shape[0], shape[1]), tile(u, uint64(i), ssa.F64, shape[0], shape[1]))
		}
		runTrials(t, trials)
		if spill := trials[0].compile("f").Spill; spill > 8*32+64 {
			t.Errorf("a 4x4 tile spills %d bytes, which is more than the results of one batch", spill)
		}
	})
}

func tile(u unit, seed uint64, t ssa.Type, rows, columns int) trial {
	g := newGenerator(u, fmt.Sprint("tile ", rows, columns), seed)
	load := func(t ssa.Type) *ssa.Value {
		return g.Emit(ssa.OpHostLoad, t, inputsOf(t)+8*g.Int64N(24), ssa.ElemOf(t), g.frame())
	}
	sums := slices.Repeat([]*ssa.Value{g.Float(t, 0)}, rows*columns)
	for range 6 {
		var across []*ssa.Value
		for range columns {
			across = append(across, load(t))
		}
		for row := range slices.Chunk(sums, columns) {
			down := load(t.Scalar())
			if t.IsVector() {
				down = g.emit(ssa.OpSplat, t, down)
			}
			for i := range row {
				row[i] = g.Op(ssa.OpFMA, down, across[i], row[i])
			}
		}
	}
	for _, sum := range sums {
		g.output(sum)
	}
	tr := g.trial(1)
	for at := uint64(0); at < inputBytes; at += uint64(t.Size()) { // numbers whose sums are not all NaN
		write(tr.frames[0], frameAddress+uint64(inputsOf(t))+at, t.Size(), uint64(g.Float(t, g.Float64()).Int))
	}
	return tr
}

func TestOutputIsRepeatable(t *testing.T) {
	for _, u := range []unit{unit(units.AVX512), unit(units.NEON)} {
		tr := randomProgram(u, 1, 30).trial(0)
		before := tr.f.Text()
		first, second := tr.compile("f"), tr.compile("f")
		if !bytes.Equal(backend.File("", first), backend.File("", second)) || tr.f.Text() != before {
			t.Errorf("compiling a function again for %s gives another result", u.Name)
		}
	}
}

func BenchmarkCompile(b *testing.B) {
	tr := randomProgram(unit(units.AVX2), 1, 1000).trial(0)
	for b.Loop() {
		tr.compile("f")
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*tr.f.Clone().ValueCount()), "ns/value")
}

// program is a generator with variables, which its branches and loops turn into phis.
type program struct {
	*generator
	recipes   []recipe
	variables []*ssa.Variable
}

func randomProgram(u unit, seed uint64, statements int) *generator {
	p := &program{generator: newGenerator(u, fmt.Sprint("program", seed), seed), recipes: allRecipes(u)}
	types := []ssa.Type{ssa.Pred, u.half(ssa.Pred), u.full(ssa.Pred), ssa.I32, ssa.I64, u.half(ssa.F32)}
	for _, t := range numbers {
		types = append(types, t, u.full(t))
	}
	for range pick(p.generator, 6, 30, 70) {
		x := &ssa.Variable{Type: pick(p.generator, types...)}
		p.variables = append(p.variables, x)
		p.Write(x, p.operand(x.Type))
	}
	for range statements {
		p.statement(3)
	}
	for _, x := range p.variables {
		p.output(p.Read(x))
	}
	return p.generator
}

// scope builds statements whose values are not used after them, except through variables.
func (p *program) scope(depth int) {
	outer := p.pool
	for range 1 + p.IntN(3) {
		p.statement(depth)
	}
	p.pool = outer
}

func (p *program) statement(depth int) {
	switch p.IntN(1 + 7*min(depth, 1)) {
	case 1:
		p.branch(func() { p.scope(depth - 1) }, func() { p.scope(depth - 1) })
	case 2:
		p.When(p.operand(ssa.Pred), func() { p.scope(depth - 1) })
	case 3:
		p.branch(func() { p.scope(0) }, func() {
			p.Block.Cold = true
			p.callOut()
			p.scope(depth - 1)
		})
	case 4, 5:
		p.loop(depth - 1)
	default:
		p.assignments()
	}
}

func (p *program) branch(then, otherwise func()) {
	first, second, after := p.NewBlock(), p.NewBlock(), p.NewBlock()
	p.If(p.operand(ssa.Pred), first, second)
	p.Block = first
	then()
	p.Jump(after)
	p.Block = second
	otherwise()
	p.Continue(after)
}

// loop builds a counted loop that spends the budget. It may have a side exit, and a second entry.
func (p *program) loop(depth int) {
	count := &ssa.Variable{Type: ssa.I32}
	p.Write(count, p.Builder.Int(ssa.I32, 1+p.Int64N(4)))
	head, middle, renew, after := p.NewBlock(), p.NewBlock(), p.NewBlock(), p.NewBlock()
	if p.IntN(10) == 0 {
		p.Unless(p.operand(ssa.Pred), middle)
	}
	p.Continue(head)
	p.scope(depth)
	if p.IntN(3) == 0 {
		p.Unless(p.operand(ssa.Pred), after)
	}
	p.Continue(middle)
	p.scope(0)
	p.Write(count, p.OpImm(ssa.OpSub, p.Read(count), 1))
	p.Unless(p.OpImm(ssa.OpNe, p.Read(count), 0), after)
	p.If(p.Emit(ssa.OpSpend, ssa.Pred, 400_009, nil), renew, head)
	p.Block, renew.Cold = renew, true
	p.callOut()
	p.Jump(head)
	p.Block = after
}

// assignments computes from some variables, and assigns to others. Copies among them make cycles of phis.
func (p *program) assignments() {
	for range 4 {
		p.pool = append(p.pool, p.Read(pick(p.generator, p.variables...)))
	}
	// A long run with few writes gives the scheduler something to do.
	length := pick(p.generator, p.IntN(6), p.IntN(6), p.IntN(6), p.IntN(40))
	for range length {
		v := pick(p.generator, p.recipes...).build(p.generator)
		if v.Type != ssa.Void {
			p.pool = append(p.pool, v)
		}
		if p.IntN(length) == 0 {
			p.output(v)
		}
	}
	p.pool = p.pool[max(0, len(p.pool)-40):]
	for range 1 + len(p.variables)/6 {
		x, y := pick(p.generator, p.variables...), pick(p.generator, p.variables...)
		v := p.operand(x.Type)
		if x.Type == y.Type {
			v = p.Read(y)
			p.Write(y, p.Read(x))
		}
		p.Write(x, v)
	}
}
