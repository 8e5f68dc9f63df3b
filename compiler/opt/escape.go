package opt

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// localPointer says how a value derives from the address of the function's own frame of local memory.
type localPointer struct {
	kind    pointerKind
	generic bool  // an exact one includes the window's base
	offset  int64 // of an exact one, in the frame
}

type pointerKind uint8

// The kinds, in the order of the lattice, from the most precise.
const (
	unset   pointerKind = iota // it comes round a loop, or from bytes that nothing has been seen to store
	foreign                    // it has nothing to do with the frame
	exact
	derived // in some other way
)

func (o localPointer) inFrame() bool { return o.kind >= exact }

func (o localPointer) or(other localPointer) localPointer {
	switch {
	case o.kind == unset:
		return other
	case other.kind == unset, o == other:
		return o
	}
	return localPointer{kind: derived}
}

// storedByte describes the values that are stored over a byte of the frame, and which of their bytes lands there.
type storedByte struct {
	localPointer
	index, size int
}

// escapeAnalysis follows the frame's address through a function, and through the frame itself,
// where unoptimised code keeps its pointers. It ignores the order of accesses.
type escapeAnalysis struct {
	f       *ssa.Func
	values  []localPointer // by ID
	bytes   map[int64]storedByte
	changed bool

	escapes bool // the address goes where it cannot be followed
	spilled bool // the frame holds its own address
}

func analyseEscape(f *ssa.Func) *escapeAnalysis {
	o := &escapeAnalysis{f: f, values: make([]localPointer, f.ValueCount()), bytes: map[int64]storedByte{}, changed: true}
	const maxSweeps = 12
	for sweep := 0; o.changed && !o.escapes; sweep++ {
		o.changed, o.escapes = false, sweep == maxSweeps
		for _, b := range f.Blocks {
			for _, v := range b.Values {
				if next := o.values[v.ID].or(o.visit(v)); next != o.values[v.ID] {
					o.values[v.ID], o.changed = next, true
				}
			}
			o.escapes = o.escapes || o.anyInFrame(b.Controls)
		}
	}
	return o
}

func (o *escapeAnalysis) of(v *ssa.Value) localPointer {
	if v.Block == nil {
		return localPointer{kind: foreign}
	}
	return o.values[v.ID]
}

func (o *escapeAnalysis) anyInFrame(values []*ssa.Value) bool {
	return slices.ContainsFunc(values, func(v *ssa.Value) bool { return o.of(v).inFrame() })
}

// slot returns the offset in the frame at which an access always starts.
func (o *escapeAnalysis) slot(v *ssa.Value) (offset int64, ok bool) {
	at, space := o.of(v.Args[0]), v.Access().Space
	return at.offset, at.kind == exact && (space == ssa.Local && !at.generic || space == ssa.Generic && at.generic)
}

func (o *escapeAnalysis) visit(v *ssa.Value) localPointer {
	switch {
	case v.Op == ssa.OpLocals:
		return localPointer{kind: exact}
	case v.Op == ssa.OpPhi, v.Op == ssa.OpSelect && v.Type != ssa.Pred:
		var all localPointer
		for _, arg := range v.Args {
			if arg.Type == v.Type {
				all = all.or(o.of(arg))
			}
		}
		return all
	case v.Op == ssa.OpLoad:
		return o.load(v, 0)
	case v.Op == ssa.OpExtract && v.Args[0].Op == ssa.OpLoad:
		return o.load(v.Args[0], v.Int)
	case v.Op == ssa.OpStore:
		o.store(v)
	case v.Op == ssa.OpExtract, v.Op.Has(ssa.Compares):
	case v.Op.Has(ssa.Arithmetic):
		return o.arithmetic(v)
	case o.anyInFrame(v.Args):
		o.escapes = true
	}
	return localPointer{kind: foreign}
}

func (o *escapeAnalysis) arithmetic(v *ssa.Value) localPointer {
	x, y := v.Args[0], v.Args[len(v.Args)-1]
	if v.Op == ssa.OpAdd && x.IsSpecial(ssa.LocalWindow) {
		x, y = y, x
	}
	at := o.of(x)
	n, constant := y.Const()
	switch step := v.Type.Signed(n); {
	case v.Op == ssa.OpAdd && constant && max(step, -step) < ssa.WindowSize && fitsInt32(step),
		v.Op == ssa.OpOr && constant && at.offset&step == 0 && n < uint64(o.f.LocalAlign):
		if at.kind == exact {
			at.offset += step
		}
		return at
	case v.Op == ssa.OpAdd && y.IsSpecial(ssa.LocalWindow) && !at.generic:
		at.generic = at.kind == exact
		return at
	case v.Op == ssa.OpSub && y.IsSpecial(ssa.LocalWindow) && (at.generic || at.kind != exact):
		at.generic = false
		return at
	case (v.Op == ssa.OpZExt || v.Op == ssa.OpSExt || v.Op == ssa.OpTrunc) && !at.generic && at.offset >= 0 && at.offset < ssa.WindowSize:
		return at
	case o.anyInFrame(v.Args):
		return localPointer{kind: derived}
	}
	return localPointer{kind: foreign}
}

func (o *escapeAnalysis) load(v *ssa.Value, element int64) (all localPointer) {
	offset, ok := o.slot(v)
	if !ok {
		if o.of(v.Args[0]).kind == unset {
			return localPointer{}
		}
		return localPointer{kind: foreign}
	}
	size := v.Access().Elem.Size()
	for i := range size {
		stored := o.bytes[offset+element*int64(size)+int64(i)]
		if stored.kind == exact && (stored.index != i || stored.size != size || size < 4) {
			return localPointer{kind: derived}
		}
		all = all.or(stored.localPointer)
	}
	return all
}

func (o *escapeAnalysis) store(v *ssa.Value) {
	offset, ok := o.slot(v)
	if o.anyInFrame(v.Args[1:]) {
		o.spilled, o.escapes = true, o.escapes || !ok
	}
	if !ok {
		return
	}
	size := v.Access().Elem.Size()
	for i := range v.Access().Size() {
		old := o.bytes[offset+int64(i)]
		next := storedByte{localPointer: old.or(o.of(v.Args[1+i/size]))}
		if next.kind == exact {
			next.index, next.size = i%size, size
			if old.kind == exact && old != next {
				next = storedByte{localPointer: localPointer{kind: derived}}
			}
		}
		o.bytes[offset+int64(i)], o.changed = next, o.changed || next != old
	}
}
