package opt

import (
	"encoding/binary"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// CSE replaces each pure value with an equal one that dominates it, and merges the equal phis of a block.
func CSE(f *ssa.Func) {
	dom := f.Dominators()
	// In a preorder walk, a value that does not dominate the current block dominates no later one.
	latest := map[expression]*ssa.Value{}
	var visit func(b *ssa.Block)
	visit = func(b *ssa.Block) {
		for _, v := range b.Values {
			if !v.IsPure() && v.Op != ssa.OpPhi {
				continue
			}
			key := expressionOf(v)
			if earlier := latest[key]; earlier != nil && dom.Dominates(earlier.Block, b) {
				v.ReplaceWith(earlier)
			} else {
				latest[key] = v
			}
		}
		for _, child := range dom.Children(b) {
			visit(child)
		}
	}
	visit(f.Entry())
	f.Tidy()
}

// expression is the same for values that compute the same thing.
type expression struct {
	op        ssa.Op
	typ       ssa.Type
	immediate int64
	args      [3]int
	rest      string // whatever else tells values apart
}

func expressionOf(v *ssa.Value) expression {
	e := expression{op: v.Op, typ: v.Type, immediate: v.Int}
	var rest []byte
	for i, arg := range v.Args {
		if id := arg.Source().ID; i < len(e.args) {
			e.args[i] = id
		} else {
			rest = binary.AppendUvarint(rest, uint64(id))
		}
	}
	switch {
	case v.Op == ssa.OpPhi:
		e.immediate = int64(v.Block.ID)
	case v.Op.Has(ssa.Commutative) && e.args[0] > e.args[1]:
		e.args[0], e.args[1] = e.args[1], e.args[0]
	case v.Aux != nil:
		rest = append(rest, v.Aux.String()...)
	}
	e.rest = string(rest)
	return e
}
