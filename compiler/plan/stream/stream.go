// Package stream marks the accesses that sweep through global memory, so that the vectoriser can prefetch for them.
//
// A kernel written for a GPU touches a line or two of many rows in turn, which is more streams than a processor follows.
// An address that changes with every block, and on every trip round the loops that hold it, is taken to be new each time.
// Anything else is used again and again, and is in the cache already. This runs before the kernel is split, since a phase
// does not know where its inputs came from.
//
//	load [global f32] (a + 4*(ctaid.x*width + tid.x))    =>    load [global f32 sweep] ...
package stream

import (
	"iter"
	"slices"

	"github.com/ptxgo/ptxgo/compiler/analysis"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// Mark sets the Stream and the Strides of f's accesses.
func Mark(f *ssa.Func) {
	m := marker{loops: analysis.FindLoops(f), trips: map[*analysis.Loop]slopes{}, hasBarrier: map[*analysis.Loop]bool{}}
	for v := range f.Values {
		if loop := m.loops.Of(v.Block); loop != nil && v.Has(ssa.SyncsBlock) {
			m.hasBarrier[loop] = true
		}
	}
	for index := ssa.CtaidX; index <= ssa.CtaidZ; index++ {
		axis := findSlopes(f.Values, func(v *ssa.Value) (step int64, isIndex bool) {
			return 1, v.Op == ssa.OpSpecial && ssa.Special(v.Int) == index
		})
		if len(axis) > 0 {
			m.blocks = append(m.blocks, axis)
		}
	}
	// Threads that meet between two passes over a buffer, as for a softmax, mostly go over the same part of it.
	meetings, firstPass := 0, map[*ssa.Value]int{}
	for v := range f.Values {
		if v.Has(ssa.SyncsWarp | ssa.SyncsBlock) {
			meetings++
		}
		access := v.Access()
		if access == nil || access.Space.IsWindowed() {
			continue
		}
		marked := *access
		if marked.Strides = m.strides(v); marked.Strides {
			v.Aux = &marked
		}
		origin, _ := analysis.Origin(v.Address())
		if first, seen := firstPass[origin]; seen && first != meetings {
			continue
		}
		if marked.Stream = m.classify(v); marked.Stream != ssa.NoStream {
			v.Aux, firstPass[origin] = &marked, meetings
		}
	}
}

type marker struct {
	loops  *analysis.Loops
	blocks []slopes // along each axis of the grid that the kernel reads
	trips  map[*analysis.Loop]slopes

	hasBarrier map[*analysis.Loop]bool // outside its inner loops
}

func (m *marker) classify(v *ssa.Value) ssa.Stream {
	const widestTile, longestStride = 1024, 512 // bytes
	address, inner := v.Address(), m.loops.Of(v.Block)
	for loop := inner; loop != nil; loop = loop.Parent {
		if !m.along(loop).moves(address) {
			return ssa.NoStream
		}
	}
	isNarrow := slices.ContainsFunc(m.blocks, func(axis slopes) bool { return axis.rises(address, widestTile) })
	switch {
	case slices.ContainsFunc(m.blocks, func(axis slopes) bool { return !axis.moves(address) }):
		if inner != nil && m.blocks[0].rises(address, widestTile) && m.along(inner)[address] == 0 {
			return ssa.Tiles // a whole row of blocks has run since these were last used
		}
		return ssa.NoStream
	case len(m.blocks) == 0 && inner == nil:
		return ssa.NoStream
	case isNarrow && (len(m.blocks) > 1 || inner != nil && m.along(inner)[address] == 0): // the grid or a loop goes down the rows
		return ssa.Tiles
	case inner != nil && m.along(inner).rises(address, longestStride):
		return ssa.Walk
	}
	return ssa.Sweep
}

// strides reports whether v looks like part of a copy of one tile after another, which kernels do in pieces of 16 bytes.
func (m *marker) strides(v *ssa.Value) bool {
	const piece = 16
	loop := m.loops.Of(v.Block)
	return v.Op == ssa.OpLoad && v.Access().Size() == piece && m.hasBarrier[loop] && m.along(loop).moves(v.Address())
}

// along returns the slopes from one trip of loop to the next.
func (m *marker) along(loop *analysis.Loop) slopes {
	if m.trips[loop] == nil {
		m.trips[loop] = findSlopes(loop.Values, func(v *ssa.Value) (step int64, isIndex bool) {
			if v.Op != ssa.OpPhi || v.Block != loop.Header {
				return 0, false
			}
			for _, next := range v.Args {
				if next.Op == ssa.OpAdd && next.Args[0] == v && next.Args[1].Op == ssa.OpConst { // not the width of a block, which is many groups
					step = factor(next.Args[1])
				}
			}
			return step, true
		})
	}
	return m.trips[loop]
}

// slopes holds the values that change with some index, and by how much, or 0 if that is not known.
type slopes map[*ssa.Value]int64

func (s slopes) moves(v *ssa.Value) bool {
	_, found := s[v]
	return found
}

func (s slopes) rises(v *ssa.Value, most int64) bool { return s[v] > 0 && s[v] <= most }

// findSlopes makes one pass, so a phi knows nothing of what comes round a loop.
func findSlopes(values iter.Seq[*ssa.Value], index func(*ssa.Value) (step int64, isIndex bool)) slopes {
	s := slopes{}
	for v := range values {
		if step, isIndex := index(v); isIndex {
			s[v] = step
			continue
		}
		for i, arg := range v.Args {
			if !s.moves(arg) {
				continue
			}
			step := s[arg] * weight(v, i)
			if s.moves(v) && s[v] != step { // Two operands that move alike are a choice, more often than a sum.
				step = 0
			}
			s[v] = step
		}
	}
	return s
}

// weight returns what v gains for each unit of operand i, or 0 if that is not known.
func weight(v *ssa.Value, i int) int64 {
	switch v.Op {
	case ssa.OpAdd, ssa.OpOr, ssa.OpSExt, ssa.OpZExt, ssa.OpTrunc, ssa.OpPhi, ssa.OpSelect, ssa.OpMinS, ssa.OpMinU, ssa.OpMaxS, ssa.OpMaxU:
		return 1
	case ssa.OpSub:
		return int64(1 - 2*i)
	case ssa.OpMul:
		return factor(v.Args[1-i])
	case ssa.OpShl:
		if count, ok := v.Args[1].Const(); ok {
			return 1 << count
		}
	}
	return 0
}

// factor returns the value of a constant, the usual one for the width of a block, and otherwise 0.
func factor(v *ssa.Value) int64 {
	if v.Op == ssa.OpZExt || v.Op == ssa.OpSExt {
		v = v.Args[0]
	}
	if v.Op == ssa.OpSpecial && ssa.Special(v.Int) == ssa.NtidX {
		return ssa.WarpSize
	}
	if c, ok := v.Const(); ok {
		return v.Type.Signed(c)
	}
	return 0
}
