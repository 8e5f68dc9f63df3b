package opt_test

import (
	"math"
	"slices"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// lanes holds a value: one element for a scalar, and the parts for a tuple.
type lanes []uint64

func (l lanes) at(i int) uint64 { return l[i%len(l)] }

// memorySize is the bytes in each space of a machine.
const memorySize = 64

func windowBase(s ssa.Space) uint64 { return 1<<56 + uint64(s)<<40 }

// outcome is what a run can be seen to do.
type outcome struct {
	Results []lanes
	Shared  [memorySize]byte
	Faulted bool
}

// machine interprets the part of SSA that random functions use.
type machine struct {
	outcome
	local  [memorySize]byte
	values map[*ssa.Value]lanes
}

func run(f *ssa.Func, args []lanes) outcome {
	m := &machine{values: map[*ssa.Value]lanes{}}
	for i, param := range f.Params {
		m.values[param] = args[i]
	}
	var from *ssa.Block
	for b := f.Entry(); ; {
		m.enter(b, from)
		for _, v := range b.Values[len(b.Phis()):] {
			if m.values[v] = m.execute(v, m.all(v.Args)); m.Faulted {
				return outcome{Faulted: true}
			}
		}
		switch from = b; b.Kind {
		case ssa.Jump:
			b = b.Succs[0]
		case ssa.If:
			b = b.Succs[1-m.all(b.Controls)[0][0]]
		default:
			for _, result := range b.Controls {
				m.Results = append(m.Results, m.withOneNaN(result))
			}
			return m.outcome
		}
	}
}

func (m *machine) withOneNaN(v *ssa.Value) lanes {
	return each(v.Type, func(i int) uint64 {
		x := m.get(v)[i]
		if v.Type.IsFloat() && ssa.Eval(ssa.OpFUnordered, ssa.Pred, v.Type.Scalar(), ssa.Nearest, x, x) != 0 {
			return math.MaxUint64
		}
		return x
	})
}

func (m *machine) enter(b, from *ssa.Block) {
	var incoming []lanes
	for _, phi := range b.Phis() {
		incoming = append(incoming, m.get(phi.Args[b.PredIndex(from)]))
	}
	for i, phi := range b.Phis() {
		m.values[phi] = incoming[i]
	}
}

func each(t ssa.Type, lane func(i int) uint64) lanes {
	result := make(lanes, max(t.Lanes(), 1))
	for i := range result {
		result[i] = lane(i) & t.Ones()
	}
	return result
}

func (m *machine) get(v *ssa.Value) lanes {
	if bits, ok := v.Const(); ok {
		return each(v.Type, func(int) uint64 { return bits })
	}
	if v.Op == ssa.OpConst {
		return v.Aux.(*ssa.Pattern).Lanes
	}
	return m.values[v]
}

func (m *machine) all(values []*ssa.Value) (all []lanes) {
	for _, v := range values {
		all = append(all, m.get(v))
	}
	return all
}

func (m *machine) execute(v *ssa.Value, args []lanes) lanes {
	switch v.Op {
	case ssa.OpLoad, ssa.OpStore:
		return m.access(v.Access(), args[0][0], slices.Concat(args[1:]...))
	case ssa.OpLocals:
		return lanes{0}
	case ssa.OpSpecial:
		return lanes{windowBase(ssa.Shared + ssa.Space(ssa.Special(v.Int)-ssa.SharedWindow))}
	}
	return each(v.Type, func(i int) uint64 { return evaluate(v, args, i) })
}

func evaluate(v *ssa.Value, args []lanes, i int) (bits uint64) {
	switch v.Op {
	case ssa.OpExtract, ssa.OpLane:
		return args[0][v.Int]
	case ssa.OpSplat, ssa.OpPack, ssa.OpConcat:
		return slices.Concat(args...).at(i)
	case ssa.OpHalf:
		return args[0][int(v.Int)*v.Type.Lanes()+i]
	case ssa.OpPermute:
		return args[0].at(int(args[1][i]))
	case ssa.OpShuffleVector:
		return slices.Concat(args...)[v.Aux.(*ssa.Pattern).Lanes[i]]
	case ssa.OpBitsMask:
		return args[0][0] >> (int(v.Int) + i)
	case ssa.OpMaskBits:
		for lane, set := range args[0] {
			bits |= set << lane
		}
		return bits
	}
	var operands []uint64
	for _, arg := range args {
		operands = append(operands, arg.at(i))
	}
	return ssa.Eval(v.Op, v.Type.Scalar(), v.Args[0].Type.Scalar(), v.Rounding(), operands...)
}

// access stores the elements, if there are any, and returns those that are then at the address.
func (m *machine) access(access *ssa.Access, address uint64, elements lanes) (loaded lanes) {
	space := access.Space
	if space == ssa.Generic {
		space = ssa.Shared
		if address >= windowBase(ssa.Local) {
			space = ssa.Local
		}
		address -= windowBase(space)
	}
	if size := uint64(access.Size()); address%size != 0 || address > memorySize-size {
		m.Faulted = true
		return nil
	}
	memory, size := m.local[address:], access.Elem.Size()
	if space == ssa.Shared {
		memory = m.Shared[address:]
	}
	loaded = make(lanes, access.Count)
	for i := range access.Size() {
		if len(elements) > 0 {
			memory[i] = byte(elements[i/size] >> (i % size * 8))
		}
		loaded[i/size] |= uint64(memory[i]) << (i % size * 8)
	}
	for i := 0; access.Elem.IsSigned() && i < len(loaded); i++ {
		spare := 32 - 8*size
		loaded[i] = uint64(uint32(int32(loaded[i]) << spare >> spare))
	}
	return loaded
}
