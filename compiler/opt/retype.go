package opt

import (
	"cmp"
	"slices"

	"github.com/ptxgo/ptxgo/compiler/analysis"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// retype makes the chosen values work in another type. Their operands of the old type are
// converted by into, and their results by back.
func retype(f *ssa.Func, chosen []*ssa.Value, newType func(ssa.Type) ssa.Type, into, back ssa.Op) {
	retyped := make(map[*ssa.Value]*ssa.Value, len(chosen))
	for _, v := range chosen {
		retyped[v] = f.NewLike(v, slices.Clone(v.Args)...)
		retyped[v].Type = newType(v.Type)
	}
	convertOperands := func(v *ssa.Value, place func(i int) *ssa.Block) {
		for i, arg := range v.Args {
			if retyped[arg] != nil && arg.Type == v.Type {
				retyped[v].Args[i] = retyped[arg]
			} else if arg.Type == v.Type {
				build := ssa.Builder{Func: f, Block: place(i), Pos: v.Pos}
				retyped[v].Args[i] = build.Convert(into, retyped[v].Type, arg)
			}
		}
	}
	for _, v := range chosen {
		if v.Op == ssa.OpPhi {
			convertOperands(v, func(i int) *ssa.Block { return v.Block.Preds[i] })
		}
	}
	replaceEach(f, func(_ *ssa.Builder, v *ssa.Value) *ssa.Value {
		if retyped[v] != nil && v.Op != ssa.OpPhi {
			convertOperands(v, func(int) *ssa.Block { return v.Block })
		}
		return retyped[v]
	}, func(build *ssa.Builder, v *ssa.Value) *ssa.Value {
		return build.Convert(back, v.Type, retyped[v])
	})
}

// replaceEach puts a substitute in the place of each value that has one, and gives the value's users what
// restore builds from that. A phi's substitute is a phi, so what restores it follows the last phi of its block.
func replaceEach(f *ssa.Func, substitute, restore func(*ssa.Builder, *ssa.Value) *ssa.Value) {
	build := ssa.NewBuilder(f)
	for _, b := range f.Blocks {
		values, phis := b.Values, b.Phis()
		build.Block, b.Values = b, nil
		var pending []*ssa.Value
		for i, v := range values {
			build.Pos = v.Pos
			if b.Append(cmp.Or(substitute(build, v), v)) != v {
				pending = append(pending, v)
			}
			if i+1 >= len(phis) {
				for _, v := range pending {
					v.ReplaceWith(restore(build, v))
				}
				pending = pending[:0]
			}
		}
	}
	f.Tidy()
}

// retypeFloatPhis makes floats of the webs of integer phis and selects that only carry the bits of floats.
// Producers that keep floats in .b32 registers leave these.
//
//	p i32 = phi (bitcast x), (bitcast y); z = bitcast p    =>    z f32 = phi x, y
func retypeFloatPhis(f *ssa.Func) (changed bool) {
	if !f.Holds(func(v *ssa.Value) bool { return v.Op == ssa.OpBitcast }) {
		return false
	}
	votes := analysis.NewWebs(func(*ssa.Value) *int { return new(int) })
	for v := range f.Values {
		for _, arg := range v.Args {
			switch {
			case isMove(v) && isMove(arg):
				votes.Join(v, arg, func(x, y *int) *int { *x += *y; return x })
			case isMove(v) && arg.Type == v.Type:
				*votes.Of(v) += floatVote(arg)
			case isMove(arg):
				*votes.Of(arg) += floatVote(v)
			}
		}
	}
	var chosen []*ssa.Value
	for v := range f.Values {
		if isMove(v) && *votes.Of(v) > 0 {
			chosen = append(chosen, v)
		}
	}
	if len(chosen) > 0 {
		retype(f, chosen, otherKind, ssa.OpBitcast, ssa.OpBitcast)
	}
	return len(chosen) > 0
}

// isMove reports whether v hands on a scalar integer without looking at it.
func isMove(v *ssa.Value) bool {
	return (v.Op == ssa.OpPhi || v.Op == ssa.OpSelect) && (v.Type == ssa.I32 || v.Type == ssa.I64)
}

// floatVote returns the conversions that are saved if an integer that v makes or takes becomes a float.
func floatVote(v *ssa.Value) int {
	switch v.Op {
	case ssa.OpBitcast:
		return 1
	case ssa.OpConst, ssa.OpLoad, ssa.OpExtract, ssa.OpStore:
		return 0
	}
	return -1
}
