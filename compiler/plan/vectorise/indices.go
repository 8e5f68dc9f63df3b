package vectorise

// Most addresses are something fixed for the launch plus one index. The set-up asks the
// runtime which indices the buffer allows, and that leaves one 32-bit compare for a check.

import (
	"unsafe"

	"github.com/ptxgo/ptxgo/compiler/plan/group"
	"github.com/ptxgo/ptxgo/compiler/ssa"
	"github.com/ptxgo/ptxgo/runtime/callout"
)

var findIndices = &ssa.Intrinsic{Method: "FindIndices"}

// setUp builds the function that fills the frame for a launch.
type setUp struct {
	*ssa.Builder
	values  map[expression]*ssa.Value
	answers map[question]int64 // their offsets in the frame
}

// expression is an operation with its operands in the set-up.
type expression struct {
	op   ssa.Op
	typ  ssa.Type
	n    int64
	aux  ssa.Aux
	args [3]*ssa.Value
}

// question is the operands of findIndices.
type question struct {
	address                                  *ssa.Value
	window, scale, size, align, below, above int64
	signed                                   bool
}

// compute returns a copy of a launch constant, which is the same for all that are computed alike.
func (s *setUp) compute(v *ssa.Value) *ssa.Value {
	if v = v.Source(); v.Block == nil {
		return s.Func.Import(v)
	}
	e := expression{op: v.Op, typ: v.Type, n: v.Int, aux: v.Aux}
	for i, arg := range v.Args {
		e.args[i] = s.compute(arg)
	}
	return s.share(e)
}

func (s *setUp) share(e expression) *ssa.Value {
	if s.values[e] == nil {
		var args []*ssa.Value
		for _, arg := range e.args {
			if arg != nil {
				args = append(args, arg)
			}
		}
		s.values[e] = s.Emit(e.op, e.typ, e.n, e.aux, args...)
	}
	return s.values[e]
}

// sum returns the sum of some launch constants and an offset.
func (s *setUp) sum(parts []group.Term, offset int64) *ssa.Value {
	apply := func(op ssa.Op, x, y *ssa.Value) *ssa.Value {
		return s.share(expression{op: op, typ: ssa.I64, args: [3]*ssa.Value{x, y}})
	}
	sum := s.Int(ssa.I64, offset)
	for _, part := range parts {
		x := s.compute(part.Value)
		if x.Type == ssa.I32 {
			x = apply(part.Op, x, nil)
		}
		if part.Scale != 1 {
			x = apply(ssa.OpMul, x, s.Int(ssa.I64, part.Scale))
		}
		if !sum.IsConst(0) {
			x = apply(ssa.OpAdd, x, sum)
		}
		sum = x
	}
	return sum
}

// settledIndices is indices for a fixed window, where the parts of a are launch constants. It fails if the frame is full.
func (l *locator) settledIndices(a group.Address, index group.Term, below, above int64) (r indexRange, ok bool) {
	var record callout.Indices
	s := &l.setUp
	q := question{
		s.sum(a.Parts, l.span.Start), l.windowOffset(l.span.Window),
		index.Scale, int64(l.span.Size), int64(l.span.Align), below, above, index.Op == ssa.OpSExt,
	}
	at, asked := s.answers[q]
	if !asked {
		if l.frame.roomForIndices == 0 {
			return r, false
		}
		at = int64(l.frame.Settings)
		s.answers[q], l.frame.Settings, l.frame.roomForIndices = at, l.frame.Settings+int(unsafe.Sizeof(record)), l.frame.roomForIndices-1
		operands := []*ssa.Value{q.address}
		for _, n := range []int64{q.window, at, q.scale, q.size, q.align, q.below, q.above} {
			operands = append(operands, s.Int(ssa.I32, n))
		}
		s.Intrinsic(findIndices, append(operands, s.Bool(q.signed))...)
	}
	field := func(t ssa.Type, offset uintptr) *ssa.Value {
		return l.Func.Floating(ssa.OpSetting, t, at+int64(offset), nil)
	}
	count := field(ssa.I32, unsafe.Offsetof(record.Count))
	return indexRange{
		first: field(ssa.I32, unsafe.Offsetof(record.First)), count: count, last: field(ssa.I32, unsafe.Offsetof(record.Last)),
		base: field(ssa.I64, unsafe.Offsetof(record.Base)), aligned: l.Bool(true), isAny: l.OpImm(ssa.OpNe, count, 0),
	}, true
}
