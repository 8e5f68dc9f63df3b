package opt

import (
	"cmp"
	"fmt"
	"iter"
	"slices"

	"github.com/ptxgo/ptxgo/compiler/analysis"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// PromoteLocals keeps in SSA values the bytes of f's frame that are only accessed at constant offsets.
// An indexed access leaves in memory whatever it might reach, and an address that escapes leaves everything.
// It takes the frame to be reached through OpLocals alone. If nothing is left there, f has no frame any more.
//
//	a = add locals, 8; store [local] a, x; ...; y = load [local] a; use y    =>    ...; use x
func PromoteLocals(f *ssa.Func) {
	if f.LocalSize == 0 {
		return
	}
	if p := planPromotion(f); p != nil {
		rewrite(f, p.visit)
	}
	for v := range f.Values {
		if v.Op == ssa.OpLocals || v.Access() != nil && v.Access().Space == ssa.Local && v.Args[0].Op == ssa.OpConst {
			return
		}
	}
	f.LocalSize = 0
}

// maxCells bounds the variables that one frame becomes.
const maxCells = 2048

// cell is a run of the frame's bytes that every access to it covers whole.
// Its variable holds them zero-extended.
type cell struct {
	ssa.Variable
	start, size int64
	indexed     bool // an access that stays in memory may touch it
	reloaded    bool // a load that stays in memory reads it
}

type promotion struct {
	slots map[*ssa.Value]int64 // the valid accesses at constant offsets
	cells []*cell              // in order
}

// extent is the bytes of the frame from start up to end.
type extent struct{ start, end int64 }

func planPromotion(f *ssa.Func) *promotion {
	pointers := analyseEscape(f)
	if pointers.escapes {
		return nil
	}
	facts := analysis.FindFacts(f)
	p := &promotion{slots: map[*ssa.Value]int64{}}
	var direct []*ssa.Value
	var indexed []extent
	for v := range f.Values {
		if v.Access() == nil {
			continue
		}
		if offset, ok := pointers.slot(v); ok && fitsFrame(offset, v.Access().Size(), f.LocalSize) {
			p.slots[v], direct = offset, append(direct, v)
		} else if pointers.of(v.Args[0]).inFrame() || v.Access().Space == ssa.Local && v.Args[0].Op == ssa.OpConst {
			reach, bounded := reachOf(v, facts)
			if !bounded || pointers.spilled {
				return nil
			}
			indexed = append(indexed, reach)
		}
	}
	if p.cut(direct); len(p.cells) > maxCells {
		return nil
	}
	p.pin(direct, indexed)
	return p
}

// reachOf bounds the bytes that a local access at OpLocals plus an index plus a constant can touch.
func reachOf(v *ssa.Value, facts *analysis.Facts) (reach extent, bounded bool) {
	base, offset := splitOffset(v.Args[0])
	if base == nil || v.Access().Space != ssa.Local || base.Op != ssa.OpAdd {
		return extent{}, false
	}
	at := slices.IndexFunc(base.Args, func(arg *ssa.Value) bool { return arg.Op == ssa.OpLocals })
	if at < 0 {
		return extent{}, false
	}
	index := facts.Of(base.Args[1-at])
	reach = extent{offset + index.Min, offset + index.Max + int64(v.Access().Size())}
	return reach, fitsInt32(reach.start) && fitsInt32(reach.end)
}

// elements iterates over the extents of the elements of a direct access.
func (p *promotion) elements(v *ssa.Value) iter.Seq2[int, extent] {
	size := int64(v.Access().Elem.Size())
	return func(yield func(int, extent) bool) {
		for i, start := 0, p.slots[v]; i < v.Access().Count && yield(i, extent{start, start + size}); i++ {
			start += size
		}
	}
}

// cut divides the frame wherever an element starts or ends.
func (p *promotion) cut(direct []*ssa.Value) {
	var cuts []int64
	for _, v := range direct {
		for _, element := range p.elements(v) {
			cuts = append(cuts, element.start, element.end)
		}
	}
	slices.Sort(cuts)
	cuts = slices.Compact(cuts)
	for i := 1; i < len(cuts); i++ {
		c := &cell{start: cuts[i-1], size: cuts[i] - cuts[i-1]}
		c.Name, c.Type = fmt.Sprintf("local%d", c.start), ssa.I32
		if c.size > 4 {
			c.Type = ssa.I64
		}
		p.cells = append(p.cells, c)
	}
}

// cellsIn returns the cells that overlap e.
func (p *promotion) cellsIn(e extent) []*cell {
	from, _ := slices.BinarySearchFunc(p.cells, e.start, func(c *cell, at int64) int { return cmp.Compare(c.start+c.size-1, at) })
	to, _ := slices.BinarySearchFunc(p.cells, e.end, func(c *cell, at int64) int { return cmp.Compare(c.start, at) })
	return p.cells[from:to]
}

func (p *promotion) cellsOf(v *ssa.Value) []*cell {
	return p.cellsIn(extent{p.slots[v], p.slots[v] + int64(v.Access().Size())})
}

func isIndexed(c *cell) bool { return c.indexed }

func (p *promotion) pin(direct []*ssa.Value, indexed []extent) {
	for _, reach := range indexed {
		for _, c := range p.cellsIn(reach) {
			c.indexed = true
		}
	}
	for _, v := range direct {
		if cells := p.cellsOf(v); v.Op == ssa.OpLoad && slices.ContainsFunc(cells, isIndexed) {
			for _, c := range cells {
				c.reloaded = true
			}
		}
	}
}

func (p *promotion) visit(build *ssa.Builder, v *ssa.Value) {
	if _, ok := p.slots[v]; !ok {
		return
	}
	cells := p.cellsOf(v)
	var results []*ssa.Value
	for i, element := range p.elements(v) {
		if v.Op == ssa.OpStore {
			p.write(build, element, bitsOf(build, v.Args[1+i]))
		} else {
			results = append(results, p.read(build, element, v.Access().Elem))
		}
	}
	if !slices.ContainsFunc(cells, func(c *cell) bool { return c.indexed || c.reloaded && v.Op == ssa.OpStore }) {
		replaceResults(v, results...)
	}
}

func (p *promotion) write(build *ssa.Builder, element extent, bits *ssa.Value) {
	for _, c := range p.cellsIn(element) {
		part := bits
		if c.start > element.start {
			part = build.OpImm(ssa.OpShrU, part, 8*(c.start-element.start))
		}
		if part.Type != c.Type {
			part = build.Convert(ssa.OpTrunc, c.Type, part)
		}
		if c.size < int64(c.Type.Size()) {
			part = build.OpImm(ssa.OpAnd, part, int64(lowMask(8*int(c.size))))
		}
		build.Write(&c.Variable, part)
	}
}

func (p *promotion) read(build *ssa.Builder, element extent, elem ssa.Elem) *ssa.Value {
	var bits *ssa.Value
	for _, c := range p.cellsIn(element) {
		part := build.Read(&c.Variable)
		if c.Type.Size() < elem.Size() {
			part = build.Convert(ssa.OpZExt, ssa.I64, part)
		}
		if bits != nil {
			part = build.Op(ssa.OpOr, bits, build.OpImm(ssa.OpShl, part, 8*(c.start-element.start)))
		}
		bits = part
	}
	return fromBits(build, bits, elem)
}
