package stretch

import (
	"cmp"
	"slices"

	"github.com/ptxgo/ptxgo/compiler/analysis"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// maxChecks bounds the checks that one stretch takes over, and so the pointers that stay live throughout its loop.
const maxChecks = 64

// leastGap is less than the runtime leaves between the device addresses of any two allocations.
// Valid accesses that are nearer than this are therefore just as far apart on the host.
const leastGap = 1 << 15

// check is an OpCheck, or accesses of one size and one OpLocate between which nothing else can fault.
type check []*ssa.Value

// chooseChecks returns those that the first thread can make for all. To keep faults in their order, it takes none that follows one which it leaves.
func (s *Splitter) chooseChecks() (checks []check) {
	clean := make([]bool, s.phase.BlockCount()) // on every path to the block's end, each check has been taken
	for _, b := range s.phase.Blocks {
		clean[b.ID] = !slices.ContainsFunc(b.Preds, func(from *ssa.Block) bool { return !clean[from.ID] })
		for _, v := range b.Values {
			switch last := len(checks) - 1; {
			case !clean[b.ID] || !analysis.MayFault(v):
			case !s.isDecided(b) || !s.canHoist(v) || len(checks) == maxChecks:
				clean[b.ID] = false
			case last >= 0 && checks[last].admits(v):
				checks[last] = append(checks[last], v)
			default:
				checks = append(checks, check{v})
			}
		}
	}
	return checks
}

func (c check) admits(v *ssa.Value) bool {
	return v.Op != ssa.OpCheck && v.Args[0] == c[0].Args[0] && v.Access().Size() == c[0].Access().Size() && max(v.Int-c[0].Int, c[0].Int-v.Int) < leastGap
}

func (s *Splitter) canHoist(v *ssa.Value) bool {
	switch v.Op {
	case ssa.OpCheck:
		span, t := v.Aux.(*ssa.Span), s.trendOf(v.Args[0])
		keepsAlignment := span.Aligned || t.step != 0 && t.step%int64(span.Align) == 0
		return t.kind == steady && span.Space != ssa.Local || t.kind == linear && span.Space == ssa.Shared && keepsAlignment
	case ssa.OpLoad, ssa.OpStore:
		return v.Args[0].Op == ssa.OpLocate && s.trendOf(v.Address()).kind != irregular
	}
	return false
}

// The methods by which the first thread checks buffers, and learns how many others may follow it.
var (
	host = []ssa.Type{ssa.Ptr}

	beginStretch = &ssa.Intrinsic{Method: "BeginStretch"}
	endStretch   = &ssa.Intrinsic{Method: "EndStretch", Results: []ssa.Type{ssa.I32}}
	stretchHolds = &ssa.Intrinsic{Method: "StretchHolds", Results: []ssa.Type{ssa.Pred}}

	readStretch, readable  = &ssa.Intrinsic{Method: "ReadStretch", Results: host}, &ssa.Intrinsic{Method: "Readable", Results: host}
	writeStretch, writable = &ssa.Intrinsic{Method: "WriteStretch", Results: host}, &ssa.Intrinsic{Method: "Writable", Results: host}
)

func (c check) isInBuffer() bool { return c[0].Op != ssa.OpCheck }

func (s *Splitter) hoistChecks() {
	if s.checks == nil {
		return
	}
	// What is pure comes first, where it dominates all that may share it.
	pointers := make([]*ssa.Variable, len(s.checks))
	for i, c := range s.checks {
		s.reaches(c[0].Block)
		if address := s.follow(c[0].Address()); c.isInBuffer() {
			pointers[i] = &ssa.Variable{Type: ssa.Ptr}
			s.Write(pointers[i], s.Func.Const(ssa.Ptr, 0))
		} else if span := c[0].Aux.(*ssa.Span); !s.isSteady(c[0].Args[0]) {
			end := s.OpImm(ssa.OpAdd, s.Special(ssa.SharedSize), 1-span.Start-int64(span.Size))
			s.stayBetween(address, s.Int(ssa.I32, -span.Start), end)
		}
	}
	s.Emit(ssa.OpSetThread, ssa.Void, 0, nil, s.row.First(ssa.ThreadIndex))
	hasBuffers := slices.ContainsFunc(s.checks, check.isInBuffer)
	if hasBuffers {
		s.Intrinsic(beginStretch, s.Read(s.more))
	}
	for i := 0; i < len(s.checks); {
		reached := s.reaches(s.checks[i][0].Block)
		s.When(reached, func() {
			for ; i < len(s.checks) && s.reaches(s.checks[i][0].Block) == reached; i++ {
				if c := s.checks[i]; c.isInBuffer() {
					s.Write(pointers[i], s.checkBuffer(c))
				} else {
					s.Block.Append(s.Func.NewLike(c[0], s.follow(c[0].Args[0]).first))
				}
			}
		})
	}
	if hasBuffers {
		s.Write(s.more, s.Intrinsic(endStretch)[0])
	}
	s.rely(pointers)
}

// checkBuffer emits a check in global or generic memory, and returns the host address of its first access.
func (s *Splitter) checkBuffer(c check) *ssa.Value {
	span, address, size := c[0].Args[0].Aux.(*ssa.Span), s.follow(c[0].Address()), int64(c[0].Access().Size())
	forAll, forOne, window := readStretch, readable, s.Int(ssa.I32, int64(span.Window))
	if span.Write {
		forAll, forOne = writeStretch, writable
	}
	s.Pos = c[0].Pos
	pointer := s.Intrinsic(forAll, s.OpImm(ssa.OpAdd, address.first, c[0].Int), s.Int(ssa.I64, size), address.step, window)[0]
	if len(c) == 1 {
		return pointer
	}
	byOffset := func(v, w *ssa.Value) int { return cmp.Compare(v.Int, w.Int) }
	low, high := slices.MinFunc(c, byOffset).Int, slices.MaxFunc(c, byOffset).Int
	holds := s.Intrinsic(stretchHolds, s.OpImm(ssa.OpAdd, address.first, low), s.Int(ssa.I64, high-low+size), address.step, window)[0]
	// The rest may be valid even so, as in neighbouring blocks of the heap.
	s.When(s.Op(ssa.OpNot, holds), func() {
		s.Block.Cold = true
		for _, v := range c[1:] {
			s.Pos = v.Pos
			s.Intrinsic(forOne, s.OpImm(ssa.OpAdd, address.first, v.Int), s.Int(ssa.I64, size), s.Func.Const(ssa.Ptr, 0))
		}
	})
	return pointer
}

// rely takes the checks out of the phase. Each access in a buffer then starts from the pointer of its check.
func (s *Splitter) rely(pointers []*ssa.Variable) {
	type start struct {
		pointer, step *ssa.Value
		offset        int64
	}
	starts := map[*ssa.Value]start{}
	for i, c := range s.checks {
		var from start
		if c.isInBuffer() {
			from = start{s.pass(s.Read(pointers[i])), s.pass(s.follow(c[0].Address()).step), c[0].Int}
		}
		for _, v := range c {
			starts[v] = from
		}
	}
	first := s.pass(s.row.First(ssa.ThreadIndex))
	ssa.Expand(s.phase, func(b *ssa.Builder, v *ssa.Value) {
		from, isHoisted := starts[v]
		if isHoisted && v.Op == ssa.OpCheck {
			return
		}
		if isHoisted {
			place := b.Convert(ssa.OpZExt, ssa.I64, b.Op(ssa.OpSub, b.Special(ssa.ThreadIndex), first))
			v.Args[0] = b.Emit(ssa.OpAdvance, ssa.Ptr, 0, nil, from.pointer, b.Op(ssa.OpMul, place, from.step))
			v.Int -= from.offset
			v.OwnAccess().Proven = true
		}
		b.Block.Append(v)
	})
	uses := s.phase.UseCounts()
	for _, b := range s.phase.Blocks {
		b.Values = slices.DeleteFunc(b.Values, func(v *ssa.Value) bool { return v.Op == ssa.OpLocate && uses[v.ID] == 0 })
	}
}
