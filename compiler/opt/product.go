package opt

import (
	"fmt"
	"slices"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// FuseProducts rebuilds the large matrix product that a warp does as many small ones, so that each factor is
// prepared once and the code is one loop nest. No sum changes its order, so no result changes.
// A product moves down its block to join a later one, if nothing in between needs its results but arithmetic, which follows it.
//
//	d1 = product a, b1, c1; d2 = product a, b2, c2    =>    [d1 d2] = product a, [b1 b2], [c1 c2]
func FuseProducts(f *ssa.Func) {
	if !f.Holds(func(v *ssa.Value) bool { return v.Op == ssa.OpProduct }) {
		return
	}
	absorbTranspositions(f)
	for _, rule := range []fusion{deepen, lengthen, broaden} {
		uses := f.UseCounts()
		for _, b := range f.Blocks {
			rule.apply(b, uses)
		}
		f.Tidy()
	}
}

// absorbTranspositions lets products read the tiles from which their factors were transposed.
func absorbTranspositions(f *ssa.Func) {
	for v := range f.Values {
		if p, ok := v.Aux.(ssa.Product); ok && p.Factors.ArePairs() {
			a, b, _ := p.Operands(v.Args)
			p.TransposedA = p.TransposedA != untranspose(a)
			p.TransposedB = p.TransposedB != untranspose(b)
			v.Aux = p
		}
	}
	f.Tidy()
	uses := f.UseCounts()
	for _, b := range f.Blocks {
		b.Values = slices.DeleteFunc(b.Values, func(v *ssa.Value) bool { return v.Op == ssa.OpRegroup && uses[v.ID] == 0 })
	}
}

// untranspose replaces tiles with those that they are the transposes of, if all of them are.
func untranspose(tiles []*ssa.Value) bool {
	for _, tile := range tiles {
		if tile.Op != ssa.OpExtract || tile.Args[0].Aux != ssa.Transposition(len(tile.Args[0].Args)) {
			return false
		}
	}
	for i, tile := range tiles {
		tiles[i] = tile.Args[0].Args[tile.Int]
	}
	return true
}

// product is an OpProduct taken apart. Each matrix is a list of rows of tiles.
type product struct {
	ssa.Product
	a, b, c, d [][]*ssa.Value // d holds the extracts, with nil for those that there are not
}

func productOf(v *ssa.Value, extracts []*ssa.Value) product {
	p := product{Product: v.Aux.(ssa.Product)}
	rows := func(values []*ssa.Value, length int) [][]*ssa.Value {
		return slices.Collect(slices.Chunk(values, length))
	}
	a, b, c := p.Operands(v.Args)
	p.a, p.b, p.c, p.d = rows(a, p.Depth), rows(b, p.Depth), rows(c, 2*p.Columns), rows(extracts, 2*p.Columns)
	return p
}

// beside returns the matrix whose rows are those of left followed by those of right.
func beside(left, right [][]*ssa.Value) (rows [][]*ssa.Value) {
	for i := range left {
		rows = append(rows, slices.Concat(left[i], right[i]))
	}
	return rows
}

// fusion is a way to make one product of two, if a matrix of the first is a matrix of the second.
type fusion struct {
	offers, wants func(product) [][]*ssa.Value
	join          func(first, second product) product
	consumes      bool // the results of the first are lost
}

func factorsA(p product) [][]*ssa.Value { return p.a }
func factorsB(p product) [][]*ssa.Value { return p.b }

var (
	deepen = fusion{
		offers: func(p product) [][]*ssa.Value { return p.d },
		wants:  func(p product) [][]*ssa.Value { return p.c },
		join: func(p, q product) product {
			return product{p.Product, beside(p.a, q.a), beside(p.b, q.b), p.c, q.d}
		},
		consumes: true,
	}
	lengthen = fusion{offers: factorsB, wants: factorsB, join: func(p, q product) product {
		return product{p.Product, slices.Concat(p.a, q.a), p.b, slices.Concat(p.c, q.c), slices.Concat(p.d, q.d)}
	}}
	broaden = fusion{offers: factorsA, wants: factorsA, join: func(p, q product) product {
		return product{p.Product, p.a, slices.Concat(p.b, q.b), beside(p.c, q.c), beside(p.d, q.d)}
	}}
)

// maxTiles bounds how far a side of a product grows, so that its operands stay in the nearest caches.
const maxTiles = 8

// maxFollowedSums bounds a product that arithmetic has to wait for, since the other operands of that wait too.
const maxFollowedSums = 32

// key is the same for products that are of one kind and agree on matrix.
func (p product) key(matrix [][]*ssa.Value) string {
	return fmt.Sprint(p.Factors, p.TransposedA, p.TransposedB, p.Saturates, matrix)
}

// apply fuses what it can in b.
func (rule fusion) apply(b *ssa.Block, uses []int) {
	extracts := map[*ssa.Value][]*ssa.Value{}
	for _, v := range b.Values {
		if p, ok := v.Aux.(ssa.Product); ok {
			extracts[v] = make([]*ssa.Value, p.Sums())
		} else if v.Op == ssa.OpExtract && extracts[v.Args[0]] != nil {
			extracts[v.Args[0]][v.Int] = v
		}
	}
	if len(extracts) < 2 {
		return
	}
	fu := fuser{fusion: rule, uses: uses, extracts: extracts, offered: map[string]*ssa.Value{}, needed: map[*ssa.Value]bool{}, followed: map[*ssa.Value]bool{}}
	for _, v := range b.Values {
		fu.visit(v)
	}
	fu.reorder(b)
}

type fuser struct {
	fusion
	uses     []int
	extracts map[*ssa.Value][]*ssa.Value // of each product, by index; nil once it has joined another
	offered  map[string]*ssa.Value
	needed   map[*ssa.Value]bool // the products and the arithmetic that must not move past what has been visited
	followed map[*ssa.Value]bool // the products whose results arithmetic has taken so far
}

func (fu *fuser) visit(v *ssa.Value) {
	if v.Has(ssa.SyncsBlock) { // factors that waited here would have to be saved
		clear(fu.offered)
	}
	if v.Op == ssa.OpProduct && !fu.consumes {
		fu.noteUses(v)
	}
	if v.Op == ssa.OpProduct {
		p := productOf(v, fu.extracts[v])
		if first := fu.offered[p.key(fu.wants(p))]; first != nil && fu.canMove(first) {
			p = fu.fuse(first, v)
		}
		if offer := fu.offers(p); !slices.Contains(slices.Concat(offer...), nil) {
			fu.offered[p.key(offer)] = v
		}
	}
	if !canFollow(v) {
		fu.noteUses(v)
	}
	for _, arg := range v.Args {
		if canFollow(v) && arg.Op == ssa.OpExtract {
			fu.followed[arg.Args[0]] = true
		}
	}
}

// canFollow reports whether v may move down its block after a product whose results it takes.
func canFollow(v *ssa.Value) bool { return v.Has(ssa.Arithmetic) }

// noteUses records that v needs its operands where it stands, and so the products that they come from.
func (fu *fuser) noteUses(v *ssa.Value) {
	for _, arg := range v.Args {
		switch {
		case v.Op == ssa.OpPhi || arg.Block != v.Block || fu.needed[arg]:
		case arg.Op == ssa.OpExtract:
			fu.needed[arg.Args[0]] = true
		case canFollow(arg):
			fu.needed[arg] = true
			fu.noteUses(arg)
		}
	}
}

func (fu *fuser) canMove(v *ssa.Value) bool {
	usedTwice := func(extract *ssa.Value) bool { return fu.uses[extract.ID] > 1 }
	if fu.consumes && (v.Aux.(ssa.Product).Saturates || slices.ContainsFunc(fu.extracts[v], usedTwice)) {
		return false
	}
	return fu.extracts[v] != nil && !fu.needed[v]
}

// fuse makes second do the work of first too, unless that is too much, and returns what it then does.
func (fu *fuser) fuse(first, second *ssa.Value) product {
	alone := productOf(second, fu.extracts[second])
	p := fu.join(productOf(first, fu.extracts[first]), alone)
	p.Rows, p.Columns, p.Depth = len(p.a), len(p.b), len(p.a[0])
	if p.Rows > max(alone.Rows, maxTiles) || p.Columns > max(alone.Columns, maxTiles) || p.Depth > max(alone.Depth, maxTiles) {
		return alone
	}
	if fu.followed[first] && p.Sums() > maxFollowedSums {
		return alone
	}
	fu.followed[second] = fu.followed[first]
	second.Aux, second.Args = p.Product, slices.Concat(slices.Concat(p.a, p.b, p.c)...)
	fu.extracts[first], fu.extracts[second] = nil, slices.Concat(p.d...)
	for i, extract := range fu.extracts[second] {
		if extract != nil {
			extract.Args[0], extract.Int = second, int64(i)
		}
	}
	return p
}

// reorder drops the products that have joined others. It puts the extracts after those that are left, and then the arithmetic that waited for them.
func (fu *fuser) reorder(b *ssa.Block) {
	values := b.Values
	b.Values = nil
	// Each value that is out of the block waits for one product.
	awaits, waiting := map[*ssa.Value]*ssa.Value{}, map[*ssa.Value][]*ssa.Value{}
	places := map[*ssa.Value]int{}
	for i, v := range values {
		places[v] = i
	}
	for _, v := range values {
		var last *ssa.Value
		for _, arg := range v.Args {
			if product := awaits[arg]; product != nil && places[product] > places[v] && (last == nil || places[product] > places[last]) {
				last = product
			}
		}
		switch {
		case v.Op == ssa.OpExtract && v.Args[0].Op == ssa.OpProduct:
			awaits[v] = v.Args[0]
		case v.Op == ssa.OpProduct && fu.extracts[v] == nil:
		case last != nil:
			awaits[v], waiting[last] = last, append(waiting[last], v)
		default:
			for _, w := range slices.Concat([]*ssa.Value{v}, fu.extracts[v], waiting[v]) {
				if w != nil {
					b.Append(w)
				}
			}
		}
	}
}
