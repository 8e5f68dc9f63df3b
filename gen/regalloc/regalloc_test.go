package regalloc_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ptxgo/ptxgo/gen/regalloc"
)

var classes = []*regalloc.Class{{Regs: []regalloc.Reg{0, 1, 2, 3, 4}, Size: 8, CheapLoads: true}, {Regs: []regalloc.Reg{5, 6, 7, 8, 9, 10}, Size: 32}}

// builder makes structured functions. It gives every variable a phi at every merge.
type builder struct {
	*regalloc.Func
	*rand.Rand
	block     *regalloc.Block
	loop      *regalloc.Loop
	variables []*regalloc.Value
	codes     int
}

func newBuilder(seed uint64) *builder {
	b := &builder{Func: &regalloc.Func{Classes: classes}, Rand: rand.New(rand.NewPCG(seed, 2))}
	b.block = b.NewBlock()
	return b
}

func link(from, to *regalloc.Block) {
	from.Succs, to.Preds = append(from.Succs, to), append(to.Preds, from)
}

func (b *builder) start(cold bool, preds ...*regalloc.Block) {
	b.block = b.NewBlock()
	b.block.Cold, b.block.Loop = cold, b.loop
	for _, pred := range preds {
		link(pred, b.block)
	}
}

func (b *builder) emit(class *regalloc.Class, uses ...*regalloc.Value) *regalloc.Instr {
	in := &regalloc.Instr{Code: b.codes, SideEffect: true, Def: regalloc.Operand{Value: b.NewValue(class, class.Size, regalloc.Computed)}}
	for _, v := range uses {
		in.Uses = append(in.Uses, regalloc.Operand{Value: v})
	}
	b.codes++
	b.block.Instrs = append(b.block.Instrs, in)
	return in
}

func (b *builder) instruction() {
	target := b.IntN(len(b.variables))
	class := b.variables[target].Class
	var uses []*regalloc.Value
	for range b.IntN(4) {
		uses = append(uses, b.variables[b.IntN(len(b.variables))])
	}
	if len(uses) > 0 && uses[0].Class == class && b.IntN(3) == 0 {
		b.variables[target] = uses[0]
		return
	}
	in := b.emit(class, uses...)
	for i := range in.Uses {
		use := &in.Uses[i]
		use.Tied = use.Value.Class == class && b.IntN(3) == 0
		use.Foldable = !use.Tied && b.IntN(2) == 0
	}
	if b.IntN(8) == 0 {
		in.Clobbers = regalloc.SetOf(4, 10)
	}
	b.variables[target] = in.Def.Value
}

func (b *builder) statements(depth int) {
	for range 1 + b.IntN(5) {
		switch b.IntN(1 + 3*min(depth, 1)) {
		case 1:
			b.when(b.block.Cold || b.IntN(2) == 0, func() { b.statements(depth - 1) })
		case 2:
			b.repeat(len(b.variables)/2, func() { b.statements(depth - 1) })
		default:
			b.instruction()
			b.instruction()
		}
	}
}

func (b *builder) when(cold bool, body func()) {
	branch, before := b.block, slices.Clone(b.variables)
	b.start(cold, branch)
	body()
	b.start(branch.Cold, branch, b.block)
	for i, v := range b.variables {
		if v != before[i] {
			b.variables[i] = b.NewValue(v.Class, v.Size, regalloc.Computed)
			b.block.Phis = append(b.block.Phis, regalloc.Phi{Def: b.variables[i], Args: []*regalloc.Value{before[i], v}})
		}
	}
}

// repeat builds a loop that carries the first n variables from one trip to the next.
func (b *builder) repeat(n int, body func()) {
	b.loop = &regalloc.Loop{Parent: b.loop}
	b.start(b.block.Cold, b.block)
	header := b.block
	b.loop.Header = header
	for i, v := range b.variables[:n] {
		b.variables[i] = b.NewValue(v.Class, v.Size, regalloc.Computed)
		header.Phis = append(header.Phis, regalloc.Phi{Def: b.variables[i], Args: []*regalloc.Value{v, nil}})
	}
	body()
	for i, phi := range header.Phis {
		phi.Args[1] = b.variables[i]
	}
	link(b.block, header)
	b.loop = b.loop.Parent
	b.start(header.Cold, b.block)
}

func (b *builder) finish() {
	for _, v := range b.variables {
		b.emit(v.Class, v)
	}
	b.RemoveDeadCode()
}

// place is where an operand is. Before allocation, every value has one of its own.
type place struct {
	reg      regalloc.Reg
	slot, id int
}

// trace follows a random path through f, and returns a digest of what each instruction read.
func trace(t *testing.T, f *regalloc.Func, path uint64, allocated bool) (digests []uint64) {
	contents := map[place]uint64{}
	where := func(o regalloc.Operand) place {
		switch {
		case allocated && o.Reg != regalloc.Memory:
			return place{reg: o.Reg}
		case allocated && o.Value.HasSlot():
			return place{reg: regalloc.Memory, slot: o.Value.Slot(), id: -1}
		}
		return place{reg: regalloc.Memory, id: o.Value.ID}
	}
	read := func(o regalloc.Operand) uint64 {
		if at := where(o); at.reg == regalloc.Memory && !o.Value.HasSlot() {
			return uint64(o.Value.ID)
		}
		return contents[where(o)]
	}
	choices := rand.New(rand.NewPCG(path, 3))
	for b := f.Blocks[0]; ; {
		for _, in := range b.Instrs {
			if allocated {
				checkConstraints(t, in)
			}
			digest := uint64(in.Code + 1)
			for _, use := range in.Uses {
				digest = digest*1_000_003 + read(use)
			}
			for _, r := range slices.Concat(classes[0].Regs, classes[1].Regs) {
				if in.Clobbers.Has(r) {
					delete(contents, place{reg: r})
				}
			}
			contents[where(in.Def)] = digest
			if in.Code != regalloc.Move {
				digests = append(digests, digest)
			}
		}
		if len(b.Succs) == 0 {
			return digests
		}
		next := b.Succs[0]
		if len(b.Succs) == 2 {
			next = b.Succs[choices.IntN(2)]
		}
		var arriving []uint64
		for _, phi := range next.Phis {
			arriving = append(arriving, read(regalloc.Operand{Value: phi.Args[slices.Index(next.Preds, b)]}))
		}
		for i, phi := range next.Phis {
			contents[where(regalloc.Operand{Value: phi.Def})] = arriving[i]
		}
		b = next
	}
}

func checkConstraints(t *testing.T, in *regalloc.Instr) {
	inMemory, wantsTie, tied := 0, false, false
	for _, o := range append(slices.Clip(in.Uses), in.Def) {
		wantsTie, tied = wantsTie || o.Tied, tied || o.Tied && o.Reg == in.Def.Reg
		if o.Reg == regalloc.Memory {
			inMemory++
			if in.Code != regalloc.Move && (!o.Foldable || o.Value.Kind == regalloc.Floating) {
				t.Fatalf("instruction %d has an operand in memory that must not be", in.Code)
			}
		} else if in.Clobbers.Has(o.Reg) || !slices.Contains(o.Value.Class.Regs, o.Reg) {
			t.Fatalf("instruction %d has an operand in register %d", in.Code, o.Reg)
		}
	}
	if inMemory > 1 || tied != wantsTie {
		t.Fatalf("instruction %d has %d operands in memory; tied: %v, want %v", in.Code, inMemory, tied, wantsTie)
	}
}

func TestAllocationKeepsEveryValue(t *testing.T) {
	for seed := range uint64(300) {
		b := newBuilder(seed)
		for range 2 + b.IntN(24) {
			class := classes[b.IntN(2)]
			v := b.emit(class).Def.Value
			if b.IntN(4) == 0 {
				v = b.NewValue(class, class.Size, regalloc.Floating+regalloc.Kind(b.IntN(2)))
			}
			b.variables = append(b.variables, v)
		}
		b.statements(3)
		b.finish()
		checkAllocation(t, b.Func, seed)
	}
}

func checkAllocation(t *testing.T, f *regalloc.Func, seed uint64) {
	t.Helper()
	var want [4][]uint64
	for path := range want {
		want[path] = trace(t, f, uint64(path), false)
	}
	regalloc.Allocate(f)
	for path := range want {
		if diff := cmp.Diff(want[path], trace(t, f, uint64(path), true)); diff != "" {
			t.Fatalf("seed %d, path %d:\n%s", seed, path, diff)
		}
	}
}

// TestManyValuesAcrossManyBlocks makes the allocator prespill values, in a loop too, where they are defined anew on each trip.
func TestManyValuesAcrossManyBlocks(t *testing.T) {
	for seed := range uint64(3) {
		b := newBuilder(seed)
		for range 1000 {
			b.variables = append(b.variables, b.emit(classes[b.IntN(2)]).Def.Value)
		}
		var results []*regalloc.Value
		b.repeat(500, func() {
			for i := range 3000 {
				b.when(b.IntN(2) == 0, func() {
					if i%4 == 0 {
						b.instruction()
					}
				})
				if b.instruction(); i%100 == 0 {
					results = append(results, b.variables...)
				}
			}
		})
		b.finish()
		checkAllocation(t, b.Func, seed)
		if !slices.ContainsFunc(results, func(v *regalloc.Value) bool { return v.Kind != regalloc.Computed }) {
			t.Errorf("seed %d: nothing was prespilled", seed)
		}
	}
}

// TestHotLoopHasNoMoves gives a loop just enough registers for its hot path, a cold path that needs many more,
// and values that are used only after it.
func TestHotLoopHasNoMoves(t *testing.T) {
	b, class := newBuilder(0), classes[1]
	for range 20 {
		b.variables = append(b.variables, b.emit(class).Def.Value)
	}
	constant := b.NewValue(class, class.Size, regalloc.Floating)
	accumulate := func(i int, x *regalloc.Value) {
		in := b.emit(class, x, b.variables[i])
		in.Uses[1].Tied, b.variables[i] = true, in.Def.Value
	}
	b.repeat(4, func() {
		for i := range 4 {
			accumulate(i, constant)
			b.when(true, func() {
				for _, x := range b.variables[4:] {
					accumulate(i, x)
				}
			})
			accumulate(i, b.variables[4])
		}
	})
	b.finish()
	regalloc.Allocate(b.Func)
	for _, block := range b.Blocks {
		inLoop := block.Loop != nil || len(block.Succs) == 1 && block.Succs[0].Loop != nil && block.Preds != nil
		if inLoop && !block.Cold && slices.ContainsFunc(block.Instrs, func(in *regalloc.Instr) bool { return in.Code == regalloc.Move }) {
			t.Errorf("block %d has a move", block.ID)
		}
	}
}
