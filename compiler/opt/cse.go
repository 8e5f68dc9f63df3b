package opt

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// CSE replaces each pure value with an equal one that dominates it, and merges the phis of a block
// that are always equal.
func CSE(f *ssa.Func) {
	shareValues(f)
	for round := 0; round < maxRounds && mergeInductions(f); round++ {
		shareValues(f)
	}
}

func shareValues(f *ssa.Func) {
	dom := f.Dominators()
	// In a preorder walk, a value that does not dominate the current block dominates no later one.
	latest := make(map[expression]*ssa.Value, f.Size()/2)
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

// mergeInductions merges the phis of a header that start alike and then take the same step.
func mergeInductions(f *ssa.Func) (changed bool) {
	headers := cycleHeaders(f)
	for _, b := range f.Blocks {
		if !headers[b.ID] {
			continue
		}
		first := map[string]*ssa.Value{}
		for _, phi := range b.Phis() {
			if key := recurrence(phi); first[key] == nil {
				first[key] = phi
			} else {
				phi.ReplaceWith(first[key])
				changed = true
			}
		}
	}
	return changed
}

// recurrence describes a phi by its operands, looking into those that are arithmetic on the phi itself.
func recurrence(phi *ssa.Value) string {
	key := []byte(phi.Type.String())
	describe := func(v *ssa.Value) {
		if v == phi {
			key = append(key, " self"...)
		} else {
			key = fmt.Append(key, " ", v.ID)
		}
	}
	for _, arg := range phi.Args {
		if !arg.Op.Has(ssa.Arithmetic) || !slices.Contains(arg.Args, phi) {
			describe(arg)
			continue
		}
		key = fmt.Append(key, " ", arg.Op, " ", arg.Int)
		for _, operand := range arg.Args {
			describe(operand)
		}
	}
	return string(key)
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
