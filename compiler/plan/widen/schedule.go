package widen

import (
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// lowerScheduling rewrites what the driver does with the board, which is in terms of a block function.
func (w *widener) lowerScheduling() {
	if !w.Kernel.HasSegments() {
		return
	}
	ssa.Expand(w.Func, func(b *ssa.Builder, v *ssa.Value) {
		w.Builder = b
		switch v.Op {
		case ssa.OpFrameLoad:
			v.ReplaceWith(w.peek(ssa.I32, ssa.ElemI32, w.frameElement(v.Args[0], ssa.I32), v.Int))
		case ssa.OpFrameStore:
			w.poke(ssa.ElemI32, w.frameElement(v.Args[0], ssa.I32), v.Int, v.Args[1])
		case ssa.OpIntrinsic:
			w.callOnce(v)
		default:
			b.Block.Append(v)
		}
	})
}

// frameElement returns the host address of an element of an array of t at the start of the frame.
func (w *widener) frameElement(index *ssa.Value, t ssa.Type) *ssa.Value {
	return w.Op(ssa.OpAdd, w.framePointer(), w.OpImm(ssa.OpMul, w.Convert(ssa.OpZExt, ssa.I64, index), int64(t.Size())))
}

// callOnce has Go do v, whose operands are constants, once for the whole group.
func (w *widener) callOnce(v *ssa.Value) {
	callee := ssa.NewBuilder(ssa.BlockLevel.NewFunc("callOut"))
	callee.Emit(v.Op, ssa.Void, v.Int, v.Aux, ssa.NewCloner(callee.Func).All(v.Args)...)
	callee.Return()
	callee.Finish()
	w.leave(callee.Func)
}

// restoreFirst widens an OpFrameBroadcast.
func (g *group) restoreFirst(v *ssa.Value) wide {
	t := numberType(v.Type)
	thread := g.Op(ssa.OpAdd, g.scalar(v.Args[0]), g.firstLane())
	return wide{scalar: g.fromNumber(v.Type, g.peek(t, ssa.ElemOf(t), g.frameElement(thread, t), v.Int))}
}
