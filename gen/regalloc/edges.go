package regalloc

import "slices"

// resolveEdges adds the moves that turn the registers at the end of each block into those that its
// successors start with. It returns the blocks that it has put on edges to hold them.
func (a *allocator) resolveEdges() (edges []*Block) {
	blocks := a.Blocks
	for _, b := range blocks {
		for i, pred := range b.Preds {
			moves := a.edgeMoves(pred, b, i)
			switch {
			case len(moves) == 0:
			case len(pred.Succs) == 1:
				pred.Instrs = append(pred.Instrs, moves...)
			default:
				edge := a.NewBlock()
				edge.Instrs, edge.Cold, edge.Preds, edge.Succs = moves, pred.Cold || b.Cold, []*Block{pred}, []*Block{b}
				edges = append(edges, edge)
			}
		}
		b.Phis = nil
	}
	for _, edge := range edges {
		pred, succ := edge.Preds[0], edge.Succs[0]
		succ.Preds[a.edge(pred, succ)] = edge
		pred.Succs[slices.Index(pred.Succs, succ)] = edge
	}
	a.Blocks = blocks
	return edges
}

func (a *allocator) edgeMoves(pred, b *Block, edge int) []*Instr {
	exit, entry, live := a.blocks[pred.ID].exit, a.blocks[b.ID].entry, a.blocks[b.ID].liveIn
	s := parallelMove{spares: a.spares}
	deliver := func(to, from *Value) {
		source := Operand{Value: from, Reg: exit.find(from)}
		if r := entry.find(to); r != Memory {
			if from.Kind != Computed && source.Reg != r {
				source.Reg = Memory // making it again waits for nothing, and closes no cycle
			}
			s.add(Operand{Value: to, Reg: r}, source)
		}
		if to.Kind == Computed && entry.inMemory(to) && (to.web != from.web || !exit.inMemory(from)) {
			s.add(Operand{Value: to, Reg: Memory}, source)
		}
	}
	for _, phi := range b.Phis {
		if arg := phi.Args[edge]; arg != nil {
			deliver(phi.Def, arg)
		}
	}
	for r := range entry.used.all {
		if v := entry.values[r]; a.infos[v.ID].block != b {
			deliver(v, v)
		}
	}
	for r := range (exit.used &^ exit.clean).all {
		if v := exit.values[r]; a.infos[v.ID].block != b && entry.find(v) == Memory && live.distanceTo(v) != never {
			deliver(v, v)
		}
	}
	moves := s.sequence()
	for _, move := range moves {
		to, from := move.Def.Value, move.Uses[0].Value
		if isSpare := a.infos[from.ID].block == nil; move.Def.Reg == Memory && to.web == from.web && !isSpare {
			a.stores = append(a.stores, store{move, a.edgeFrequency(pred, b)})
		}
	}
	return moves
}

// place identifies a register, a slot or what a floating value is rematerialised from.
type place struct {
	reg Reg
	web *web
}

func (o Operand) place() place {
	if o.Reg != Memory {
		return place{reg: o.Reg}
	}
	return place{Memory, o.Value.web}
}

type transfer struct{ to, from Operand }

// parallelMove turns transfers that happen all at once into moves that happen in turn.
type parallelMove struct {
	spares  map[*Class][2]*Value // slots to break a cycle with, and to borrow a register with
	pending []transfer
	readers map[place]int // how many pending transfers read each place
	settled RegSet        // the registers that hold what they should
	moves   []*Instr
}

func (s *parallelMove) add(to, from Operand) {
	if to.place() == from.place() {
		s.settled |= SetOf(to.Reg)
		return
	}
	if s.readers == nil {
		s.readers = map[place]int{}
	}
	s.pending = append(s.pending, transfer{to, from})
	s.readers[from.place()]++
}

func (s *parallelMove) sequence() []*Instr {
	// Slots go first, while the registers that are yet to be filled can carry values between them.
	slices.SortStableFunc(s.pending, func(x, y transfer) int { return int(min(x.to.Reg, 0) - min(y.to.Reg, 0)) })
	for len(s.pending) > 0 {
		before := len(s.pending)
		s.pending = slices.DeleteFunc(s.pending, s.try)
		if len(s.pending) == before {
			s.breakCycle()
		}
	}
	return s.moves
}

// try makes a transfer unless that would overwrite what another has yet to read.
func (s *parallelMove) try(t transfer) bool {
	if s.readers[t.to.place()] > 0 {
		return false
	}
	s.move(t.to, t.from)
	s.readers[t.from.place()]--
	if t.to.Reg != Memory {
		s.settled |= SetOf(t.to.Reg)
	}
	return true
}

// breakCycle sets one source aside. Every pending transfer is in a cycle, so that source has one reader.
func (s *parallelMove) breakCycle() {
	t := &s.pending[len(s.pending)-1]
	class := t.from.Value.Class
	aside := Operand{Value: s.spares[class][0], Reg: s.freeReg(class)}
	s.move(aside, t.from)
	s.readers[t.from.place()]--
	s.readers[aside.place()]++
	t.from = aside
}

func (s *parallelMove) freeReg(class *Class) Reg {
	for _, r := range class.Regs {
		if !s.settled.Has(r) && s.readers[place{reg: r}] == 0 {
			return r
		}
	}
	return Memory
}

// move copies a value, by way of a register if both places are in memory.
func (s *parallelMove) move(to, from Operand) {
	if to.Reg != Memory || from.Reg != Memory {
		s.moves = append(s.moves, newMove(to.Value, to.Reg, from.Value, from.Reg))
		return
	}
	class := to.Value.Class
	spare := s.spares[class][1]
	via := s.freeReg(class)
	if via == Memory {
		via = class.Regs[0]
		borrowed, saved := Operand{Value: spare, Reg: via}, Operand{Value: spare, Reg: Memory}
		s.move(saved, borrowed)
		defer s.move(borrowed, saved)
	}
	s.move(Operand{Value: to.Value, Reg: via}, from)
	s.move(to, Operand{Value: spare, Reg: via})
}
