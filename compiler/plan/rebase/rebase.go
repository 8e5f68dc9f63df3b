// Package rebase undoes strength reduction. Where each thread steps its own pointer or index by an
// amount that is the same for all, only the distance travelled goes round the loop:
//
//	p = phi(start, p+128)    =>    u = phi(0, u+128); p = start + u
//
// The part that differs among threads is then invariant, and need not be saved or kept in vectors.
package rebase

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/analysis"
	"github.com/ptxgo/ptxgo/compiler/opt"
	"github.com/ptxgo/ptxgo/compiler/plan/canon"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// Run rewrites the phis of the blocks that chosen picks.
func Run(f *ssa.Func, chosen func(*analysis.Loops, *ssa.Block) bool) {
	r := rebaser{f: f, chosen: chosen, varies: analysis.ThreadDependence(f, canon.Loops(f), analysis.NoRaces)}
	f.Tidy()
	r.findRoots()
	if r.rewrite() {
		f.Tidy()
		opt.Fold(f)
		opt.CSE(f)
	}
}

type rebaser struct {
	f      *ssa.Func
	varies *analysis.Influence
	chosen func(*analysis.Loops, *ssa.Block) bool

	// roots maps a value to the one that it exceeds by uniform steps, which may be itself.
	roots     map[*ssa.Value]*ssa.Value
	distances map[*ssa.Value]*ssa.Value
	follows   map[*ssa.Value]*ssa.Value // the new value to put after an old one
}

// step returns the operands of a sum that moves a phi, which differs among threads, by something that does not.
func (r *rebaser) step(v *ssa.Value) (from, by *ssa.Value) {
	if v.Op == ssa.OpAdd {
		for i := range 2 {
			if from, by = v.Args[i], v.Args[1-i]; r.varies.Reaches(from) && !r.varies.Reaches(by) && (from.Op == ssa.OpPhi || r.roots[from] != from) {
				return from, by
			}
		}
	}
	return nil, nil
}

func (r *rebaser) findRoots() {
	r.roots = map[*ssa.Value]*ssa.Value{}
	for changed := true; changed; {
		changed = false
		for v := range r.f.Values {
			if old := r.roots[v]; old != v {
				r.roots[v] = r.root(v)
				changed = changed || r.roots[v] != old
			}
		}
	}
}

// root is optimistic about the operands of a phi that it has not reached yet.
func (r *rebaser) root(v *ssa.Value) (root *ssa.Value) {
	if from, _ := r.step(v); from != nil {
		return r.roots[from]
	}
	if v.Op != ssa.OpPhi || !v.Type.IsInt() || !r.chosen(r.varies.Loops, v.Block) {
		return v
	}
	for _, arg := range v.Args {
		switch found := r.roots[arg]; {
		case !r.varies.Reaches(arg), found != nil && root != nil && found != root:
			return v
		case found != nil:
			root = found
		}
	}
	return root
}

func (r *rebaser) rewrite() (changed bool) {
	r.distances, r.follows = map[*ssa.Value]*ssa.Value{}, map[*ssa.Value]*ssa.Value{}
	var phis []*ssa.Value
	for v := range r.f.Values {
		if v.Op == ssa.OpPhi && r.roots[v] != v {
			phis = append(phis, v)
			r.distance(v)
		}
	}
	for _, phi := range phis {
		phi.Op, phi.Args = ssa.OpAdd, []*ssa.Value{r.roots[phi], r.distances[phi]}
	}
	for _, b := range r.f.Blocks {
		old := b.Values
		b.Values = nil
		for _, v := range old {
			b.Append(v)
			if added := r.follows[v]; added != nil {
				b.Append(added)
			}
		}
		slices.SortStableFunc(b.Values, func(x, y *ssa.Value) int { return phisFirst(x) - phisFirst(y) })
	}
	return len(phis) > 0
}

func phisFirst(v *ssa.Value) int {
	if v.Op == ssa.OpPhi {
		return 0
	}
	return 1
}

// distance returns what v exceeds its root by.
func (r *rebaser) distance(v *ssa.Value) *ssa.Value {
	if r.roots[v] == v {
		return r.f.Const(v.Type, 0)
	}
	if r.distances[v] != nil {
		return r.distances[v]
	}
	d := r.f.NewValue(v.Op, v.Type)
	d.Pos = v.Pos
	if v.Name != "" {
		d.Name = v.Name + "_step"
	}
	r.distances[v], r.follows[v] = d, d
	if from, by := r.step(v); from != nil {
		d.Args = []*ssa.Value{r.distance(from), by}
		return d
	}
	for _, arg := range v.Args {
		d.Args = append(d.Args, r.distance(arg))
	}
	return d
}
