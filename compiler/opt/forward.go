package opt

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// ForwardLoads replaces a load with what an earlier load or store has seen at its address, if
// no flow joins in between and nothing there may write to it. The earlier access covers the
// later one, so it has already faulted if either would.
//
//	store a, x; y = load a; use y    =>    store a, x; use x
func ForwardLoads(f *ssa.Func) {
	atEnd := make([]availableSet, f.BlockCount())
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

// maxAvailable bounds a set, and with it both the time taken and how long values are kept alive.
const maxAvailable = 48

// availableSet lists the available accesses, the latest last.
type availableSet []available

// available is an access whose elements memory still holds.
type available struct {
	*ssa.Access
	base     *ssa.Value
	offset   int64
	elements []*ssa.Value
}

func (set *availableSet) visit(build *ssa.Builder, v *ssa.Value) {
	access := v.Access()
	if access == nil || access.IsOrdered() || v.Op == ssa.OpAtomic {
		if access != nil || v.Has(ssa.Writes) {
			*set = slices.DeleteFunc(*set, available.mayChange)
		}
		return
	}
	s := available{Access: access}
	s.base, s.offset = splitOffset(v.Args[0])
	if v.Op == ssa.OpStore {
		*set = slices.DeleteFunc(*set, s.mayOverwrite)
		s.elements = v.Args[1:]
	} else if s.elements = set.find(build, s); s.elements != nil {
		replaceResults(v, s.elements...)
		return
	} else {
		// Loading afresh gives every element a value, used so far or not.
		s.elements = build.Load(access, v.Args[0])
		replaceResults(v, s.elements...)
	}
	*set = append((*set)[max(0, len(*set)+1-maxAvailable):], s)
}

func (set availableSet) find(build *ssa.Builder, load available) (elements []*ssa.Value) {
	for _, s := range slices.Backward(set) {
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

func (s available) mayChange() bool { return s.Space != ssa.Constant && s.Space != ssa.Parameter }

func (s available) mayOverwrite(other available) bool {
	if s.Space != other.Space {
		return other.mayChange() && (s.Space == ssa.Generic || other.Space == ssa.Generic)
	}
	// Wrapping at 32 bits errs on the safe side for addresses of either width.
	distance := int(int32(other.offset - s.offset))
	return s.base != other.base || -other.Size() < distance && distance < s.Size()
}
