package analysis

import (
	"math/bits"
	"slices"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// Shape says how a value differs among the lanes of a group of neighbouring threads. Unless it is
// Varying, each lane holds lane 0's value plus a constant, so that one scalar stands for them all.
// That covers uniform values, strides, and patterns such as those of tid%16 and tid^1.
type Shape struct {
	Varying bool
	Offsets []uint64 // for each lane, wrapping at the value's width; nil if all are zero

	// The low Known bits of lane 0's value are Low. They show where carries stop.
	Known int
	Low   uint64
}

var varying = Shape{Varying: true}

// IsUniform reports whether all lanes hold the same value.
func (s Shape) IsUniform() bool { return !s.Varying && s.Offsets == nil }

// Offset returns what lane holds beyond lane 0's value.
func (s Shape) Offset(lane int) uint64 {
	if s.Offsets == nil {
		return 0
	}
	return s.Offsets[lane]
}

// Stride returns the constant step from each lane to the next, if there is one.
func (s Shape) Stride(t ssa.Type) (stride int64, ok bool) {
	if s.Offsets == nil {
		return 0, !s.Varying
	}
	for lane, offset := range s.Offsets {
		if offset != s.Offsets[1]*uint64(lane)&t.Ones() {
			return 0, false
		}
	}
	return t.Signed(s.Offsets[1]), true
}

// IsConst reports whether every lane's value is known, for a value of type t.
func (s Shape) IsConst(t ssa.Type) bool { return !s.Varying && s.Known >= t.Bits() }

// Lane returns the known low bits of a lane's value.
func (s Shape) Lane(lane int) uint64 { return (s.Low + s.Offset(lane)) & lowBits(s.Known) }

func lowBits(n int) uint64 { return 1<<n - 1 }

// Spread returns the number of low bits above which all lanes agree, if those bits are known.
func (s Shape) Spread(t ssa.Type) (n int, ok bool) {
	for _, offset := range s.Offsets {
		n = max(n, bits.Len64(s.Low^(s.Low+offset)&t.Ones()))
	}
	return n, !s.Varying && n <= s.Known
}

// zeros returns how many low bits of lane 0's value are known to be zero.
func (s Shape) zeros() int { return min(s.Known, bits.TrailingZeros64(s.Low)) }

// meet returns the most precise shape that is true of values of either shape.
func (s Shape) meet(other Shape) Shape {
	if s.Varying || other.Varying || !slices.Equal(s.Offsets, other.Offsets) {
		return varying
	}
	return s.forget(min(other.Known, bits.TrailingZeros64(s.Low^other.Low)))
}

// forget returns s with at most n bits known.
func (s Shape) forget(n int) Shape {
	s.Known = min(s.Known, n)
	s.Low &= lowBits(s.Known)
	return s
}

// Group describes the threads that run side by side.
type Group struct {
	Lanes int

	// A group is part of one row of the block, and starts at a multiple of Lanes in it.
	// If Flat, it is a run of linear thread indices instead.
	Flat bool

	// Multiple divides the width of the block.
	Multiple int

	// If Hopeful, lanes are taken to agree at every branch, which makes the shapes guesses.
	Hopeful bool
}

// Shapes holds the shape of each value of a thread function, and the flow that follows from them.
type Shapes struct {
	*Flow
	Group
	Facts *Facts

	f      *ssa.Func
	shapes []*Shape // by value ID; nil until first seen
}

// FindShapes returns the shapes of f's values. Flow and Influence say what f must be like.
func FindShapes(f *ssa.Func, loops *Loops, facts *Facts, group Group) *Shapes {
	s := &Shapes{Flow: newFlow(loops), Group: group, Facts: facts, f: f, shapes: make([]*Shape, f.ValueCount())}
	s.solve(s.Blocks, s.update, func(v *ssa.Value) bool { return !s.Shape(v).IsUniform() })
	return s
}

// Shape returns the shape of v. The parameters of a phase are uniform.
func (s *Shapes) Shape(v *ssa.Value) Shape {
	if c, ok := v.Const(); ok {
		return Shape{Known: v.Type.Bits(), Low: c}
	}
	if v.Block == nil {
		return Shape{}
	}
	return *s.shapes[v.ID]
}

func (s *Shapes) update(v *ssa.Value) (changed bool) {
	old := s.shapes[v.ID]
	if old != nil && old.Varying {
		return false
	}
	shape := s.compute(v)
	if s.Lanes == 1 {
		shape.Varying = false
	}
	if old != nil {
		shape = shape.meet(*old)
	}
	s.shapes[v.ID] = &shape
	return old == nil || shape.Varying || shape.Known != old.Known
}

func (s *Shapes) compute(v *ssa.Value) Shape {
	switch v.Op {
	case ssa.OpSpecial:
		return s.special(ssa.Special(v.Int))
	case ssa.OpPhi:
		return s.phi(v)
	case ssa.OpLoad:
		return uniformIf(s.allUniform(v.Args) && !isPrivate(s.f, v.Access().Space))
	case ssa.OpAtomic, ssa.OpCall, ssa.OpIntrinsic, ssa.OpWait, ssa.OpMatch, ssa.OpRegroup, ssa.OpProduct:
		return varying
	case ssa.OpFrameBroadcast, ssa.OpFirstLane, ssa.OpAllLanes, ssa.OpCountLanes:
		return Shape{}
	case ssa.OpLanePattern:
		return s.lanewise(v.Type, v.Type.Bits(), func(lane int) uint64 { return v.Aux.(*ssa.Pattern).Lanes[lane] })
	case ssa.OpBallot, ssa.OpReduce:
		return uniformIf(s.allUniform(v.Args[:1]))
	case ssa.OpShuffle:
		return uniformIf(s.Shape(v.Args[0]).IsUniform() && s.Shape(v.Args[2]).IsUniform())
	}
	if v.Op.Has(ssa.Arithmetic) {
		return s.arithmetic(v)
	}
	return uniformIf(s.allUniform(v.Args))
}

// DiffersAnyway reports whether v is one number that would differ among lanes even if its operands did not.
func (s *Shapes) DiffersAnyway(v *ssa.Value) bool {
	if v.Type == ssa.Void || v.Type == ssa.Tuple || v.Type == ssa.Ptr || s.Shape(v).IsUniform() {
		return false
	}
	if v.Op == ssa.OpExtract {
		v = v.Args[0]
	}
	if v.Op == ssa.OpLoad {
		return isPrivate(s.f, v.Access().Space)
	}
	return v.Op != ssa.OpPhi && !v.Has(ssa.Arithmetic)
}

func uniformIf(uniform bool) Shape { return Shape{Varying: !uniform} }

func (s *Shapes) allUniform(values []*ssa.Value) bool {
	return !slices.ContainsFunc(values, func(v *ssa.Value) bool { return !s.Shape(v).IsUniform() })
}

func (s *Shapes) special(special ssa.Special) Shape {
	groupBits := bits.TrailingZeros(uint(s.Lanes))
	rowBits := bits.TrailingZeros(uint(s.Multiple))
	aligned := s.Flat || s.Multiple >= s.Lanes
	switch {
	case special == ssa.NtidX:
		return Shape{Known: rowBits}
	case special == ssa.LaneID && !aligned, special <= ssa.TidZ && s.Flat:
		return varying
	case special == ssa.LaneID && s.Lanes == ssa.WarpSize:
		return s.counting(ssa.I32.Bits())
	case special == ssa.ThreadIndex && !aligned:
		return s.counting(rowBits)
	case special == ssa.TidX, special == ssa.ThreadIndex, special == ssa.LaneID:
		return s.counting(groupBits)
	}
	return Shape{}
}

// counting returns the shape of an I32 that rises by 1 from lane to lane, and starts with so many zero bits.
func (s *Shapes) counting(zeros int) Shape {
	return s.lanewise(ssa.I32, zeros, func(lane int) uint64 { return uint64(lane) })
}

// lanewise returns the shape of a value that is the sum of part(lane) and
// something uniform whose low known bits are zero.
func (s *Shapes) lanewise(t ssa.Type, known int, part func(lane int) uint64) Shape {
	shape := Shape{Known: t.Bits(), Low: part(0)}
	for lane := 1; lane < s.Lanes; lane++ {
		if offset := (part(lane) - shape.Low) & t.Ones(); offset != 0 {
			if shape.Offsets == nil {
				shape.Offsets = make([]uint64, s.Lanes)
			}
			shape.Offsets[lane] = offset
		}
	}
	return shape.forget(min(known, t.Bits()))
}

// phiBits bounds what is known of a phi, so that a loop that loses a bit on each trip settles quickly.
const phiBits = 10

func (s *Shapes) phi(v *ssa.Value) Shape {
	if s.Lanes > 1 && !s.Hopeful && s.Merges(v.Block) {
		return varying
	}
	var shape *Shape
	for _, arg := range v.Args {
		if arg.Block != nil && s.shapes[arg.ID] == nil {
			continue
		}
		next := s.Shape(arg)
		if shape != nil {
			next = next.meet(*shape)
		}
		shape = &next
	}
	if !v.Type.IsInt() {
		return uniformIf(shape.IsUniform())
	}
	return shape.forget(phiBits)
}
