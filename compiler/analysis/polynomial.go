package analysis

import (
	"maps"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// Monomial is a product of distinct special registers, with a bit for each.
type Monomial uint64

// Product returns the monomial of some special registers.
func Product(factors ...ssa.Special) (m Monomial) {
	for _, s := range factors {
		m |= 1 << s
	}
	return m
}

// Polynomial is the normal form of an I32 that is computed from special registers. No coefficient in it is zero.
type Polynomial map[Monomial]uint32

// Expand returns v as a polynomial, or nil unless it is a small one with no squares.
func Expand(v *ssa.Value) Polynomial {
	const maxDepth = 6
	return expand(v, maxDepth)
}

func expand(v *ssa.Value, depth int) Polynomial {
	switch c, isConst := v.Const(); {
	case v.Type != ssa.I32 || depth == 0:
		return nil
	case isConst:
		return Polynomial{}.add(Product(), uint32(c))
	case v.Op == ssa.OpSpecial:
		return Polynomial{Product(ssa.Special(v.Int)): 1}
	case v.Op != ssa.OpAdd && v.Op != ssa.OpSub && v.Op != ssa.OpMul:
		return nil
	}
	x, y := expand(v.Args[0], depth-1), expand(v.Args[1], depth-1)
	switch {
	case x == nil || y == nil:
		return nil
	case v.Op == ssa.OpAdd:
		return x.Minus(Polynomial{}.Minus(y))
	case v.Op == ssa.OpSub:
		return x.Minus(y)
	}
	return x.times(y)
}

// Minus returns p - q.
func (p Polynomial) Minus(q Polynomial) Polynomial {
	difference := maps.Clone(p)
	for m, c := range q {
		difference.add(m, -c)
	}
	return difference
}

func (p Polynomial) times(q Polynomial) Polynomial {
	product := Polynomial{}
	for m, c := range p {
		for n, d := range q {
			if m&n != 0 {
				return nil
			}
			product.add(m|n, c*d)
		}
	}
	return product
}

// add changes p, and returns it.
func (p Polynomial) add(m Monomial, c uint32) Polynomial {
	if p[m] += c; p[m] == 0 {
		delete(p, m)
	}
	return p
}
