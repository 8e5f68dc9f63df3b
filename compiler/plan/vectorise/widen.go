package vectorise

import (
	"github.com/ptxgo/ptxgo/compiler/plan/group"
	"github.com/ptxgo/ptxgo/compiler/plan/simd"
	"github.com/ptxgo/ptxgo/compiler/plan/split"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// widener emits the values of one body, for one step.
type widener struct {
	*vectoriser
	*group.Analysis
	split.Step

	uses      []int  // by the ID of a source value
	positions []int  // likewise: its index in its block
	wides     []wide // likewise

	mask   *ssa.Value // the active lanes
	thread *ssa.Value // the linear index of the thread for which lane 0 is working

	bundles       map[*ssa.Value]*bundle
	written       map[*ssa.Value]bool         // the addresses through which the body stores
	prefetched    map[*ssa.Value][]int64      // the cache lines from each OpLocate on
	nextProducts  map[*ssa.Value]*ssa.Value   // the products for which values are put in place as soon as they exist
	savedSums     map[*ssa.Value][]*ssa.Value // the stores of each product's results, if it can do without them
	storedAlready map[*ssa.Value]bool         // the stores that products have done without
}

func (z *vectoriser) newWidener(body *ssa.Func, step split.Step) *widener {
	w := &widener{vectoriser: z, Analysis: z.version.Analyse(body, z.Lanes), Step: step, bundles: map[*ssa.Value]*bundle{}, written: map[*ssa.Value]bool{}}
	w.prefetched = map[*ssa.Value][]int64{}
	count := w.Source.ValueCount()
	w.uses, w.positions, w.wides = w.Source.UseCounts(), make([]int, count), make([]wide, count)
	for _, b := range w.Blocks {
		for i, v := range b.Values {
			w.positions[v.ID] = i
			if v.Op == ssa.OpStore {
				w.written[v.Address()] = true
			}
		}
	}
	w.findNextProducts()
	return w
}

// threadsInStep returns the lanes that stand for threads.
func (w *widener) threadsInStep() *ssa.Value {
	switch {
	case w.Mask != nil && w.Lanes > 1:
		return w.Mask
	case w.Lanes == 1, w.isWhole, w.Multiple >= w.Lanes && w.plan.Retiled == 0:
		return w.AllLanes()
	}
	return w.LowLanes(w.OpImm(ssa.OpMinU, w.Left, int64(w.Lanes)))
}

// widen emits what stands for v, which is no phi.
func (w *widener) widen(v *ssa.Value) wide {
	w.Pos = v.Pos
	if w.FreeArrays(); w.Lanes == 1 && !w.Phase.Once && v.Has(ssa.SideEffect) {
		w.Remark(ssa.OneThread)
	}
	switch variables := w.version.Kernel.Variables; v.Op {
	case ssa.OpSpecial:
		return w.special(ssa.Special(v.Int))
	case ssa.OpParam, ssa.OpSymbol:
		return wide{scalar: w.Emit(v.Op, v.Type, v.Int, v.Aux)}
	case ssa.OpExtract:
		return w.wides[v.Args[0].ID].part(int(v.Int))
	case ssa.OpKeep:
		w.Write(variables[v.Int], w.firstLane(v.Args[0]))
	case ssa.OpTally:
		w.Write(variables[v.Int], w.Op(ssa.OpAdd, w.Read(variables[v.Int]), w.Op(ssa.OpPopCount, w.activeWhere(v.Args[0]))))
	case ssa.OpMark:
		w.driver.Mark(v, w.Step, w.mask)
	case ssa.OpLanePattern:
		return wide{scalar: w.Func.Const(v.Type, w.Shape(v).Lane(0))}
	case ssa.OpFirstLane:
		return wide{scalar: w.firstLane(v.Args[0])}
	case ssa.OpAllLanes:
		return wide{scalar: w.holdsForActive(v.Args[0])}
	case ssa.OpCountLanes:
		return wide{scalar: w.Op(ssa.OpPopCount, w.mask)}
	case ssa.OpSetThread:
		w.thread = w.scalar(v.Args[0])
	case ssa.OpFence: // in full, since an atomic after it may be done with just a load
		w.Emit(ssa.OpFence, ssa.Void, 0, ssa.Ordering{Order: ssa.Sequential, Scope: v.Aux.(ssa.Ordering).Scope})
	case ssa.OpYield:
		w.callOnce(v)
	case ssa.OpLocate:
		return wide{place: w.locate(v)}
	case ssa.OpCheck:
		w.check(v)
	case ssa.OpLoad, ssa.OpStore, ssa.OpAtomic:
		w.prefetch(v)
		return w.access(v)
	case ssa.OpFrameLoad:
		return w.restore(v)
	case ssa.OpFrameBroadcast:
		return w.restoreFirst(v)
	case ssa.OpFrameStore:
		if !w.storedAlready[v] {
			w.save(v)
		}
	case ssa.OpWarpSync: // the lanes are together anyway
	default:
		if v.Has(ssa.SyncsWarp) {
			return w.collective(v)
		}
		if v.Op.Has(ssa.Arithmetic) && ssa.InLanes(v.Op, v.Rounding()) {
			return w.arithmetic(v)
		}
		return w.callOut(v)
	}
	return wide{}
}

func (w *widener) special(s ssa.Special) wide {
	if !s.PerThread() {
		return wide{scalar: w.Special(s)}
	}
	if s == ssa.LaneID && !w.Flat && w.Multiple < w.Lanes {
		return wide{vectors: w.EachImm(ssa.OpAnd, w.Spread(w.Index, simd.Steps(1)), ssa.WarpSize-1)}
	}
	return wide{scalar: w.First(w.Builder.Builder, s)}
}
