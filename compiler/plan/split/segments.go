package split

// Where threads may wait for one another in an order that is not known, a phase is cut into segments instead,
// and a scheduler runs those: each time for the lanes of one warp that are ready at its start. Every value that
// crosses such a cut is saved for each thread, so lanes can part at any cut and join again at any other.

import (
	"maps"
	"slices"
	"unsafe"

	"github.com/ptxgo/ptxgo/compiler/analysis"
	"github.com/ptxgo/ptxgo/compiler/plan/rebase"
	"github.com/ptxgo/ptxgo/compiler/ssa"
	"github.com/ptxgo/ptxgo/runtime/board"
)

// scheduling is what a splitter needs in order to make segments.
type scheduling struct {
	board     int64  // its frame offset
	inLanes   bool   // groups of lanes run the segments, and not single threads
	warp      bool   // they are whole warps, so collectives that are settled can stay as they are
	scattered []bool // by block ID: lanes may come there without others that an earlier cut has held back
}

// schedule consumes f. If inLanes, it leaves the collectives that are settled for such rows.
func (k *Kernel) schedule(f *ssa.Func, inLanes bool, rows Rows) *Sequence {
	s := k.newSplitter(f)
	s.scheduling = &scheduling{board: k.reserveBoard(), inLanes: inLanes, warp: inLanes && f.Holds(needsWarp)}
	rebase.Run(f, func(loops *analysis.Loops, b *ssa.Block) bool {
		return loops.Of(b) == nil || loops.Of(b).Holds(func(v *ssa.Value) bool { return needsWarp(v) || v.Has(ssa.SyncsBlock) })
	})
	if s.warp {
		addLockstepWaits(f, InLockstep)
	} else {
		ExpandMatrices(f)
		WaitEverywhere(f, InLockstep)
		rows = WholeWarps // all that is taken from shapes is then checked
	}
	s.cutWhere(func(v *ssa.Value) bool { return v.Has(ssa.SyncsBlock) && (!s.warp || !v.WaitsFor(board.Lockstep)) })
	s.cutWhereUnsettled(k.refine(rows))
	s.sequence.board = s.board
	return s.finish()
}

// cutWhereUnsettled cuts at the collectives that are not settled, and at joins. Lanes that a cut scatters may
// not be together again at any later point, which unsettles all that follows it.
func (s *splitter) cutWhereUnsettled(rows Rows) {
	for {
		m := findMeetings(s.f, rows, kindOf)
		s.flow, s.varies = m.Flow, func(v *ssa.Value) bool { return !m.Shape(v).IsUniform() }
		waits := maps.Clone(s.cutAt)
		s.cutAtJoins()
		var apart analysis.Places
		for _, c := range s.cuts {
			if m.Apart(c.gate) || c.reason.IsCollective() && c.reason != board.AlignedSync {
				apart = apart.With(m.Waiting(c.gate)...).With(m.Place(c.gate))
			}
		}
		s.scattered = m.Reachable(apart)
		unsettled := map[*ssa.Value]bool{}
		for v := range s.f.Values {
			if isCollective(v) && !s.isGathered(v) && (s.scattered[v.Block.ID] || !m.isSettled(v)) || v.Op == ssa.OpWait && s.scattered[v.Block.ID] {
				unsettled[v] = true
			}
		}
		if len(unsettled) == 0 {
			return
		}
		s.cutAt, s.cuts = waits, nil
		s.cutWhere(func(v *ssa.Value) bool { return unsettled[v] })
	}
}

// isGathered reports whether v is a matrix operation with a segment of its own, which waits for the whole warp.
func (s *splitter) isGathered(v *ssa.Value) bool { return s.isCut(v.Block) && s.cutAt[v.Block].gathers }

// cutWhere cuts at the chosen synchronisations.
func (s *splitter) cutWhere(chosen func(*ssa.Value) bool) {
	loops := analysis.FindLoops(s.f)
	for _, b := range slices.Clone(s.f.Blocks) {
		for i, v := range slices.Backward(b.Values) {
			switch {
			case !chosen(v):
			case IsYield(v): // it stays, to mark the edge that follows
				if i+1 < len(b.Values) || b.Kind != ssa.Jump || !loops.IsHeader(b.Succs[0]) {
					b.SplitAt(i + 1)
				}
				s.cutAt[b.Succs[0]] = &cut{gate: b.Succs[0]}
			case isMatrixOperation(v):
				s.cutAround(b, i)
			default:
				s.cutAtWait(b, i)
			}
		}
	}
	s.f.Tidy()
}

// cutAtWait replaces value i of b with a cut. Its operands go to the board, and its result comes from there.
func (s *splitter) cutAtWait(b *ssa.Block, i int) *cut {
	v := b.Values[i]
	gate := b.SplitAt(i)
	build := &ssa.Builder{Func: s.f, Block: b, Pos: v.Pos}
	wait := v
	if v.Op != ssa.OpWait {
		wait = waitFor(build, v)
		b.Values = b.Values[:len(b.Values)-1]
	}
	var x board.Exchange
	c := &cut{gate: gate, reason: board.Reason(wait.Int), pos: v.Pos}
	for i, array := range []uintptr{unsafe.Offsetof(x.Key), unsafe.Offsetof(x.Low), unsafe.Offsetof(x.High)}[:c.reason.Operands()] {
		if i == 0 && c.reason.IsBarrier() {
			c.key = s.kernel.newVariable(ssa.I32, "barrier")
			build.Emit(ssa.OpKeep, ssa.Void, int64(c.key), nil, wait.Args[0])
		} else {
			build.Emit(ssa.OpFrameStore, ssa.Void, s.board+int64(array), nil, build.Special(ssa.ThreadIndex), wait.Args[i])
		}
	}
	wholeWarp := wait.Args[0].IsConst(-1)
	c.passable = c.reason == board.BarrierArrive || s.inLanes && c.reason == board.Lockstep || wholeWarp && (c.reason == board.WarpSync || c.reason == board.AlignedSync)

	load := ssa.OpFrameLoad
	if s.inLanes && (c.reason == board.BarrierVote || wholeWarp && (c.reason == board.Ballot || c.reason >= board.ReduceAdd)) {
		load = ssa.OpFrameBroadcast
	}
	rest := gate.Values[1:]
	build.Block, gate.Values = gate, nil
	v.ReplaceWith(build.Emit(load, ssa.I32, s.board+int64(unsafe.Offsetof(x.Result)), nil, build.Special(ssa.ThreadIndex)))
	gate.Values = append(gate.Values, rest...)
	s.cutAt[gate] = c
	return c
}

// cutAround gives the matrix operation at index i of b a segment of its own.
func (s *splitter) cutAround(b *ssa.Block, i int) {
	v := b.Values[i]
	rest := s.cutLoosely(b, i+1)
	rest.Values = slices.DeleteFunc(rest.Values, func(part *ssa.Value) bool {
		if part.Op == ssa.OpExtract && part.Args[0] == v {
			b.Append(part)
		}
		return part.Block == b
	})
	sync := s.f.NewValue(ssa.OpWarpSync, ssa.Void, s.f.Const(ssa.I32, ssa.I32.Ones()))
	sync.Int, sync.Pos, sync.Block = ssa.AlignedSync, v.Pos, b
	b.Values = slices.Insert(b.Values, i, sync)
	s.cutAtWait(b, i).gathers = true
}

func (k *Kernel) reserveBoard() int64 {
	if !k.hasBoard {
		k.board, k.hasBoard = int64(k.Frame.Reserve(int(unsafe.Sizeof(board.Board{})))), true
	}
	return k.board
}
