// Package guard makes the bounds checks of a thread function explicit, and cheap.
//
// An access that integer facts prove valid, for each thread that reaches it, gets no check. The others share one for each run of
// constant offsets from an address: an OpCheck in a space whose size is known, and in global
// memory an OpLocate, which guesses the buffer and leaves the full look-up for a miss.
//
//	load [shared] (a+4)          check [shared 4..12] a
//	load [shared] (a+8)    =>    load [shared proven 4] a
//	                             load [shared proven 8] a
package guard

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/analysis"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// Bounds holds the bytes that each windowed space is sure to have, and what limits the threads that index them.
type Bounds struct {
	Shared, Local, Constant, Parameter int
	Block                              analysis.BlockLimits
}

// Of returns the bound of a windowed space.
func (b Bounds) Of(space ssa.Space) int {
	return [...]int{b.Shared, b.Local, b.Constant, b.Parameter}[space-ssa.Shared]
}

const (
	maxOffset = 1 << 20 // the largest constant that an access takes over from its address
	maxSpan   = 1 << 16 // the most bytes that one check covers
)

// Run guards the accesses of f.
func Run(f *ssa.Func, bounds Bounds, windows *Windows) {
	g := guard{f: f, bounds: bounds, windows: windows, facts: analysis.FindPathFacts(f, bounds.Block)}
	for _, b := range f.Blocks {
		g.block(b)
	}
	f.Tidy()
}

type guard struct {
	f       *ssa.Func
	bounds  Bounds
	windows *Windows
	facts   *analysis.PathFacts
}

// run is some accesses at constant offsets from one address, all of which happen if the first does.
type run []*ssa.Value

type runKey struct {
	address *ssa.Value
	space   ssa.Space
	write   bool
	sumSize int
}

// sumSize returns the bytes of a deferrable addition, and 0 for any other access.
func sumSize(v *ssa.Value) int {
	if !v.Access().Deferrable {
		return 0
	}
	return v.Access().Size()
}

func (g *guard) block(b *ssa.Block) {
	open := map[runKey]*run{}
	starts := map[*ssa.Value]*run{}
	for _, v := range b.Values {
		access := v.Access()
		if access == nil {
			if endsRuns(v) {
				clear(open)
			}
			continue
		}
		peelOffset(v)
		write := v.Op != ssa.OpLoad
		if write && access.Space >= ssa.Constant { // the full look-up reports it
			continue
		}
		if g.isProven(v) {
			v.OwnAccess().Proven = true
			continue
		}
		key := runKey{v.Args[0], access.Space, write && !access.Space.IsWindowed(), sumSize(v)}
		if r := open[key]; r != nil && r.admits(v) {
			*r = append(*r, v)
		} else {
			open[key] = &run{v}
			starts[v] = open[key]
		}
	}
	values := b.Values
	b.Values = nil
	for _, v := range values {
		if r := starts[v]; r != nil {
			b.Append(g.cover(*r))
		}
		b.Append(v)
	}
}

// endsRuns reports whether v may never return, and is no access.
func endsRuns(v *ssa.Value) bool {
	return v.Has(ssa.SideEffect) && v.Access() == nil && v.Op != ssa.OpFrameStore
}

func peelOffset(v *ssa.Value) {
	address := v.Args[0]
	if address.Op != ssa.OpAdd {
		return
	}
	c, ok := address.Args[1].Const()
	if offset := address.Type.Signed(c); ok && offset > -maxOffset && offset < maxOffset {
		v.Args[0], v.Int = address.Args[0], offset
	}
}

func (g *guard) isProven(v *ssa.Value) bool {
	access, address := v.Access(), v.Args[0]
	if !access.Space.IsWindowed() {
		return false
	}
	size := int64(access.Size())
	if address.Op == ssa.OpLocals && access.Space == ssa.Local {
		return v.Int >= 0 && v.Int+size <= int64(g.f.LocalSize) && v.Int%size == 0 && int(size) <= g.f.LocalAlign
	}
	k := g.facts.At(address, v.Block)
	return k.Within(-v.Int, int64(g.bounds.Of(access.Space))-size-v.Int) && k.Aligned(v.Int, access.Size())
}

func size(v *ssa.Value) int64 { return int64(v.Access().Size()) }

// widest returns the access whose alignment settles that of the others.
func (r run) widest() *ssa.Value {
	return slices.MaxFunc(r, func(a, b *ssa.Value) int { return int(size(a) - size(b)) })
}

// admits reports whether one check can serve v as well as r.
func (r run) admits(v *ssa.Value) bool {
	const maxRun = 256
	distance := v.Int - r[0].Int
	return len(r) < maxRun && max(distance, -distance) < maxSpan/2 && (v.Int-r.widest().Int)%min(size(v), size(r.widest())) == 0
}

// cover returns the check for r, and makes r's accesses rely on it.
func (g *guard) cover(r run) *ssa.Value {
	first := slices.MinFunc(r, func(a, b *ssa.Value) int { return int(a.Int - b.Int) })
	last := slices.MaxFunc(r, func(a, b *ssa.Value) int { return int(a.Int + size(a) - b.Int - size(b)) })
	widest := r.widest()
	start := widest.Int + (first.Int-widest.Int)&-size(widest)
	span := &ssa.Span{Space: first.Access().Space, Start: start, Size: int(last.Int + size(last) - start), Align: int(size(widest))}
	span.Aligned = g.facts.At(first.Args[0], first.Block).Aligned(start, span.Align)

	check := g.f.NewValue(ssa.OpCheck, ssa.Void, first.Args[0])
	check.Aux, check.Pos = span, r[0].Pos
	if span.Space.IsWindowed() {
		for _, v := range r {
			if v == first || v == last || v == widest {
				span.Probes = append(span.Probes, ssa.Probe{Offset: v.Int, Size: int(size(v)), Write: v.Op != ssa.OpLoad, Pos: v.Pos})
			}
			v.OwnAccess().Proven = true
		}
		return check
	}
	check.Op, check.Type = ssa.OpLocate, ssa.Ptr
	span.Write = first.Op != ssa.OpLoad
	span.Window = g.windows.find(first.Args[0], span.Write, sumSize(first))
	for _, v := range r {
		v.Args[0] = check
	}
	return check
}
