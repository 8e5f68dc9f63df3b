package opt

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// twinMaker builds a value that has to do with v, ahead of v.
type twinMaker func(build *ssa.Builder, v *ssa.Value) *ssa.Value

// insertTwins puts in f the twin that each value has, if any, and replaces the value with what
// restore makes of that. A phi's twin is a phi.
func insertTwins(f *ssa.Func, twinOf, restore twinMaker) {
	build := ssa.NewBuilder(f)
	for _, b := range f.Blocks {
		values, phis := b.Values, b.Phis()
		build.Block, b.Values = b, nil
		var twinned []*ssa.Value
		for i, v := range values {
			build.Pos = v.Pos
			if twin := twinOf(build, v); twin != nil {
				b.Append(twin)
				twinned = append(twinned, v)
			} else {
				b.Append(v)
			}
			if i+1 >= len(phis) {
				for _, v := range twinned {
					v.ReplaceWith(restore(build, v))
				}
				twinned = twinned[:0]
			}
		}
	}
	f.Tidy()
}

// retype makes the chosen values work in another type. Their operands of the old type are
// converted by into, and their results by back.
func retype(f *ssa.Func, chosen []*ssa.Value, newType func(ssa.Type) ssa.Type, into, back ssa.Op) {
	twins := make(map[*ssa.Value]*ssa.Value, len(chosen))
	for _, v := range chosen {
		twins[v] = f.NewLike(v, slices.Clone(v.Args)...)
		twins[v].Type = newType(v.Type)
	}
	convertOperands := func(v *ssa.Value, place func(i int) *ssa.Block) {
		for i, arg := range v.Args {
			if twins[arg] != nil && arg.Type == v.Type {
				twins[v].Args[i] = twins[arg]
			} else if arg.Type == v.Type {
				build := ssa.Builder{Func: f, Block: place(i), Pos: v.Pos}
				twins[v].Args[i] = build.Convert(into, twins[v].Type, arg)
			}
		}
	}
	for _, v := range chosen {
		if v.Op == ssa.OpPhi {
			convertOperands(v, func(i int) *ssa.Block { return v.Block.Preds[i] })
		}
	}
	insertTwins(f, func(_ *ssa.Builder, v *ssa.Value) *ssa.Value {
		if twins[v] != nil && v.Op != ssa.OpPhi {
			convertOperands(v, func(int) *ssa.Block { return v.Block })
		}
		return twins[v]
	}, func(build *ssa.Builder, v *ssa.Value) *ssa.Value {
		return build.Convert(back, v.Type, twins[v])
	})
}

// retypeFloatPhis makes floats of the webs of integer phis and selects that only carry the bits of floats.
// Producers that keep floats in .b32 registers leave these.
func retypeFloatPhis(f *ssa.Func) (changed bool) {
	if !f.Holds(func(v *ssa.Value) bool { return v.Op == ssa.OpBitcast }) {
		return false
	}
	neighbours := map[*ssa.Value][]*ssa.Value{}
	for v := range f.Values {
		for _, arg := range v.Args {
			if isLink(v) && arg.Type == v.Type {
				neighbours[v] = append(neighbours[v], arg)
			}
			if isLink(arg) {
				neighbours[arg] = append(neighbours[arg], v)
			}
		}
	}
	var chosen []*ssa.Value
	seen := map[*ssa.Value]bool{}
	for v := range f.Values {
		if !isLink(v) || seen[v] {
			continue
		}
		seen[v] = true
		web, votes := []*ssa.Value{v}, 0
		for i := 0; i < len(web); i++ {
			for _, next := range neighbours[web[i]] {
				if !isLink(next) {
					votes += floatVote(next)
				} else if !seen[next] {
					seen[next], web = true, append(web, next)
				}
			}
		}
		if votes > 0 {
			chosen = append(chosen, web...)
		}
	}
	if len(chosen) > 0 {
		retype(f, chosen, otherKind, ssa.OpBitcast, ssa.OpBitcast)
	}
	return len(chosen) > 0
}

// isLink reports whether v hands on a scalar integer without looking at it.
func isLink(v *ssa.Value) bool {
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
