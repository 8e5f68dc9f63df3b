package ssa

import (
	"slices"
	"sort"
)

// resolver finds the values that variables have on entry to blocks.
//
// Values can merge only in the iterated dominance frontier of the blocks that write a variable, as in Cytron et al.,
// "Efficiently Computing Static Single Assignment Form and the Control Dependence Graph" (1991). A phi is made there
// once a read needs it. So a variable costs nothing in the blocks that it merely lives through.
type resolver struct {
	f         *Func
	dom       *Dominators
	frontiers [][]*Block // by block ID
	phis      [][]*Value // by block ID
	listed    []int32    // by block ID: 1 + its index among the sites that are being found, or 0
}

func newResolver(f *Func) *resolver {
	r := &resolver{f, f.Dominators(), make([][]*Block, f.blockCount), make([][]*Value, f.blockCount), make([]int32, f.blockCount)}
	for _, join := range f.Blocks {
		for _, b := range join.Preds {
			for ; b != r.dom.Parent(join) && !endsWith(r.frontiers[b.ID], join); b = r.dom.Parent(b) {
				r.frontiers[b.ID] = append(r.frontiers[b.ID], join)
			}
		}
	}
	return r
}

func endsWith(blocks []*Block, b *Block) bool { return len(blocks) > 0 && blocks[len(blocks)-1] == b }

func (r *resolver) reaches(b *Block) bool { return b == r.f.Entry() || len(b.Preds) > 0 }

// site is a block in which a variable may get a new value.
type site struct {
	block   *Block
	above   *site  // the nearest that dominates it
	written *Value // its last write, if any
	merges  bool
	phi     *Value // once it is needed
}

// resolve replaces reads, each of which stands for x on entry to its block.
func (r *resolver) resolve(x *Variable, writtenIn []*Block, reads []*Value, latest map[definition]*Value) {
	sites := r.sites(writtenIn, func(b *Block) *Value { return latest[definition{x, b}] })
	var unfilled []*Value
	merged := func(s *site) *Value {
		if s.phi == nil {
			s.phi = r.f.NewValue(OpPhi, x.Type)
			s.phi.Block, s.phi.Name = s.block, x.Name
			r.phis[s.block.ID], unfilled = append(r.phis[s.block.ID], s.phi), append(unfilled, s.phi)
		}
		return s.phi
	}
	after := func(s *site) *Value {
		switch {
		case s == nil:
			return r.f.Const(x.Type, 0)
		case s.written != nil:
			return s.written
		}
		return merged(s)
	}
	for _, read := range reads {
		switch s := r.nearest(sites, read.Block); {
		case s == nil || s.block != read.Block:
			read.ReplaceWith(after(s))
		case s.merges:
			read.ReplaceWith(merged(s))
		default:
			read.ReplaceWith(after(s.above))
		}
	}
	for i := 0; i < len(unfilled); i++ {
		phi := unfilled[i]
		for _, pred := range phi.Block.Preds {
			phi.Args = append(phi.Args, after(r.nearest(sites, pred)))
		}
	}
}

// sites returns the sites of a variable, in preorder of the dominator tree.
func (r *resolver) sites(writtenIn []*Block, lastWrite func(*Block) *Value) (sites []site) {
	siteOf := func(b *Block) *site {
		if r.listed[b.ID] == 0 {
			sites = append(sites, site{block: b})
			r.listed[b.ID] = int32(len(sites))
		}
		return &sites[r.listed[b.ID]-1]
	}
	for _, b := range writtenIn {
		if r.reaches(b) {
			siteOf(b).written = lastWrite(b)
		}
	}
	for i := 0; i < len(sites); i++ {
		for _, join := range r.frontiers[sites[i].block.ID] {
			siteOf(join).merges = true
		}
	}
	slices.SortFunc(sites, func(a, b site) int { return r.preorder(a.block) - r.preorder(b.block) })
	for i := range sites {
		if r.listed[sites[i].block.ID] = 0; i > 0 {
			sites[i].above = r.climb(&sites[i-1], sites[i].block)
		}
	}
	return sites
}

func (r *resolver) preorder(b *Block) int { return int(r.dom.nodes[b.ID].enter) }

// nearest returns the last site on every path to the end of b, or nil.
func (r *resolver) nearest(sites []site, b *Block) *site {
	later := sort.Search(len(sites), func(i int) bool { return r.preorder(sites[i].block) > r.preorder(b) })
	if later == 0 || !r.reaches(b) {
		return nil
	}
	return r.climb(&sites[later-1], b)
}

// climb returns the first site from s upward that dominates b, or nil.
func (r *resolver) climb(s *site, b *Block) *site {
	for s != nil && !r.dom.Dominates(s.block, b) {
		s = s.above
	}
	return s
}
