package vectorise

// The runtime keeps each thread's local memory in one piece, so lanes that use the same local address
// are far apart. If Go never needs to see it, local memory moves into the frame, with the elements of
// neighbouring threads side by side, and an array that all lanes index alike takes plain vector accesses.

import (
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// interleaving is the layout of local memory in the frame. Threads come in chunks, and element i of
// each thread of a chunk lies beside that of the next.
type interleaving struct {
	offset   int64
	elemSize int64
	persists bool // each warp has a chunk of its own; otherwise each group in turn uses the only one
}

// interleave returns nil unless every local access is checked, and to elements of one size.
func (z *vectoriser) interleave() (_ *interleaving, size int) {
	const maxSize = 1 << 21
	layout := &interleaving{persists: len(z.version.Kernel.Leaves()) > 1}
	for _, phase := range z.version.Kernel.Leaves() {
		for v := range phase.Func.Values {
			if v.IsSpecial(ssa.LocalWindow) || v.Op == ssa.OpCall {
				return nil, 0
			}
			if access := v.Access(); access != nil && access.Space == ssa.Local {
				if !access.Proven || layout.elemSize != 0 && layout.elemSize != int64(access.Elem.Size()) {
					return nil, 0
				}
				layout.elemSize = int64(access.Elem.Size())
			}
		}
	}
	size = z.Bounds.Local * ssa.WarpSize
	if layout.persists {
		size = z.Bounds.Local * ssa.MaxBlockThreads
	}
	if layout.elemSize == 0 || size > maxSize || layout.persists && !z.version.Flat && z.version.Multiple == 1 {
		return nil, 0
	}
	return layout, size
}

// interleavedAccess widens an access to local memory in the frame.
func (w *widener) interleavedAccess(v *ssa.Value) wide {
	p, chunk := w.interleavedPlace(v)
	var results [][]*ssa.Value
	for i := range v.Access().Count {
		operands := v.Args[1:]
		if v.Op == ssa.OpStore {
			operands = operands[i : i+1]
		}
		results = append(results, w.touch(v, p.shifted(int64(i)*w.frame.local.elemSize*chunk), v.Access().Elem, 1, operands)...)
	}
	return w.results(v, results)
}

// interleavedPlace returns the place of v's first element, and the number of threads in a chunk.
func (w *widener) interleavedPlace(v *ssa.Value) (_ *place, chunk int64) {
	layout, address := w.frame.local, v.Args[0]
	p := &place{}
	p.Base, p.Shift, p.Private = w.Frame(), layout.offset, true
	chunk = int64(w.Lanes)
	if layout.persists {
		chunk = ssa.WarpSize
		first := w.Advance(p.Base, w.OpImm(ssa.OpAnd, w.Index, -chunk), int64(w.Bounds.Local))
		p.Base = w.Advance(first, w.OpImm(ssa.OpAnd, w.Index, chunk-1), layout.elemSize)
	}
	if w.IsUniform(address) {
		p.Base = w.Op(ssa.OpAdd, p.Base, w.OpImm(ssa.OpMul, w.Convert(ssa.OpSExt, ssa.I64, w.scalar(address)), chunk))
		p.Shift, p.Offsets = p.Shift+v.Int*chunk, w.denseOffsets(layout.elemSize)
		if v.Access().Alone {
			p.Base, p.Offsets = w.Advance(p.Base, w.LowestLane(w.mask), layout.elemSize), w.denseOffsets(0)
		}
		return p, chunk
	}
	lanes := w.Constants(ssa.I32, func(lane int) uint64 { return uint64(int64(lane)*layout.elemSize + v.Int*chunk) })
	p.Index, p.Scale = w.Zip(ssa.OpAdd, w.EachImm(ssa.OpMul, w.vectors(address), chunk), lanes), 1
	w.clampLoads(p, w.Int(ssa.I32, int64(w.Bounds.Local)*chunk))
	if step, ok := w.LikelyStep(address, w.PerVector(ssa.I32)); ok && step == 0 {
		w.expect(&p.Place, layout.elemSize, p.Index, nil)
	}
	return p, chunk
}
