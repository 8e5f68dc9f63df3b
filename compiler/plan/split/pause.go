package split

// At a barrier across the grid, a block pauses: its function notes where it is and returns. The runtime calls it
// again, on the same frame, once every block has done so. Values that differ among threads are in that frame already.

import (
	"slices"
	"unsafe"

	"github.com/ptxgo/ptxgo/compiler/ssa"
	"github.com/ptxgo/ptxgo/runtime/board"
)

// pauses says what a block keeps in its frame while it is paused.
type pauses struct {
	Pause int   // the frame offset of a board.Pause, which the variables follow
	held  []int // those that cross any such barrier
}

const heldSize = 8

// Pauses reports whether a block of k may pause.
func (k *Kernel) Pauses() bool {
	return slices.ContainsFunc(k.Phases, func(p *Phase) bool { return p.resumes })
}

// findPauses marks the phases that follow a barrier across the grid, and the loops that such a phase enters half-way.
func (s *splitter) findPauses() {
	k, isAcrossGrid := s.kernel, func(b *ssa.Block) bool { return s.isCut(b) && s.cutAt[b].acrossGrid }
	for _, c := range s.cuts {
		phase := s.sequence.Phases[c.index]
		phase.resumes, phase.pos = c.acrossGrid, c.pos
		phase.reentered = phase.heads && slices.ContainsFunc(s.flow.Of(c.gate).Blocks, isAcrossGrid)
		for _, v := range c.crossing {
			if variable, isKept := s.kept[v]; c.acrossGrid && isKept && !slices.Contains(k.held, variable) {
				k.held = append(k.held, variable)
			}
		}
	}
	if slices.ContainsFunc(s.flow.Blocks, isAcrossGrid) {
		k.Pause = k.Frame.Reserve(int(unsafe.Sizeof(board.Pause{})) + heldSize*len(k.held))
	}
}

// entrances emits the way into a sequence, and returns the blocks by which its phases go to each of starts.
func (d *Driver) entrances(s *Sequence, starts []*ssa.Block) []*ssa.Block {
	if s != &d.Kernel.Sequence || !d.Kernel.Pauses() {
		d.Jump(starts[0])
		return starts
	}
	next, dispatch, entrances := d.Kernel.Variables[s.next], d.NewBlock(), slices.Clone(starts)
	d.Write(next, d.loadPaused(ssa.I32, unsafe.Offsetof(board.Pause{}.Phase)))
	d.When(d.OpImm(ssa.OpNe, d.Read(next), 0), func() {
		d.storePaused(unsafe.Offsetof(board.Pause{}.Phase), d.Int(ssa.I32, 0))
		for i, variable := range d.Kernel.held {
			x := d.Kernel.Variables[variable]
			d.Write(x, d.loadPaused(x.Type, heldOffset(i)))
		}
	})
	d.Continue(dispatch)
	for i, phase := range s.Phases {
		if phase.resumes || phase.reentered {
			d.Unless(d.OpImm(ssa.OpNe, d.Read(next), int64(i)), starts[i])
		}
	}
	d.Jump(starts[0])
	for i, phase := range s.Phases {
		if phase.resumes {
			entrances[i] = d.pause(i, phase)
		} else if phase.reentered { // by way of the top, which keeps the flow reducible
			entrances[i] = dispatch
		}
	}
	return entrances
}

// pause returns a block that leaves the function, which is to go on at the phase of the given index.
func (d *Driver) pause(index int, phase *Phase) *ssa.Block {
	d.Block = d.NewBlock()
	d.storePaused(unsafe.Offsetof(board.Pause{}.Phase), d.Int(ssa.I32, int64(index)))
	d.storePaused(unsafe.Offsetof(board.Pause{}.Line), d.Int(ssa.I32, int64(phase.pos.Line)))
	for i, variable := range d.Kernel.held {
		d.storePaused(heldOffset(i), d.Read(d.Kernel.Variables[variable]))
	}
	d.Return()
	return d.Block
}

func heldOffset(i int) uintptr { return unsafe.Sizeof(board.Pause{}) + uintptr(i)*heldSize }

func (d *Driver) loadPaused(t ssa.Type, offset uintptr) *ssa.Value {
	return d.Emit(ssa.OpFrameLoad, t, int64(d.Kernel.Pause)+int64(offset), nil, d.Int(ssa.I32, 0))
}

func (d *Driver) storePaused(offset uintptr, x *ssa.Value) {
	d.Emit(ssa.OpFrameStore, ssa.Void, int64(d.Kernel.Pause)+int64(offset), nil, d.Int(ssa.I32, 0), x)
}
