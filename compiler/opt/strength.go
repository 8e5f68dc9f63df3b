package opt

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/analysis"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// ReduceStrength makes an induction variable of each sum of a loop's counter and an invariant, where that
// leaves the counter with nothing to do on the usual path:
//
//	u = phi(0, u+16); p = start + u    =>    p = phi(start, p+16)
//
// It expects the loops that LICM leaves, and runs last, since it hides what the sums were made of.
func ReduceStrength(f *ssa.Func) {
	changed := false
	loops := analysis.FindLoops(f)
	users := make([][]*ssa.Value, f.ValueCount())
	for v := range f.Values {
		for _, arg := range v.Args {
			users[arg.ID] = append(users[arg.ID], v)
		}
	}
	for _, loop := range loops.All {
		entries, latches := loops.Edges(loop)
		if len(entries) != 1 || entries[0].Kind != ssa.Jump {
			continue
		}
		for _, phi := range slices.Clone(loop.Header.Phis()) {
			c := counter{loops: loops, loop: loop, entry: entries[0], phi: phi, next: phi.Args[loop.Header.PredIndex(latches[0])]}
			if sums := c.sums(users); sums != nil {
				c.replace(sums)
				changed = true
			}
		}
	}
	if changed {
		f.Tidy()
		CSE(f)
	}
}

// counter is a phi of a loop's header that may rise by an invariant step.
type counter struct {
	loops     *analysis.Loops
	loop      *analysis.Loop
	entry     *ssa.Block
	phi, next *ssa.Value
}

func (c counter) start() *ssa.Value { return c.phi.Args[c.loop.Header.PredIndex(c.entry)] }

// steps reports whether every back edge brings next.
func (c counter) steps() bool {
	for i, pred := range c.loop.Header.Preds {
		if pred != c.entry && c.phi.Args[i] != c.next {
			return false
		}
	}
	return true
}

// addend returns the invariant that v adds to the counter, or nil.
func (c counter) addend(v *ssa.Value) *ssa.Value {
	if v.Op == ssa.OpAdd {
		for i, arg := range v.Args {
			if other := v.Args[1-i]; arg == c.phi && !c.loops.Contains(c.loop, other.Block) {
				return other
			}
		}
	}
	return nil
}

// sums returns the uses of the counter on the usual path, if they are a few sums and nothing else.
func (c counter) sums(users [][]*ssa.Value) (sums []*ssa.Value) {
	const most = 3
	if c.phi.Type.IsVector() || c.phi.ID >= len(users) || !c.steps() || c.addend(c.next) == nil {
		return nil
	}
	isRare := func(v *ssa.Value) bool { return v.Block.Cold || !c.loops.Contains(c.loop, v.Block) }
	for _, user := range users[c.next.ID] {
		if user != c.phi && !isRare(user) {
			return nil
		}
	}
	for _, user := range users[c.phi.ID] {
		switch addend := c.addend(user); {
		case user == c.next || isRare(user):
		case addend == nil || addend.Op == ssa.OpConst || len(sums) == most:
			return nil
		default:
			sums = append(sums, user)
		}
	}
	return sums
}

// first returns what a sum is on the first trip.
func (c counter) first(sum *ssa.Value) *ssa.Value {
	if c.start().IsConst(0) {
		return c.addend(sum)
	}
	return c.entry.Append(c.entry.Func.NewValue(ssa.OpAdd, sum.Type, c.addend(sum), c.start()))
}

func (c counter) replace(sums []*ssa.Value) {
	header, step, first := c.loop.Header, c.addend(c.next), c.addend(sums[0])
	for _, sum := range sums {
		stepped := header.NewPhi(sum.Type)
		next := header.Func.NewValue(ssa.OpAdd, sum.Type, stepped, step)
		next.Block = c.next.Block
		next.Block.Values = slices.Insert(next.Block.Values, slices.Index(next.Block.Values, c.next), next)
		stepped.Args = slices.Repeat([]*ssa.Value{next}, len(header.Preds))
		stepped.Args[header.PredIndex(c.entry)] = c.first(sum)
		sum.ReplaceWith(stepped)
	}
	// What rarely needs the counter gets it back from a sum.
	phis := header.Phis()
	at, last := slices.Index(phis, c.phi), len(phis)-1
	phis[at], phis[last] = phis[last], phis[at]
	c.phi.Op, c.phi.Args = ssa.OpSub, []*ssa.Value{sums[0].Source(), first}
}
