package backend_test

import (
	"encoding/binary"
	"math/bits"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// frameAddress is where the interpreter pretends that the frame is.
const frameAddress = 1 << 40

// lanes holds a value. A scalar is in every lane.
type lanes [16]uint64

func each(t ssa.Type, lane func(i int) uint64) (result lanes) {
	for i := range result {
		if i < max(t.Lanes(), 1) {
			result[i] = lane(i) & t.Ones()
		} else if !t.IsVector() {
			result[i] = result[0]
		}
	}
	return result
}

// machine interprets a lanes function, as plainly as it can.
type machine struct {
	frame  []byte
	values []lanes
	budget int64
	handed []lanes             // the operands of the last call out
	floats map[uint64]ssa.Type // the addresses to which floats were written
}

func (m *machine) run(f *ssa.Func) {
	m.values, m.budget, m.floats = make([]lanes, f.ValueCount()), 1<<20, map[uint64]ssa.Type{}
	for b := f.Entry(); ; {
		for _, v := range b.Values[len(b.Phis()):] {
			m.values[v.ID] = m.evaluate(v)
		}
		if len(b.Succs) == 0 {
			return
		}
		next := b.Succs[0]
		if b.Kind == ssa.If && m.get(b.Controls[0])[0] == 0 {
			next = b.Succs[1]
		}
		var arriving []lanes
		for _, phi := range next.Phis() {
			arriving = append(arriving, m.get(phi.Args[next.PredIndex(b)]))
		}
		for i, phi := range next.Phis() {
			m.values[phi.ID] = arriving[i]
		}
		b = next
	}
}

func (m *machine) get(v *ssa.Value) lanes {
	if v.Block != nil {
		return m.values[v.ID]
	}
	return each(v.Type, func(i int) uint64 {
		switch {
		case v.Op == ssa.OpFrame:
			return frameAddress
		case v.Op == ssa.OpSetting:
			return read(m.frame, frameAddress+uint64(v.Int), v.Type.Size())
		case v.Aux != nil:
			return v.Aux.(*ssa.Pattern).Lanes[i]
		}
		return uint64(v.Int)
	})
}

func read(frame []byte, address uint64, size int) uint64 {
	var word [8]byte
	copy(word[:size], frame[address-frameAddress:])
	return binary.LittleEndian.Uint64(word[:])
}

func write(frame []byte, address uint64, size int, bits uint64) {
	copy(frame[address-frameAddress:], binary.LittleEndian.AppendUint64(nil, bits)[:size])
}

// forgiveNaNs copies into got the interpreter's NaN wherever both wrote one, since payloads are free.
func (m *machine) forgiveNaNs(got []byte) {
	for address, t := range m.floats {
		want := read(m.frame, address, t.Size())
		if t.IsNaN(want) && t.IsNaN(read(got, address, t.Size())) {
			write(got, address, t.Size(), want)
		}
	}
}

func (m *machine) evaluate(v *ssa.Value) lanes {
	args := make([]lanes, len(v.Args))
	for i, arg := range v.Args {
		args[i] = m.get(arg)
	}
	switch v.Op {
	case ssa.OpHostStore, ssa.OpHostStoreMasked:
		m.poke(v, args)
	case ssa.OpHostScatter:
		for i := range v.Args[1].Type.Lanes() {
			if args[2][i] != 0 {
				m.pokeLane(v, args[0][0]+uint64(v.Int+int64(int32(args[3][i]))*v.Args[4].Int), args[1][i])
			}
		}
	case ssa.OpCallOut:
		write(m.frame, frameAddress, 4, read(m.frame, frameAddress, 4)*31+uint64(v.Int)+1)
		m.budget, m.handed = 1<<20, args
	case ssa.OpCallOutResult:
		return m.handed[len(m.handed)-1-int(v.Int-handed)/outputBytes]
	case ssa.OpFence:
	default:
		return each(v.Type, func(i int) uint64 { return m.lane(v, args, i) })
	}
	return lanes{}
}

func (m *machine) poke(v *ssa.Value, args []lanes) {
	for i := range max(v.Args[1].Type.Lanes(), 1) {
		if v.Op == ssa.OpHostStore || args[2][i] != 0 {
			m.pokeLane(v, args[0][0]+uint64(v.Int)+uint64(i*v.Aux.(ssa.Elem).Size()), args[1][i])
		}
	}
}

func (m *machine) pokeLane(store *ssa.Value, address, bits uint64) {
	write(m.frame, address, store.Aux.(ssa.Elem).Size(), bits)
	if t := store.Args[1].Type; t.IsFloat() {
		m.floats[address] = t.Scalar()
	}
}

func (m *machine) lane(v *ssa.Value, args []lanes, i int) uint64 {
	n := v.Type.Lanes()
	switch v.Op {
	case ssa.OpHostLoad, ssa.OpHostLoadMasked:
		if v.Op == ssa.OpHostLoadMasked && args[1][i] == 0 {
			return 0
		}
		elem := v.Aux.(ssa.Elem)
		x := read(m.frame, args[0][0]+uint64(v.Int)+uint64(i*elem.Size()), elem.Size())
		if spare := 64 - 8*elem.Size(); elem.IsSigned() {
			x = uint64(int64(x<<spare) >> spare)
		}
		return x
	case ssa.OpHostLoadRepeated:
		return read(m.frame, args[0][0]+uint64(v.Int)+uint64(i*v.Type.Size()%16), v.Type.Size())
	case ssa.OpHostAtomic:
		return m.atomic(v, args)
	case ssa.OpSplat:
		return args[0][0]
	case ssa.OpPack:
		return args[i][0]
	case ssa.OpLane:
		return args[0][v.Int]
	case ssa.OpHalf:
		return args[0][int(v.Int)*n+i]
	case ssa.OpConcat:
		return args[2*i/n][i%(n/2)]
	case ssa.OpPermute:
		return args[0][args[1][i]%uint64(n)]
	case ssa.OpPermuteTwo:
		return args[args[2][i]/uint64(n)%2][args[2][i]%uint64(n)]
	case ssa.OpShuffleVector:
		from := int(v.Aux.(*ssa.Pattern).Lanes[i])
		return args[from/n][from%n]
	case ssa.OpMaskBits:
		var set uint64
		for j := range v.Args[0].Type.Lanes() {
			set |= args[0][j] << j
		}
		return set
	case ssa.OpBitsMask:
		return args[0][0] >> (int(v.Int) + i)
	case ssa.OpLowBits:
		return args[0][0] & (1<<args[1][0] - 1)
	case ssa.OpFirstBit:
		return uint64(bits.TrailingZeros64(args[0][0]))
	case ssa.OpSpend:
		m.budget -= v.Int
		return uint64(m.budget) >> 63
	}
	var operands []uint64
	for _, arg := range args {
		operands = append(operands, arg[i])
	}
	return ssa.Eval(v.Op, v.Type.Scalar(), v.Args[0].Type.Scalar(), v.Rounding(), operands...)
}

func (m *machine) atomic(v *ssa.Value, args []lanes) uint64 {
	address, size := args[0][0]+uint64(v.Int), v.Type.Size()
	old := read(m.frame, address, size)
	switch op := v.Aux.(ssa.AtomicOp); {
	case op == ssa.AtomicAdd:
		write(m.frame, address, size, old+args[1][0])
	case op == ssa.AtomicExchange:
		write(m.frame, address, size, args[1][0])
	case old == args[1][0]:
		write(m.frame, address, size, args[2][0])
	}
	return old
}
