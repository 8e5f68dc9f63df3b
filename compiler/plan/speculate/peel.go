package speculate

// Where threads run one at a time, the processor guesses wrong at the end of a loop whose count comes from memory.
// If that count is small, as it is for the odd trips of an unrolled loop, making every trip and choosing a result costs less:
//
//	if n != 0 {                           x = load a[0] if n != 0; s1 = select n != 0, s+x, s
//	    loop { s += load a[i] }    =>     y = load a[1] if n > 1; s2 = select n > 1, s+x+y, s1
//	}                                     if n > 2 { loop { s += load a[i] } }
//
// The loop stays for any trips that are left, so no result rests on the bound.

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/analysis"
	"github.com/ptxgo/ptxgo/compiler/opt"
	"github.com/ptxgo/ptxgo/compiler/plan/group"
	"github.com/ptxgo/ptxgo/compiler/plan/guard"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// Peel returns a function for one lane in which short loops that only read have no branches, or nil if it has none of those.
func Peel(body *ssa.Func, simplify func(*ssa.Func)) *ssa.Func {
	const mostValues = 128 // in all the trips, which is about what two wrong guesses cost
	f, changed := body.Clone(), false
	opt.SimplifyFlow(f)
	var facts *analysis.Facts
	for _, b := range f.Blocks {
		loop := findGuardedLoop(b)
		if loop == nil {
			continue
		}
		if facts == nil {
			facts = analysis.FindFacts(f)
		}
		if trips := loop.loadedBound(facts); trips > 1 && trips*len(b.Values) <= mostValues {
			loop.peel(trips)
			changed = true
		}
	}
	if !changed {
		return nil
	}
	f.Tidy()
	simplify(f)
	guard.Share(f)
	return f
}

// guardedLoop is a loop of one block, and a branch that skips it. Values can leave it only through the phis of join.
type guardedLoop struct {
	guard *ssa.Block
	entry *ssa.Block // comes between the guard and the body, or is the guard
	body  *ssa.Block
	join  *ssa.Block
}

// findGuardedLoop returns nil unless body is one, and may make trips that the thread does not want.
func findGuardedLoop(body *ssa.Block) *guardedLoop {
	again := slices.Index(body.Succs, body)
	if body.Kind != ssa.If || body.Cold || again < 0 || len(body.Preds) != 2 {
		return nil
	}
	entry := body.Preds[1-body.PredIndex(body)]
	l := &guardedLoop{guard: entry, entry: entry, body: body, join: body.Succs[1-again]}
	values := body.Values[len(body.Phis()):]
	if entry.Kind == ssa.Jump && len(entry.Preds) == 1 {
		l.guard, values = entry.Preds[0], slices.Concat(entry.Values, values)
	}
	if l.guard.Kind != ssa.If || !slices.Contains(l.guard.Succs, l.join) || slices.ContainsFunc(values, mustBeWanted) {
		return nil
	}
	return l
}

// mustBeWanted reports whether a needless v could be noticed, or would be slow. Only a located load is sure to have its own check.
func mustBeWanted(v *ssa.Value) bool {
	switch v.Op {
	case ssa.OpLocate, ssa.OpExtract:
		return false
	case ssa.OpLoad:
		access := v.Access()
		return v.Args[0].Op != ssa.OpLocate || v.Condition() != nil || access.IsOrdered() || access.Whole || access.Proven
	}
	return !v.IsPure() || !ssa.InLanes(v.Op, v.Rounding())
}

// loadedBound guesses at the most trips, from a small number that the end of the loop depends on. It is 0 unless a load gave that number.
func (l *guardedLoop) loadedBound(facts *analysis.Facts) (trips int) {
	marked := make([]bool, l.body.Func.ValueCount())
	group.MarkOperands(marked, l.body.Controls[0], func(v *ssa.Value) bool {
		if v.Block != l.body && v.Type.IsInt() && facts.Of(v).Max < mostOddTrips && isLoaded(v) {
			trips = max(trips, int(facts.Of(v).Max))
		}
		return v.Block == l.body
	})
	return trips
}

// isLoaded reports whether v is computed from what a load gave.
func isLoaded(v *ssa.Value) (found bool) {
	if v.Block == nil {
		return false
	}
	group.MarkOperands(make([]bool, v.Block.Func.ValueCount()), v, func(x *ssa.Value) bool {
		found = found || x.Op == ssa.OpLoad
		return !found
	})
	return found
}

// peel moves the first trips ahead of the guard, which then asks whether any are left.
func (l *guardedLoop) peel(trips int) {
	b := &ssa.Builder{Func: l.guard.Func, Block: l.guard, Pos: l.body.Pos}
	wanted := l.staysIn(b, l.guard, l.guard.Controls[0])
	if l.entry != l.guard {
		for _, v := range l.entry.Values {
			l.guard.Append(conditional(v, wanted))
		}
		l.entry.Values = nil
	}
	start := len(l.guard.Values)
	for range trips {
		wanted = b.Op(ssa.OpAnd, wanted, l.trip(b, wanted))
	}
	l.guard.Controls[0] = l.staysIn(b, l.guard, wanted)
	putLoadsLast(l.guard.Values[start:])
	MarkFallback([]*ssa.Block{l.body})
}

// putLoadsLast moves ahead the values that need no load, so that loads of several trips can be done at once.
func putLoadsLast(values []*ssa.Value) {
	rank := map[*ssa.Value]int{}
	for _, v := range values {
		if !v.IsPure() || slices.ContainsFunc(v.Args, func(arg *ssa.Value) bool { return rank[arg] > 0 }) {
			rank[v] = 1
		}
	}
	slices.SortStableFunc(values, func(x, y *ssa.Value) int { return rank[x] - rank[y] })
}

// staysIn turns the condition of a branch into the Pred that it does not go to the join, or back again.
func (l *guardedLoop) staysIn(b *ssa.Builder, branch *ssa.Block, cond *ssa.Value) *ssa.Value {
	if branch.Succs[0] == l.join {
		return b.Op(ssa.OpNot, cond)
	}
	return cond
}

// trip emits one that counts only if it is wanted, and returns the Pred that the loop would go round again.
func (l *guardedLoop) trip(b *ssa.Builder, wanted *ssa.Value) (again *ssa.Value) {
	copies, phis := ssa.NewCloner(b.Func), l.body.Phis()
	entry, latch := l.body.PredIndex(l.entry), l.body.PredIndex(l.body)
	for _, phi := range phis {
		copies.Values[phi] = phi.Args[entry]
	}
	for _, v := range l.body.Values[len(phis):] {
		copies.Values[v] = b.Block.Append(conditional(b.Func.NewLike(v, copies.All(v.Args)...), wanted))
	}
	for _, phi := range phis {
		phi.Args[entry] = copies.Value(phi.Args[latch])
	}
	skipped, done := l.join.PredIndex(l.guard), l.join.PredIndex(l.body)
	for _, phi := range l.join.Phis() {
		phi.Args[skipped] = b.Op(ssa.OpSelect, wanted, copies.Value(phi.Args[done]), phi.Args[skipped])
	}
	return l.staysIn(b, l.body, copies.Value(l.body.Controls[0]))
}

// conditional keeps v from faulting unless it is wanted.
func conditional(v, wanted *ssa.Value) *ssa.Value {
	if v.Op == ssa.OpLoad {
		v.Args = []*ssa.Value{v.Args[0], wanted}
	}
	return v
}
