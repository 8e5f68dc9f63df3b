package opt

import (
	"cmp"
	"slices"

	"github.com/ptxgo/ptxgo/compiler/analysis"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// unpackHalfPhis makes pairs of F32 of the webs of phis and selects that only carry f16s from one computation to the next.
// A sum in a loop is then rounded on each trip, but no longer packed and taken apart again.
//
//	p = phi 0, h; x = fromhalf p; h = tohalf y    =>    x = phi 0f, z; h = tohalf y; z = fromhalf h
func unpackHalfPhis(f *ssa.Func) (changed bool) {
	if !f.Holds(func(v *ssa.Value) bool { return v.Op == ssa.OpToHalf }) {
		return false
	}
	unpacked := map[*ssa.Value]*[2]*ssa.Value{}
	chosen := halfWebs(f)
	for _, v := range chosen {
		unpacked[v] = &[2]*ssa.Value{}
		for i := range unpacked[v] {
			unpacked[v][i] = f.NewLike(v, slices.Clone(v.Args)...)
			unpacked[v][i].Type = ssa.F32
		}
	}
	if len(chosen) == 0 {
		return false
	}
	// Each source is converted at once. Selection can then pair that with the conversion that made it, and other work overlaps both.
	convertOperands := func(v *ssa.Value) {
		for i, arg := range v.Args {
			build := ssa.Builder{Func: f, Block: cmp.Or(arg.Block, f.Entry()), Pos: v.Pos}
			end := len(build.Block.Values)
			for half, w := range unpacked[v] {
				if unpacked[arg] != nil {
					w.Args[i] = unpacked[arg][half]
				} else if arg.Type == v.Type {
					w.Args[i] = build.Convert(ssa.OpFromHalf, ssa.F32, build.OpImm(ssa.OpShrU, arg, int64(16*half)))
				}
			}
			if values := build.Block.Values; len(values) > end && arg.Block != nil && v.Op == ssa.OpPhi {
				after := slices.Index(values, arg) + 1
				build.Block.Values = slices.Concat(values[:after], values[end:], values[after:end])
			}
		}
	}
	for v := range f.Values {
		if pair, half := halfRead(v); unpacked[pair] != nil {
			v.ReplaceWith(unpacked[pair][half])
		}
	}
	for _, v := range chosen {
		if v.Op == ssa.OpPhi {
			convertOperands(v)
		}
	}
	replaceEach(f, func(build *ssa.Builder, v *ssa.Value) *ssa.Value {
		if unpacked[v] == nil {
			return nil
		}
		if v.Op != ssa.OpPhi {
			convertOperands(v)
		}
		build.Block.Append(unpacked[v][0])
		return unpacked[v][1]
	}, func(build *ssa.Builder, v *ssa.Value) *ssa.Value {
		low, high := build.Convert(ssa.OpToHalf, ssa.I32, unpacked[v][0]), build.Convert(ssa.OpToHalf, ssa.I32, unpacked[v][1])
		return build.Op(ssa.OpOr, low, build.OpImm(ssa.OpShl, high, 16))
	})
	return true
}

// halfWebs returns the members of the webs that are read as f16s, and into which come only f16s that can be converted and back.
func halfWebs(f *ssa.Func) (members []*ssa.Value) {
	type web struct{ isRead, hasOthers bool }
	webs := analysis.NewWebs(func(*ssa.Value) *web { return new(web) })
	for v := range f.Values {
		if pair, _ := halfRead(v); pair != nil && isMove(pair) {
			webs.Of(pair).isRead = true
		}
		for _, arg := range v.Args {
			switch {
			case !isMove(v) || arg.Type != v.Type:
			case isMove(arg):
				webs.Join(v, arg, func(x, y *web) *web { return &web{x.isRead || y.isRead, x.hasOthers || y.hasOthers} })
			case !survivesConversion(arg):
				webs.Of(v).hasOthers = true
			}
		}
	}
	for v := range f.Values {
		if isMove(v) && *webs.Of(v) == (web{isRead: true}) {
			members = append(members, v)
		}
	}
	return members
}

// halfRead matches the conversion of the low (0) or the high (1) half of an I32.
func halfRead(v *ssa.Value) (pair *ssa.Value, half int) {
	if v.Op != ssa.OpFromHalf {
		return nil, 0
	}
	if x, n, ok := withConst(v.Args[0], ssa.OpShrU); ok && n == 16 {
		return x, 1
	}
	return v.Args[0], 0
}

// survivesConversion reports whether no half of v is a NaN whose bits matter. Those of a NaN that was just computed do not.
func survivesConversion(v *ssa.Value) bool {
	const infinity, size = 0x7c00, 0x7fff
	if bits, ok := v.Const(); ok {
		return bits&size <= infinity && bits>>16&size <= infinity
	}
	isHigh := func(v *ssa.Value) bool {
		x, n, ok := withConst(v, ssa.OpShl)
		return ok && n == 16 && x.Op == ssa.OpToHalf
	}
	isLow := func(v *ssa.Value) bool { return v.Op == ssa.OpToHalf }
	return isLow(v) || v.Op == ssa.OpOr && slices.ContainsFunc(v.Args, isLow) && slices.ContainsFunc(v.Args, isHigh)
}
