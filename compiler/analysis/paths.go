package analysis

import (
	"cmp"
	"math"
	"slices"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// PathFacts is [Facts] that also learns from launch bounds, and from the branches that lead to a block:
//
//	b0: a = shl tid.x, 2; c = lt.u tid.x, 64; if c b1, b2
//	b1: here a is at most 252
//
// Such a fact is true only at that block, and only of a thread that has got there. It says nothing of an inactive lane.
type PathFacts struct {
	facts        Facts        // of each value, for a thread that has computed it
	conditions   []*condition // by block ID: what holds there, the nearest first
	usesBranches bool         // if not, there are no conditions
}

// BlockLimits is what a kernel declares about the shape of its blocks. A zero is no limit.
type BlockLimits struct {
	Required   [3]int // .reqntid
	MaxThreads int    // the product of .maxntid
}

// greatest returns the bound that the limits put on s.
func (l BlockLimits) greatest(s ssa.Special) int64 {
	threads := cmp.Or(l.Required[0]*l.Required[1]*l.Required[2], l.MaxThreads, ssa.MaxBlockThreads)
	switch s {
	case ssa.TidX, ssa.TidY, ssa.TidZ:
		return int64(cmp.Or(l.Required[s-ssa.TidX], threads) - 1)
	case ssa.ThreadIndex, ssa.LaneID:
		return int64(threads - 1)
	case ssa.NtidX, ssa.NtidY, ssa.NtidZ:
		return int64(threads)
	}
	return math.MaxInt64
}

// condition is a link in a list of integer compares that hold.
type condition struct {
	op    ssa.Op
	x, y  *ssa.Value
	outer *condition
}

// Negations gives, for the integer compare of x with y, the compare of y with x that holds exactly when that does not.
var Negations = map[ssa.Op]ssa.Op{
	ssa.OpEq: ssa.OpNe, ssa.OpLtS: ssa.OpLeS, ssa.OpLtU: ssa.OpLeU,
	ssa.OpNe: ssa.OpEq, ssa.OpLeS: ssa.OpLtS, ssa.OpLeU: ssa.OpLtU,
}

// These bound the work of one question.
const (
	maxConditions = 24 // the nearest, which it looks at
	maxLogicDepth = 4  // of the and, or and not in a branch's condition
	maxLookBack   = 6  // operations from the value in question to one that was compared
)

// FindPathFacts returns the facts of a thread function or a phase, whose blocks are in reverse postorder.
func FindPathFacts(f *ssa.Func, block BlockLimits) *PathFacts {
	p := &PathFacts{facts: Facts{block: block}, conditions: make([]*condition, f.BlockCount())}
	dom := f.Dominators()
	for _, b := range dom.Order[1:] {
		if p.conditions[b.ID] = p.conditions[dom.Parent(b).ID]; len(b.Preds) == 1 {
			p.conditions[b.ID] = p.conditions[b.ID].onEdge(b.Preds[0], b)
		}
	}
	p.usesBranches = true
	p.solve(f)
	return p
}

// onEdge adds what holds when control goes from one block to another.
func (c *condition) onEdge(from, to *ssa.Block) *condition {
	if from.Kind != ssa.If {
		return c
	}
	return c.with(from.Controls[0], from.Succs[0] == to, maxLogicDepth)
}

// with adds what follows if cond has the given value.
func (c *condition) with(cond *ssa.Value, holds bool, depth int) *condition {
	switch negation, compares := Negations[cond.Op]; {
	case compares && cond.Args[0].Type.IsInt() && holds:
		return &condition{cond.Op, cond.Args[0], cond.Args[1], c}
	case compares && cond.Args[0].Type.IsInt():
		return &condition{negation, cond.Args[1], cond.Args[0], c}
	case depth == 0:
	case cond.Op == ssa.OpNot:
		return c.with(cond.Args[0], !holds, depth-1)
	case cond.Op == ssa.OpAnd && holds, cond.Op == ssa.OpOr && !holds:
		return c.with(cond.Args[0], holds, depth-1).with(cond.Args[1], holds, depth-1)
	}
	return c
}

// At returns what is true of the integer v for a thread that is in b, where v must be available.
func (p *PathFacts) At(v *ssa.Value, b *ssa.Block) Fact {
	return p.under(p.conditions[b.ID], v, maxLookBack)
}

// under returns the fact of v where c holds. It works v out again from operands up to depth operations back, since c may
// say more of those than was known where v was computed. It stops at a phi, whose operands may have moved on since.
func (p *PathFacts) under(c *condition, v *ssa.Value, depth int) Fact {
	k := p.facts.Of(v)
	if c != nil && depth > 0 && v.Type.IsInt() && v.Op.Has(ssa.Arithmetic) {
		k = k.and(p.facts.transfer(v, func(arg *ssa.Value) Fact { return p.under(c, arg, depth-1) }))
	}
	for n := 0; c != nil && n < maxConditions && !k.IsConst(); c, n = c.outer, n+1 {
		if c.x == v {
			k = k.given(c.op, p.facts.Of(c.y))
		} else if c.y == v { // Inverting all bits reverses both orders.
			k = k.inverse().given(c.op, p.facts.Of(c.x).inverse()).inverse()
		}
	}
	return k
}

func (k Fact) inverse() Fact { return unknown(k.t).unary(ssa.OpNot, k) }

// given adds that the number stands in the relation op to one of which other is true.
func (k Fact) given(op ssa.Op, other Fact) Fact {
	greatest := other.UnsignedMax()
	switch {
	case op == ssa.OpEq:
		return k.and(other)
	case op == ssa.OpLeS, op == ssa.OpLtS && other.Max == math.MinInt64:
		return k.between(k.Min, other.Max)
	case op == ssa.OpLtS, op == ssa.OpNe && other.IsConst() && other.Max == k.Max && k.Min < k.Max:
		return k.between(k.Min, other.Max-1)
	case op == ssa.OpNe && other.IsConst() && other.Min == k.Min && k.Min < k.Max:
		return k.between(k.Min+1, k.Max)
	case op == ssa.OpNe:
		return k
	case op == ssa.OpLtU:
		greatest--
	}
	if k.Max < 0 && greatest >= k.t.SignBit() { // Negative numbers are in the same order either way.
		return k.between(k.Min, k.t.Signed(greatest))
	}
	return k.atMost(greatest)
}

// evaluate returns what follows for v from the facts so far. It leaves out a phi's operands that have none yet.
func (p *PathFacts) evaluate(v *ssa.Value) (k Fact) {
	if !v.Type.IsInt() {
		return unknown(v.Type)
	}
	if c := p.conditions[v.Block.ID]; v.Op != ssa.OpPhi {
		return p.facts.transfer(v, func(arg *ssa.Value) Fact { return p.under(c, arg, 0) })
	}
	for i, arg := range v.Args {
		if arg.Block == nil || p.facts.hasLearnt(arg) {
			next := p.under(p.arriving(v.Block, i), arg, 0)
			k = cmp.Or(k, next).or(next)
		}
	}
	return cmp.Or(k, unknown(v.Type))
}

// looksBack reports whether phi has an operand that comes later.
func (p *PathFacts) looksBack(phi *ssa.Value) bool {
	return slices.ContainsFunc(phi.Args, func(arg *ssa.Value) bool { return arg.Block != nil && !p.facts.hasLearnt(arg) })
}

// arriving returns what holds on the i'th edge into b.
func (p *PathFacts) arriving(b *ssa.Block, i int) *condition {
	if !p.usesBranches {
		return nil
	}
	return p.conditions[b.Preds[i].ID].onEdge(b.Preds[i], b)
}

// thresholds returns the numbers on and next to the bounds with which phi, or its next value, is last compared.
func (p *PathFacts) thresholds(phi *ssa.Value) (numbers []int64) {
	for i, arg := range phi.Args {
		c := p.arriving(phi.Block, i)
		if c == nil || c.x != arg && c.y != arg && c.x != phi && c.y != phi {
			continue
		}
		bound := p.facts.Of(c.x)
		if c.x == arg || c.x == phi {
			bound = p.facts.Of(c.y)
		}
		numbers = append(numbers, bound.Min, bound.Min+1, bound.Max-1, bound.Max)
	}
	return numbers
}
