package opt

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// ForwardLoads replaces a load with what an earlier load or store has seen at its address, if
// no flow joins in between and nothing there may write to it. The earlier access covers the
// later one, so it has already faulted if either would.
func ForwardLoads(f *ssa.Func) {
	atEnd := make([]memoryView, f.BlockCount())
	started := make([]bool, f.BlockCount())
	rewrite(f, func(build *ssa.Builder, v *ssa.Value) {
		b := build.Block
		if !started[b.ID] {
			from := b
			for len(from.Preds) == 1 && !started[from.ID] {
				from = from.Preds[0]
			}
			atEnd[b.ID], started[b.ID] = slices.Clone(atEnd[from.ID]), true
		}
		atEnd[b.ID].visit(build, v)
	})
}

// maxSightings bounds a view, and with it both the time taken and how long values are kept alive.
const maxSightings = 48

// memoryView is the accesses whose elements memory still holds, the latest last.
type memoryView []sighting

type sighting struct {
	*ssa.Access
	base     *ssa.Value
	offset   int64
	elements []*ssa.Value
}

func (view *memoryView) visit(build *ssa.Builder, v *ssa.Value) {
	access := v.Access()
	if access == nil || access.IsOrdered() || v.Op == ssa.OpAtomic {
		if access != nil || v.Has(ssa.Writes) {
			*view = slices.DeleteFunc(*view, sighting.mayChange)
		}
		return
	}
	s := sighting{Access: access}
	s.base, s.offset = splitOffset(v.Args[0])
	if v.Op == ssa.OpStore {
		*view = slices.DeleteFunc(*view, s.mayOverwrite)
		s.elements = v.Args[1:]
	} else if s.elements = view.find(build, s); s.elements != nil {
		replaceResults(v, s.elements...)
		return
	} else {
		// Loading afresh gives every element a value, used so far or not.
		s.elements = build.Load(access, v.Args[0])
		replaceResults(v, s.elements...)
	}
	*view = append((*view)[max(0, len(*view)+1-maxSightings):], s)
}

func (view memoryView) find(build *ssa.Builder, load sighting) (elements []*ssa.Value) {
	for _, s := range slices.Backward(view) {
		at := load.offset - s.offset
		if s.Space != load.Space || s.base != load.base || s.Elem.Size() != load.Elem.Size() || !fitsFrame(at, load.Size(), s.Size()) {
			continue
		}
		for _, element := range s.elements[int(at)/s.Elem.Size():][:load.Count] {
			elements = append(elements, fromBits(build, element, load.Elem))
		}
		break
	}
	return elements
}

func (s sighting) mayChange() bool { return s.Space != ssa.Constant && s.Space != ssa.Parameter }

func (s sighting) mayOverwrite(other sighting) bool {
	if s.Space != other.Space {
		return other.mayChange() && (s.Space == ssa.Generic || other.Space == ssa.Generic)
	}
	// Wrapping at 32 bits errs on the safe side for addresses of either width.
	distance := int(int32(other.offset - s.offset))
	return s.base != other.base || -other.Size() < distance && distance < s.Size()
}
