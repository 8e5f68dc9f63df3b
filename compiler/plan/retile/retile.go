// Package retile frees a kernel from the shape of its blocks. Most kernels have threads that never meet, and that
// know their place along an axis only as ctaid*ntid + tid. The runtime may then cut that axis into blocks of its own
// choosing, whose rows are whole groups whatever the launch asked for. Only the last block along it has a ragged edge.
//
//	i = ctaid.y*ntid.y + tid.y           i = ctaid.y*ntid.x + tid.x
//	n = nctaid.y*ntid.y           =>     n = extent                       along y
//	j = tid.x                            j = tid.y
//
// The axis that is cut becomes the rows of a block, so lanes can also follow y.
package retile

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// Run returns a copy of f, the only phase of a kernel, for blocks that are cut afresh along an axis.
// It returns nil if f could tell.
func Run(f *ssa.Func, axis ssa.Axis) *ssa.Func {
	if f.Holds(isSociable) || !dependsOnPositionAlone(f, axis) {
		return nil
	}
	f = f.Clone()
	f.Entry().SplitAt(0)
	old, b := slices.Collect(f.Values), ssa.NewBuilder(f)

	// It is as if each block had one thread, whose index may need 64 bits.
	wide := map[ssa.Special]*ssa.Value{axis.Of(ssa.CtaidX): origin(b, axis), axis.Of(ssa.NtidX): b.Int(ssa.I64, 1), axis.Of(ssa.NctaidX): b.Special(ssa.Extent)}
	narrow := map[ssa.Special]*ssa.Value{axis.Of(ssa.TidX): b.Special(ssa.TidX), axis.Of(ssa.CtaidX): b.Op(ssa.OpMul, b.Special(axis.Of(ssa.CtaidX)), b.Special(ssa.NtidX))}
	narrow[axis.Of(ssa.NtidX)], narrow[axis.Of(ssa.NctaidX)] = b.Int(ssa.I32, 1), b.Convert(ssa.OpTrunc, ssa.I32, b.Special(ssa.Extent))
	if axis != ssa.AlongX {
		narrow[ssa.TidX], narrow[ssa.NtidX] = b.Special(axis.Of(ssa.TidX)), b.Special(axis.Of(ssa.NtidX))
	}
	for _, v := range slices.Backward(old) {
		switch {
		case extendsSpecial(v) && wide[ssa.Special(v.Args[0].Int)] != nil:
			v.ReplaceWith(wide[ssa.Special(v.Args[0].Int)])
		case v.Op == ssa.OpSpecial && narrow[ssa.Special(v.Int)] != nil:
			v.ReplaceWith(narrow[ssa.Special(v.Int)])
		}
	}
	f.Tidy()
	return f
}

// origin emits the I64 position of a block's first thread along the axis that has been cut.
func origin(b *ssa.Builder, axis ssa.Axis) *ssa.Value {
	extend := func(s ssa.Special) *ssa.Value { return b.Convert(ssa.OpZExt, ssa.I64, b.Special(s)) }
	return b.Op(ssa.OpMul, extend(axis.Of(ssa.CtaidX)), extend(ssa.NtidX))
}

// isSociable reports whether v may depend on which threads share a warp, a block or a cluster.
func isSociable(v *ssa.Value) bool {
	switch v.Op {
	case ssa.OpSpecial:
		s := ssa.Special(v.Int)
		return s == ssa.ThreadIndex || s == ssa.LaneID || s >= ssa.ClusterX && s <= ssa.SharedWindow || s == ssa.ClusterWindow
	case ssa.OpIntrinsic:
		return !v.Aux.(*ssa.Intrinsic).Solitary
	}
	return v.Op == ssa.OpCall || v.Has(ssa.SyncsWarp|ssa.SyncsBlock) || v.Access() != nil && v.Access().Space == ssa.Shared
}

func extendsSpecial(v *ssa.Value) bool {
	return (v.Op == ssa.OpZExt || v.Op == ssa.OpSExt) && v.Args[0].Op == ssa.OpSpecial
}
