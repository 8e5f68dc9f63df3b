package lower

import (
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// Shared memory holds only the variables that are used, in this order: those of device functions, at one
// offset for all kernels; the kernel's own; and the dynamic part.

const (
	// sharedAlignment is the least that ptxas gives a shared variable. Programs rely on it.
	sharedAlignment = 16
	// scratchSize is the room that cooperative groups may use at %reserved_smem_offset_1.
	scratchSize = 512
)

// sharedLayout is the shared memory that some code needs.
type sharedLayout struct {
	end          int // of the static variables
	dynamicAlign int // 0 if the dynamic part is not used
}

// place finds room for v. It stops counting a little past the limit, so that nothing overflows.
func (l *sharedLayout) place(v *variable) (offset int) {
	offset = alignUp(l.end, max(v.align, sharedAlignment))
	l.end = min(offset+v.size, MaxSharedSize+1)
	return offset
}

// sharedUse is a copy that stands for the address of a variable until that is known.
type sharedUse struct {
	variable *variable
	address  *ssa.Value
}

func (b *body) sharedAddress(v *variable) value {
	needs := &b.fn.shared
	switch {
	case v.isExtern():
		needs.dynamicAlign = max(needs.dynamicAlign, v.align, sharedAlignment)
		return b.special(ssa.DynamicShared)
	case !v.placed && b.kernel != nil:
		address := b.emit(ssa.OpCopy, ssa.I32, 0, b.word(0))
		b.offsets = append(b.offsets, sharedUse{v, address.Value})
		return address
	case !v.placed:
		v.offset, v.placed = b.module.shared.place(v), true
	}
	needs.end = max(needs.end, v.offset+v.size)
	return b.word(int64(v.offset))
}

// layOutShared places the kernel's own variables after those of every function that it can reach.
func (b *body) layOutShared() {
	var layout sharedLayout
	for _, p := range b.fn.reachable(false) {
		if p.owner != nil {
			layout.end = max(layout.end, p.owner.shared.end)
			layout.dynamicAlign = max(layout.dynamicAlign, p.owner.shared.dynamicAlign)
		}
	}
	offsets := map[*variable]int{}
	for _, use := range b.offsets {
		if _, known := offsets[use.variable]; !known {
			offsets[use.variable] = layout.place(use.variable)
		}
		use.address.ReplaceWith(b.word(int64(offsets[use.variable])).Value)
	}
	if layout.end > MaxSharedSize {
		panic(unsupported(b.fn.decl.Pos, "%s uses more than %d KiB of shared memory", b.fn.decl.Name, MaxSharedSize>>10))
	}
	b.kernel.DynamicShared = layout.dynamicAlign > 0
	b.kernel.SharedSize = alignUp(layout.end, max(layout.dynamicAlign, 1))
}
