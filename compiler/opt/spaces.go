package opt

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/analysis"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// InferSpaces turns a generic access whose address is a window's base plus an offset into an access of
// that window's space. Where the offset may be far out of range, as that of a + (b - a) is, a
// cold path keeps the generic access for the offsets that leave the window.
//
//	a = add shared_window, i; load [generic] a    =>    j = trunc i; load [shared] j
func InferSpaces(f *ssa.Func) {
	spaces := windowSpaces(f)
	if !slices.ContainsFunc(spaces, ssa.Space.IsWindowed) {
		return
	}
	rebase(f, spaces)
	facts := analysis.FindFacts(f)
	for _, b := range f.Blocks {
		for i, v := range slices.Backward(b.Values) {
			if space, offset := windowedAccess(v); offset != nil && !b.Cold {
				moveToSpace(b, i, space, offset, facts.Of(offset))
			}
		}
	}
	for v := range f.Values {
		resolveOperands(v)
	}
	SimplifyFlow(f)
}

// windowOf returns the space whose base v reads, or Generic.
func windowOf(v *ssa.Value) ssa.Space {
	for space := ssa.Shared; space <= ssa.Parameter; space++ {
		if v.IsSpecial(space.Window()) {
			return space
		}
	}
	return ssa.Generic
}

// windowSpaces returns, by ID, the space whose base each value adds, or Generic. It assumes the
// best of what comes round a loop, and withdraws what turns out wrong.
func windowSpaces(f *ssa.Func) []ssa.Space {
	spaces, seen := make([]ssa.Space, f.ValueCount()), make([]bool, f.ValueCount())
	users := make([][]*ssa.Value, f.ValueCount())
	var phis []*ssa.Value
	for v := range f.Values {
		if v.Op == ssa.OpPhi {
			entering := v.Args[slices.IndexFunc(v.Args, func(arg *ssa.Value) bool { return arg.Block == nil || seen[arg.ID] })]
			spaces[v.ID], phis = spaces[entering.ID], append(phis, v)
		} else {
			spaces[v.ID] = spaceAdded(v, spaces)
		}
		seen[v.ID] = true
		for _, arg := range v.Args {
			users[arg.ID] = append(users[arg.ID], v)
		}
	}
	for work := phis; len(work) > 0; work = work[1:] {
		if v := work[0]; spaces[v.ID] != ssa.Generic && spaces[v.ID] != spaceAdded(v, spaces) {
			spaces[v.ID] = ssa.Generic
			work = append(work, users[v.ID]...)
		}
	}
	return spaces
}

// addressOperands returns the operands of v from which it could inherit a window's base.
func addressOperands(v *ssa.Value, spaces []ssa.Space) (from, to int) {
	switch {
	case v.Op == ssa.OpPhi:
		return 0, len(v.Args)
	case v.Op == ssa.OpSelect:
		return 1, 3
	case v.Op != ssa.OpAdd && v.Op != ssa.OpSub:
	case spaces[v.Args[1].ID] == ssa.Generic:
		return 0, 1
	case spaces[v.Args[0].ID] == ssa.Generic && v.Op == ssa.OpAdd:
		return 1, 2
	}
	return 0, 0
}

func spaceAdded(v *ssa.Value, spaces []ssa.Space) ssa.Space {
	from, to := addressOperands(v, spaces)
	if from == to {
		return windowOf(v)
	}
	space := spaces[v.Args[from].ID]
	if slices.ContainsFunc(v.Args[from:to], func(arg *ssa.Value) bool { return spaces[arg.ID] != space }) {
		return ssa.Generic
	}
	return space
}

// rebase computes offsets in place of the values that add a window's base, and adds the base last.
func rebase(f *ssa.Func, spaces []ssa.Space) {
	offsets := map[*ssa.Value]*ssa.Value{}
	for v := range f.Values {
		if windowOf(v) != ssa.Generic {
			offsets[v] = f.Const(ssa.I64, 0)
		} else if spaces[v.ID] != ssa.Generic {
			offsets[v] = f.NewLike(v, slices.Clone(v.Args)...)
		}
	}
	for v, offset := range offsets {
		for i, to := addressOperands(v, spaces); i < to; i++ {
			offset.Args[i] = offsets[v.Args[i]]
		}
	}
	replaceEach(f, func(_ *ssa.Builder, v *ssa.Value) *ssa.Value {
		if offsets[v] == nil || offsets[v].Op == ssa.OpConst {
			return nil
		}
		return offsets[v]
	}, func(build *ssa.Builder, v *ssa.Value) *ssa.Value {
		return build.Op(ssa.OpAdd, build.Special(spaces[v.ID].Window()), offsets[v])
	})
}

// windowedAccess matches a generic access, at a window's base plus an offset, that its space allows.
func windowedAccess(v *ssa.Value) (space ssa.Space, offset *ssa.Value) {
	if v.Access() == nil || v.Access().Space != ssa.Generic {
		return ssa.Generic, nil
	}
	base := v.Args[0]
	offset = v.Block.Func.Const(ssa.I64, 0)
	if base.Op == ssa.OpAdd {
		base, offset = base.Args[0], base.Args[1]
	}
	space = windowOf(base)
	if space == ssa.Shared || space == ssa.Local && v.Op != ssa.OpAtomic || space.IsWindowed() && v.Op == ssa.OpLoad {
		return space, offset
	}
	return ssa.Generic, nil
}

// moveToSpace replaces the generic access at b.Values[index].
func moveToSpace(b *ssa.Block, index int, space ssa.Space, offset *ssa.Value, k analysis.Fact) {
	f, v := b.Func, b.Values[index]
	inSpace := *v.Access()
	inSpace.Space = space
	build, after := openGap(b, index)

	var results []*ssa.Value
	repeat := func(access *ssa.Access, address *ssa.Value) {
		like := build.Emit(v.Op, v.Type, 0, access, slices.Concat([]*ssa.Value{address}, v.Args[1:])...)
		for i, result := range resultsOf(build, like) {
			if i == len(results) {
				results = append(results, after.NewPhi(result.Type))
			}
			results[i].Args = append(results[i].Args, result)
		}
		build.Jump(after)
	}
	// An offset that fits 32 bits is out of bounds in the space whenever it leaves the window.
	if !k.FitsSigned(32) && k.May>>32 != 0 {
		inside, outside := f.NewBlock(), f.NewBlock()
		build.If(build.OpImm(ssa.OpLtU, offset, ssa.WindowSize), inside, outside)
		build.Block, outside.Cold = outside, true
		repeat(v.Access(), v.Args[0])
		build.Block = inside
	}
	repeat(&inSpace, build.Convert(ssa.OpTrunc, ssa.I32, offset))
	replaceResults(v, results...)
}

func resultsOf(build *ssa.Builder, v *ssa.Value) []*ssa.Value {
	switch v.Type {
	case ssa.Void:
		return nil
	case ssa.Tuple:
		return build.Extracts(v)
	}
	return []*ssa.Value{v}
}
