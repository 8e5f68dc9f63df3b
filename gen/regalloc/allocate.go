package regalloc

import "slices"

// Allocate sets the Reg of every operand, replaces the phis with moves, and puts the blocks in the order
// in which to emit them. It may add blocks on edges. It returns the size of the spill area.
func Allocate(f *Func) (spill int) {
	f.prespillLongest()
	a := newAllocator(f)
	a.estimateFrequencies()
	a.findLiveness()
	a.buildWebs()
	useInfos := slices.Repeat([]useInfo{noUse}, len(f.values))
	for _, b := range slices.Backward(f.Blocks) {
		a.markNextUses(b, useInfos)
		a.propagateHints(b)
	}
	a.hintLoopChains()
	// Each walk shows what a loop has in registers when it repeats, which is what the next starts it with.
	a.walkHot()
	for i := 1; i < maxWalks && slices.ContainsFunc(f.Blocks, a.isUnsettled); i++ {
		a.walkHot()
	}
	for _, b := range f.Blocks {
		if b.Cold {
			a.walkBlock(b)
		}
	}
	for _, b := range f.Blocks {
		b.Instrs = a.blocks[b.ID].code
	}
	edges := a.resolveEdges()
	a.placeStores(edges)
	a.layOut()
	return a.assignSlots()
}

const maxWalks = 3

type allocator struct {
	*Func
	blocks []blockInfo // by ID
	infos  []valueInfo // by ID
	stores []store
	spares map[*Class][2]*Value

	// The state of the walk.
	block    *Block
	now      distance // the index of the current instruction
	regs     registers
	next     [maxRegs]distance // when each register's value is next used
	locked   RegSet            // what the current instruction needs
	reserved RegSet            // what the current loop started with, and will want back
	code     []*Instr

	// Room that is used again for each block.
	candidates []candidate
	scratch    [4]liveSet
}

type blockInfo struct {
	frequency       float64
	edges           []int // for each successor, where the block is among its predecessors
	liveIn, liveOut liveSet
	entry, exit     *registers // nil until it has been walked
	walked          bool       // in the current walk
	code            []*Instr
}

type valueInfo struct {
	block *Block // where it is defined; nil if it floats and is not prespilled
	instr *Instr // nil for a phi
	phi   *Phi
	hint  *Value // a phi that it flows into, whose register it should take

	needsReg bool // some hot instruction cannot read it from memory
}

// registers says what each register holds. A live computed value that is in none is in its slot.
type registers struct {
	values [maxRegs]*Value
	used   RegSet
	clean  RegSet // those whose value is in its slot too, or floats
}

func (s *registers) find(v *Value) Reg {
	for _, r := range v.Class.Regs {
		if s.values[r] == v {
			return r
		}
	}
	return Memory
}

func (s *registers) put(r Reg, v *Value, clean bool) {
	s.drop(r)
	s.values[r] = v
	s.used |= SetOf(r)
	if clean {
		s.clean |= SetOf(r)
	}
}

func (s *registers) drop(r Reg) {
	s.values[r] = nil
	s.used &^= SetOf(r)
	s.clean &^= SetOf(r)
}

// inMemory reports whether the live value v can be had without a register.
func (s *registers) inMemory(v *Value) bool {
	r := s.find(v)
	return r == Memory || s.clean.Has(r)
}

func newAllocator(f *Func) *allocator {
	a := &allocator{Func: f, blocks: make([]blockInfo, len(f.Blocks)), spares: map[*Class][2]*Value{}}
	for _, class := range f.Classes {
		a.spares[class] = [2]*Value{f.NewValue(class, class.Size, Computed), f.NewValue(class, class.Size, Computed)}
	}
	a.infos = make([]valueInfo, len(f.values))
	for _, b := range f.Blocks {
		a.blocks[b.ID].edges = make([]int, len(b.Succs))
	}
	for _, b := range f.Blocks {
		for i, pred := range b.Preds {
			a.blocks[pred.ID].edges[slices.Index(pred.Succs, b)] = i
		}
		for i, phi := range b.Phis {
			a.infos[phi.Def.ID].block, a.infos[phi.Def.ID].phi = b, &b.Phis[i]
		}
		for _, in := range b.Instrs {
			if def := in.Def.Value; def != nil {
				a.infos[def.ID].block, a.infos[def.ID].instr = b, in
			}
			for _, use := range in.Uses {
				if !use.Foldable && !use.Anywhere && !b.Cold {
					a.infos[use.Value.ID].needsReg = true
				}
			}
		}
	}
	return a
}

// edge returns the index of pred among the predecessors of b, of which there may be thousands.
func (a *allocator) edge(pred, b *Block) int {
	return a.blocks[pred.ID].edges[slices.Index(pred.Succs, b)]
}

// walkHot allocates the hot blocks afresh.
func (a *allocator) walkHot() {
	a.stores = nil
	for i := range a.blocks {
		a.blocks[i].walked = false
	}
	for _, v := range a.values {
		v.web.reg = Memory
	}
	for _, b := range a.Blocks {
		if !b.Cold {
			a.walkBlock(b)
		}
	}
}

func (a *allocator) walkBlock(b *Block) {
	info := &a.blocks[b.ID]
	a.block, a.now, a.locked, a.code = b, 0, 0, slices.Grow(info.code[:0], len(b.Instrs))
	a.enter(b)
	if info.entry == nil {
		info.entry, info.exit = new(registers), new(registers)
	}
	*info.entry, a.reserved = a.regs, 0
	if b.Loop != nil {
		a.reserved = a.blocks[b.Loop.Header.ID].entry.used
	}
	for i, in := range b.Instrs {
		a.now = distance(i)
		a.assign(in)
	}
	*info.exit, info.code, info.walked = a.regs, a.code, true
}
