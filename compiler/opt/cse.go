package opt

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// CSE replaces each pure value with an equal one that dominates it, and merges the phis of a block
// that are always equal.
//
//	a = add x, y; b = add x, y; c = mul a, b    =>    a = add x, y; c = mul a, a
func CSE(f *ssa.Func) {
	shareValues(f)
	for round := 0; round < maxRounds && mergeInductions(f); round++ {
		shareValues(f)
	}
}

func shareValues(f *ssa.Func) {
	dom := f.Dominators()
	// In a preorder walk, a value that does not dominate the current block dominates no later one.
	latest, rests := make(map[expression]*ssa.Value, countShareable(f)), numbering{}
	for _, b := range dom.Preorder {
		for _, v := range b.Values {
			if !isShareable(v) {
				continue
			}
			key := expressionOf(v, rests)
			if earlier := latest[key]; earlier != nil && dom.Dominates(earlier.Block, b) {
				v.ReplaceWith(earlier)
			} else {
				latest[key] = v
			}
		}
	}
	f.Tidy()
}

func isShareable(v *ssa.Value) bool { return v.IsPure() || v.Op == ssa.OpPhi }

func countShareable(f *ssa.Func) (n int) {
	for v := range f.Values {
		if isShareable(v) {
			n++
		}
	}
	return n
}

// mergeInductions merges the phis of a header that start alike and then take the same step.
func mergeInductions(f *ssa.Func) (changed bool) {
	headers := cycleHeaders(f)
	for _, b := range f.Blocks {
		if !headers[b.ID] || len(b.Phis()) < 2 {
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

// expression is the same for values that compute the same thing. With no pointers or padding, it hashes in one step.
type expression struct {
	immediate int64
	args      [3]int32
	rest      int32 // the number of whatever else tells values apart
	op, typ   int32
}

// numbering gives each string a number of its own. That of the empty one is 0.
type numbering map[string]int32

func (n numbering) of(text []byte) int32 {
	if len(text) > 0 && n[string(text)] == 0 {
		n[string(text)] = int32(len(n) + 1)
	}
	return n[string(text)]
}

func expressionOf(v *ssa.Value, rests numbering) expression {
	e := expression{op: int32(v.Op), typ: int32(v.Type), immediate: v.Int}
	var rest []byte
	for i, arg := range v.Args {
		if id := arg.Source().ID; i < len(e.args) {
			e.args[i] = int32(id)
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
	e.rest = rests.of(rest)
	return e
}
