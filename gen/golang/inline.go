package golang

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/analysis"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// layout says in what shape each value of a function is printed: as a constant, inside
// the expression of its one user, as a statement, or not at all. Its tables are by value ID.
type layout struct {
	folded   map[*ssa.Value]uint64
	uses     []int // by what is printed
	inlined  []bool
	fastPath []bool
	runsOnce func(*ssa.Value) bool // for a block or a launch

	phases map[*ssa.Block]int // what findPhases gives
}

const (
	maxExpression = 10 // in size, to keep lines readable
	maxDistance   = 8  // values that one may move past; Go keeps the order, so more would cost registers
)

// size estimates how much of a line v takes.
func size(v *ssa.Value) int {
	switch {
	case v.Op == ssa.OpFMA:
		return 4
	case v.Op == ssa.OpSelect || v.Op == ssa.OpParam || v.Has(ssa.Reads|ssa.Writes):
		return 3
	}
	return 1
}

func layOut(fn *ssa.Func, role role, nest *analysis.Loops, kernels int) *layout {
	order := nest.Order
	l := &layout{folded: map[*ssa.Value]uint64{}, uses: make([]int, fn.ValueCount()), inlined: make([]bool, fn.ValueCount())}
	l.runsOnce = func(v *ssa.Value) bool { return role == blockFunction && nest.Of(v.Block) == nil }
	l.fastPath, l.phases = chooseFastPaths(fn, nest, kernels), findPhases(fn, role, nest)
	l.inlineInPhases(nest)
	for _, b := range order {
		for _, v := range b.Values {
			if l.fold(v); v.Op == ssa.OpLocals && role != deviceFunction {
				l.folded[v] = 0
			}
		}
	}
	l.countUses(order)
	in := inliner{layout: l, trees: make([]tree, fn.ValueCount())}
	for _, b := range order {
		in.block(b)
	}
	return l
}

func (l *layout) constant(v *ssa.Value) (bits uint64, ok bool) {
	if v.Op == ssa.OpConst {
		return v.Const()
	}
	bits, ok = l.folded[v]
	return bits, ok
}

// fold evaluates what the optimiser, if it ran, has left of constant arithmetic. Go would do it
// with unlimited precision, and refuse what overflows. Its vet also refuses oversize shifts.
func (l *layout) fold(v *ssa.Value) {
	if !v.Op.Has(ssa.Arithmetic) {
		return
	}
	if v.Op == ssa.OpShl || v.Op == ssa.OpShrU {
		if count, ok := l.constant(v.Args[1]); ok && count >= uint64(v.Type.Bits()) {
			l.folded[v] = 0
			return
		}
	}
	var args [3]uint64
	for i, arg := range v.Args {
		bits, ok := l.constant(arg)
		if !ok {
			return
		}
		args[i] = bits
	}
	l.folded[v] = ssa.Eval(v.Op, v.Type, v.Args[0].Type, v.Rounding(), args[:len(v.Args)]...)
}

// countUses counts only the uses that will be printed, because Go refuses a variable that is never read.
func (l *layout) countUses(order []*ssa.Block) {
	var work []*ssa.Value
	use := func(values []*ssa.Value) {
		for _, v := range values {
			if _, ok := l.constant(v); ok {
				continue
			}
			if !l.isPrinted(v) {
				work = append(work, v)
			}
			l.uses[v.ID]++
		}
	}
	for _, b := range order {
		use(b.Controls)
		for _, v := range b.Values {
			if mustRun(v) {
				use(l.printedOperands(v))
			}
		}
	}
	for len(work) > 0 {
		v := work[len(work)-1]
		work = work[:len(work)-1]
		use(l.printedOperands(v))
	}
}

// printedOperands returns v's operands, with the address for an OpLocate that v has no fast path to use.
func (l *layout) printedOperands(v *ssa.Value) []*ssa.Value {
	if isLocated(v) && !l.fastPath[v.ID] {
		return slices.Concat([]*ssa.Value{v.Address()}, v.Args[1:])
	}
	return v.Args
}

func (l *layout) isSplit(v *ssa.Value) bool { return isFMA32(v) && l.fastPath[v.ID] && !l.runsOnce(v) }

// mustRun reports whether v is printed even if nothing uses it.
func mustRun(v *ssa.Value) bool {
	return v.Has(ssa.SideEffect) && v.Op != ssa.OpLocate && !isPlainLoad(v)
}

// isPlainLoad reports whether v is a load that cannot fault and that orders nothing.
func isPlainLoad(v *ssa.Value) bool {
	return v.Op == ssa.OpLoad && isRaw(v.Access()) && !v.Access().IsOrdered() && !isWhole(v.Access())
}

func (l *layout) isPrinted(v *ssa.Value) bool { return l.uses[v.ID] > 0 || mustRun(v) }

// isStatement reports whether v is printed on its own.
func (l *layout) isStatement(v *ssa.Value) bool {
	return l.isPrinted(v) && !l.inlined[v.ID] && v.Op != ssa.OpPhi && v.Op != ssa.OpExtract
}

// hasVariable reports whether v is kept in a variable.
func (l *layout) hasVariable(v *ssa.Value) bool {
	return l.uses[v.ID] > 0 && !l.inlined[v.ID] && v.Type != ssa.Tuple
}

// leaves visits the values in variables that the expression for v reads.
func (l *layout) leaves(v *ssa.Value, visit func(*ssa.Value)) {
	if l.inlined[v.ID] {
		for _, arg := range v.Args {
			l.leaves(arg, visit)
		}
	} else if l.hasVariable(v) {
		visit(v)
	}
}

// inliner moves values that have one use, in their own block, into the expression of that use.
type inliner struct {
	*layout
	trees    []tree
	position int // counts the values so far
	epoch    int // counts the effects so far, past which a read may not move
}

// tree describes the expression of a value.
type tree struct {
	size, position int
	reads          bool
	epoch          int
}

func (in *inliner) block(b *ssa.Block) {
	for _, v := range b.Values {
		if v.Op != ssa.OpPhi && in.isPrinted(v) {
			in.value(v)
		}
	}
	for _, control := range b.Controls {
		in.inlined[control.ID] = in.canMove(control, b)
	}
	if b.Kind == ssa.Jump {
		edge := b.Succs[0].PredIndex(b)
		for _, phi := range b.Succs[0].Phis() {
			if arg := phi.Args[edge]; in.isPrinted(phi) {
				in.inlined[arg.ID] = in.canMove(arg, b)
			}
		}
	}
}

func (in *inliner) value(v *ssa.Value) {
	// What a thread asks about itself changes at an OpSetThread.
	in.position++
	t := tree{size: size(v), position: in.position, epoch: in.epoch, reads: v.Has(ssa.Reads) || v.Op == ssa.OpSpecial}
	for _, arg := range in.inlinableOperands(v) {
		if part := in.trees[arg.ID]; in.canMove(arg, v.Block) && t.size+part.size <= maxExpression {
			in.inlined[arg.ID] = true
			t.size, t.reads = t.size+part.size, t.reads || part.reads
		}
	}
	if isLogic(v) && in.repeatsSubject(v) {
		in.inlined[v.Args[0].ID], in.inlined[v.Args[1].ID] = false, false
	}
	in.trees[v.ID] = t
	if v.Has(ssa.Writes) {
		in.epoch++
	}
}

func (in *inliner) canMove(v *ssa.Value, to *ssa.Block) bool {
	t := in.trees[v.ID]
	return v.Block == to && in.uses[v.ID] == 1 && isExpression(v) && !in.isSplit(v) &&
		in.position-t.position <= maxDistance && (!t.reads || t.epoch == in.epoch)
}

// inlinableOperands returns the operands that v's code mentions once, before it changes anything.
func (l *layout) inlinableOperands(v *ssa.Value) []*ssa.Value {
	switch {
	case v.Op == ssa.OpLocate || v.Op == ssa.OpCheck || l.isSplit(v):
		return nil
	case v.Op == ssa.OpAtomic && !l.fastPath[v.ID] && v.Access().Space == ssa.Generic:
		return nil
	case v.Op == ssa.OpAtomic || v.Op == ssa.OpStore && v.Access().Count > 1:
		return l.printedOperands(v)[:1]
	}
	return l.printedOperands(v)
}

// isExpression reports whether v has no effect and can be printed as part of its user.
func isExpression(v *ssa.Value) bool {
	return v.IsPure() || v.Op == ssa.OpFrameLoad || v.Op == ssa.OpLocate || v.Op == ssa.OpAdvance || isPlainLoad(v) && v.Type != ssa.Tuple
}

// repeatsSubject reports whether two terms of a chain of && or || test the same thing, which go vet may call a mistake.
func (in *inliner) repeatsSubject(v *ssa.Value) bool {
	left := in.subjects(v.Args[0])
	return slices.ContainsFunc(in.subjects(v.Args[1]), func(subject *ssa.Value) bool { return slices.Contains(left, subject) })
}

// subjects returns the first value in a variable, or nil, of each term of a chain.
func (in *inliner) subjects(v *ssa.Value) []*ssa.Value {
	if in.inlined[v.ID] && isLogic(v) {
		return append(in.subjects(v.Args[0]), in.subjects(v.Args[1])...)
	}
	if in.inlined[v.ID] && v.Op == ssa.OpNot {
		return in.subjects(v.Args[0])
	}
	var first *ssa.Value
	in.leaves(v, func(leaf *ssa.Value) {
		if first == nil {
			first = leaf
		}
	})
	return []*ssa.Value{first}
}
