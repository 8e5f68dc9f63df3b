// Package lowermem turns a group function into a lanes function, by choosing how to do each access.
//
// It assumes that the access has been checked. From the layout of the lanes, and from what the unit has,
// it picks whole vectors, vectors and shuffles, masked moves, or one lane at a time:
//
//	a, b = gather [f32x2 stride 8] p    =>    x = hostload p; y = hostload p+32
//	                                          a = shufflevector [0 2 4 ...] x, y
//	                                          b = shufflevector [1 3 5 ...] x, y
package lowermem

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/plan/simd"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// Run lowers f for a unit. It may use the frame from the offset scratch on.
func Run(f *ssa.Func, unit ssa.Unit, scratch int64) {
	b := &simd.Builder{Builder: ssa.NewBuilder(f), Unit: unit, Scratch: scratch}
	calls := chooseRoutines(b)
	for _, block := range slices.Clone(f.Blocks) {
		if slices.ContainsFunc(block.Values, func(v *ssa.Value) bool { return !v.Op.BelongsIn(ssa.LanesLevel) }) {
			lowerBlock(b, block, calls)
		}
	}
	f.Level = ssa.LanesLevel
	b.Finish()
}

func lowerBlock(b *simd.Builder, block *ssa.Block, calls map[*ssa.Value]*routine) {
	values, end := block.Values, block.SplitAt(len(block.Values))
	block.RemoveEdge(end)
	b.Block, block.Values = block, nil
	results := map[*ssa.Value]func(i int) *ssa.Value{}
	for _, v := range values {
		for i, arg := range v.Args {
			v.Args[i] = arg.Source()
		}
		switch b.Pos = v.Pos; {
		case v.Op == ssa.OpExtract:
			v.ReplaceWith(results[v.Args[0]](int(v.Int)))
		case v.Op == ssa.OpRegroup:
			results[v] = regroup(b, v)
		case !v.Op.BelongsIn(ssa.LanesLevel):
			parts := lowerAndRemark(b, v, calls[v])
			results[v] = func(i int) *ssa.Value { return parts[i] }
		default:
			b.Block.Append(v)
		}
	}
	b.Jump(end)
}

// access is one access that is being lowered.
type access struct {
	*simd.Builder
	*simd.Place
	active  *ssa.Value
	spilled *simd.Array // the index, if it is in the frame already
}

// lowerAndRemark notes that an access moves whole vectors, if nothing says otherwise. Other copies of its line may differ.
func lowerAndRemark(b *simd.Builder, v *ssa.Value, r *routine) []*ssa.Value {
	others, wasCold := b.Func.Remarks[v.Pos.Line], b.Block.Cold
	delete(b.Func.Remarks, v.Pos.Line)
	parts := lowerAccess(b, v, r)
	if b.Func.Remarks[v.Pos.Line] == 0 && !wasCold {
		others |= ssa.ByVector
	}
	b.Func.AddRemarks(v.Pos.Line, others)
	return parts
}

// lowerAccess calls r, unless that is nil.
func lowerAccess(b *simd.Builder, v *ssa.Value, r *routine) []*ssa.Value {
	b.FreeArrays()
	p, active, operands := b.Operands(v)
	a := access{Builder: b, Place: p, active: active}
	if a.Entries > 0 && !a.isTable() {
		a.Index = a.EachImm(ssa.OpMinU, a.Index, a.Entries-1)
	}
	if r != nil {
		return a.call(v, r, operands)
	}
	return a.lower(v.Op, operands)
}

func (a access) lower(op ssa.Op, operands [][]*ssa.Value) []*ssa.Value {
	switch op {
	case ssa.OpGather:
		return slices.Concat(a.load(a.Elem, a.Layout.Count)...)
	case ssa.OpScatter:
		a.store(a.Elem, operands)
		return nil
	default:
		return a.atomic(operands)
	}
}

func (a access) allActive() bool { return a.active == a.AllLanes() }

func (a access) spill(index []*ssa.Value) simd.Array {
	if a.spilled != nil {
		return *a.spilled
	}
	return a.Spill(index...)
}

// laneAddress gives the host address of one lane, as a base and an offset.
type laneAddress func(lane int) (*ssa.Value, int64)

// spilledAddresses reads the lanes of an index back from the frame, which is the quickest way to get them all.
func (a access) spilledAddresses(index []*ssa.Value) laneAddress {
	if index == nil {
		return a.addressOf
	}
	indices := a.spill(index)
	return func(lane int) (*ssa.Value, int64) {
		return a.Advance(a.Base, indices.At(a.Int(ssa.I32, int64(lane))), a.Scale), a.Shift
	}
}

// addressOf keeps the index out of memory, where reading it would have to wait for the address of any store before.
func (a access) addressOf(lane int) (*ssa.Value, int64) {
	if a.Index == nil {
		return a.At(a.Offsets[lane])
	}
	return a.Advance(a.Base, a.Lane(a.Index, lane), a.Scale), a.Shift
}

// loadAt reads at an offset like those of the lanes.
func (a access) loadAt(t ssa.Type, elem ssa.Elem, offset int64) *ssa.Value {
	base, shift := a.At(offset)
	return a.Load(t, elem, base, shift)
}

// storeAt is the inverse of loadAt.
func (a access) storeAt(elem ssa.Elem, offset int64, x *ssa.Value) {
	base, shift := a.At(offset)
	a.Store(elem, base, shift, x)
}

// setBases puts the host address of each piece into an array.
func (a access) setBases(array simd.Array) {
	for i := range a.Pieces() {
		base, shift := a.At(int64(i) * ssa.PieceDistance)
		array.Set(a.Int(ssa.I32, int64(i)), a.OpImm(ssa.OpAdd, base, shift))
	}
}

// runtimeAddresses is spilledAddresses for a lane that is chosen at run time.
func (a access) runtimeAddresses() func(lane *ssa.Value) (*ssa.Value, int64) {
	if stride, ok := a.Stride(); ok && stride > 0 {
		return func(lane *ssa.Value) (*ssa.Value, int64) {
			return a.Advance(a.Base, lane, stride), a.Shift + a.Offsets[0]
		}
	}
	if len(a.Later) > 0 {
		bases, length := a.NewArray(ssa.I64), a.Lanes/a.Pieces()
		a.setBases(bases)
		offsets := a.Spill(a.Constants(ssa.I32, func(lane int) uint64 { return uint64(a.Offsets[lane] % ssa.PieceDistance) })...)
		return func(lane *ssa.Value) (*ssa.Value, int64) {
			return a.Advance(bases.At(a.OpImm(ssa.OpDivU, lane, int64(length))), offsets.At(lane), 1), 0
		}
	}
	index, scale, shift := a.Index, a.Scale, a.Shift
	if index == nil {
		low := slices.Min(a.Offsets)
		index, scale, shift = a.Constants(ssa.I32, func(lane int) uint64 { return uint64(a.Offsets[lane] - low) }), 1, shift+low
	}
	indices := a.spill(index)
	return func(lane *ssa.Value) (*ssa.Value, int64) { return a.Advance(a.Base, indices.At(lane), scale), shift }
}
