package widen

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
func (w *widener) interleave() (_ *interleaving, size int) {
	const maxSize = 1 << 21
	layout := &interleaving{persists: len(w.Kernel.Leaves()) > 1}
	for _, phase := range w.Kernel.Leaves() {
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
	size = w.Bounds.Local * ssa.WarpSize
	if layout.persists {
		size = w.Bounds.Local * ssa.MaxBlockThreads
	}
	if layout.elemSize == 0 || size > maxSize || layout.persists && !w.version.Flat && w.version.Multiple == 1 {
		return nil, 0
	}
	return layout, size
}

// interleavedAccess widens an access to local memory in the frame.
func (g *group) interleavedAccess(v *ssa.Value) wide {
	access := v.Access()
	p, chunk := g.interleavedPlace(v)
	if v.Op == ssa.OpAtomic {
		return g.results(v, g.atomic(v, p))
	}
	var results [][]*ssa.Value
	for i := range access.Count {
		g.scratchUsed = 0
		if at := p.shifted(int64(i) * g.frame.local.elemSize * chunk); v.Op == ssa.OpLoad {
			results = append(results, g.load(at, access.Elem, 1)...)
		} else {
			g.store(at, access.Elem, v.Args[1+i:2+i])
		}
	}
	return g.results(v, results)
}

// interleavedPlace returns the place of v's first element, and the number of threads in a chunk.
func (g *group) interleavedPlace(v *ssa.Value) (_ *place, chunk int64) {
	layout, address := g.frame.local, v.Args[0]
	p := &place{base: g.framePointer(), shift: layout.offset, own: true}
	chunk = int64(g.Lanes)
	if layout.persists {
		chunk = ssa.WarpSize
		first := g.scaled(g.OpImm(ssa.OpAnd, g.Index, -chunk), int64(g.Bounds.Local))
		p.base = g.Op(ssa.OpAdd, p.base, g.Op(ssa.OpAdd, first, g.scaled(g.OpImm(ssa.OpAnd, g.Index, chunk-1), layout.elemSize)))
	}
	if g.isUniform(address) {
		p.base = g.Op(ssa.OpAdd, p.base, g.OpImm(ssa.OpMul, g.Convert(ssa.OpSExt, ssa.I64, g.scalar(address)), chunk))
		p.shift, p.offsets = p.shift+v.Int*chunk, g.denseOffsets(layout.elemSize)
		return p, chunk
	}
	lanes := g.constants(ssa.I32, func(lane int) uint64 { return uint64(int64(lane)*layout.elemSize + v.Int*chunk) })
	index := g.each(g.vectors(address), func(i int, x *ssa.Value) *ssa.Value {
		return g.Op(ssa.OpAdd, g.OpImm(ssa.OpMul, x, chunk), lanes[i])
	})
	p.index, p.scale = index, 1
	g.tameBy(p, g.Int(ssa.I32, int64(g.Bounds.Local)*chunk))
	if step, ok := g.likelyStep(address); ok && step == 0 {
		g.expect(p, layout.elemSize, p.index, nil)
	}
	return p, chunk
}
