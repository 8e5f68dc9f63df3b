package plan

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/plan/canon"
	"github.com/ptxgo/ptxgo/compiler/plan/split"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// instrument adds to a thread function the points at which its scheduler gets a say.
//
// Every loop polls for cancellation, or yields if it may spin. Whatever depends on which lanes are
// together gets a site number that rises along the order of execution. The scheduler releases the
// lowest site first, so lanes that are behind catch up, as they do in the lanes plan.
func (m *Module) instrument(f *ssa.Func, sites *sites) {
	split.ExpandMatrices(f)
	loops := canon.Loops(f)
	endings, spins := map[*ssa.Block][]*ssa.Value{}, m.spins(f, loops)
	for _, loop := range loops.All {
		latch := canon.Latch(loops, loop)
		if slices.ContainsFunc(loop.Blocks, m.holdsSite) { // or lanes that skip the site would lap the others
			endings[latch] = []*ssa.Value{f.NewValue(ssa.OpConverge, ssa.Void)}
		}
		pause := split.NewPoll(loop)
		if spins[loop] != nil {
			pause = f.NewValue(ssa.OpYield, ssa.Void)
		}
		endings[latch] = append(endings[latch], pause)
	}
	for _, block := range loops.Nested() {
		m.instrumentBlock(block, endings[block], sites)
	}
	f.Tidy()
}

func (m *Module) isSite(v *ssa.Value) bool { return m.effectsOfValue(v)&reconverges != 0 }

func (m *Module) holdsSite(b *ssa.Block) bool { return slices.ContainsFunc(b.Values, m.isSite) }

func (m *Module) instrumentBlock(block *ssa.Block, ending []*ssa.Value, sites *sites) {
	b := &ssa.Builder{Func: block.Func, Block: block}
	values := block.Values
	block.Values = nil
	for _, v := range values {
		b.Pos = v.Pos
		if v.Op == ssa.OpActiveMask {
			v.Int = sites.next()
		} else if m.isSite(v) {
			b.Emit(ssa.OpConverge, ssa.Void, sites.next(), nil)
		}
		block.Append(v)
	}
	for _, v := range ending {
		if block.Append(v).Pos = block.Pos; v.Op == ssa.OpConverge {
			v.Int = sites.next()
		}
	}
}

// sites counts the places to reconverge that have been numbered.
type sites int64

func (s *sites) next() int64 {
	*s++
	return int64(*s)
}
