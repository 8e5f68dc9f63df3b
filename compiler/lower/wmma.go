package lower

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// PTX leaves the layout of a wmma fragment open, but programs depend on it. It is that of sm_90 here.

func init() {
	const (
		wide    = ".m16n16k16|m8n32k16|m32n8k16"
		anyWay  = ".row|col"
		space   = "{.global|shared|shared::cta}"
		sync    = ".sync{.aligned}"
		loaded  = "d, [a], stride:u32?"
		product = "d, a, b, c"
	)
	var rows []row
	for _, kind := range []string{wide + ".f16|bf16|s8|u8", ".m16n16k8.tf32", ".m8n8k4.f64"} {
		rows = append(rows, row{"wmma.load.a|b" + sync + anyWay + space + kind, loaded, loadFragment})
	}
	for _, kind := range []string{".m8n8k32.s4|u4", ".m8n8k128.b1"} {
		rows = append(rows,
			row{"wmma.load.a" + sync + ".row" + space + kind, loaded, loadFragment},
			row{"wmma.load.b" + sync + ".col" + space + kind, loaded, loadFragment})
	}
	for _, kind := range []string{wide + ".f16|f32|s32", ".m16n16k8.f32", ".m8n8k4.f64", ".m8n8k32|m8n8k128.s32"} {
		rows = append(rows,
			row{"wmma.load.c" + sync + anyWay + space + kind, loaded, loadFragment},
			row{"wmma.store.d" + sync + anyWay + space + kind, "[a], d, stride:u32?", storeFragment})
	}
	for _, kind := range []string{
		anyWay + anyWay + wide + ".f16|f32.f16|f32{.satfinite}",
		anyWay + anyWay + wide + ".f32.bf16.bf16.f32",
		anyWay + anyWay + wide + ".s32.s8|u8.s8|u8.s32{.satfinite}",
		anyWay + anyWay + ".m16n16k8.f32.tf32.tf32.f32",
		anyWay + anyWay + ".m8n8k4{.$rnd}.f64.f64.f64.f64",
		".row.col.m8n8k32.s32.s4|u4.s4|u4.s32{.satfinite}",
		".row.col.m8n8k128.s32.b1.b1.s32.and|xor.popc",
	} {
		rows = append(rows, row{"wmma.mma" + sync + kind, product, multiplyFragments})
	}
	define("Tensor cores", byBranch, rows)
}

// halfRegisters is how many registers hold a factor of f16. Its values repeat to fill them.
const halfRegisters = 8

func multiplyFragments(in *instr) {
	types := in.types
	if len(types) == 2 {
		types = []*scalarType{types[0], f16, f16, types[1]}
	}
	factor := func(operand int, l layout) fragment {
		if l.element != f16 {
			return in.readFragment(operand, l)
		}
		return fragment{l, in.readAll(in.node.Operands[operand], l.registerType(), halfRegisters)}
	}
	a, b, c := in.shape().layouts(types[1], types[2], types[3])
	in.writeFragment(in.multiply(factor(1, a), factor(2, b), in.readFragment(3, c), in.typ))
}

// storedMatrix is a matrix in memory, as one lane sees it.
type storedMatrix struct {
	layout
	space      ssa.Space
	start      value // the address of the lane's first element
	stride     value // in bytes, of start's type
	contiguous bool  // the elements of a line are neighbours
}

// storedMatrix reads the address and the stride of wmma.load or wmma.store.
func (in *instr) storedMatrix(at location) storedMatrix {
	a, b, l := in.shape().layouts(in.typ, in.typ, in.typ)
	if in.has("a", "b") {
		l = either(in.has("a"), a, b)
	}
	m := storedMatrix{layout: l, space: at.space, contiguous: in.has("col") == l.byColumns}
	stride := in.sourceOr(2, int64(either(m.contiguous, l.length, l.lines)))
	if perByte := 8 / l.element.bits; perByte > 1 { // they move as whole bytes
		m.element, m.length, m.run = u8, l.length/perByte, l.run/perByte
		stride = stride.op(ssa.OpDivU, in.word(int64(perByte)))
	}
	bytes := func(elements value) value {
		elements = elements.resize(at.address.Type, false)
		return elements.mul(elements.int(int64(m.element.size())))
	}
	lane := in.special(ssa.LaneID)
	major, minor := lane.shr(2), lane.mask(ssa.QuadLanes-1).mul(in.word(int64(m.run)))
	if !m.contiguous {
		major, minor = minor, major
	}
	m.start, m.stride = at.address.add(bytes(major.mul(stride).add(minor))), bytes(stride)
	return m
}

// eachRegister visits the registers of a lane, with the access that moves each in equal parts, and their addresses.
func (m storedMatrix) eachRegister(registers []value, visit func(register *value, access *ssa.Access, addresses []value)) {
	unit, parts := m.element, m.perRegister()
	if m.contiguous {
		unit, parts = m.registerType().scalarType, 1
	}
	access := &ssa.Access{Space: m.space, Elem: unit.elem(), Count: 1}
	m.eachTile(func(x, y int) {
		tile := m.tile(registers, x, y)
		for i := range tile {
			addresses := make([]value, parts)
			for part := range addresses {
				addresses[part] = m.address(x*ssa.TileRows, y*ssa.QuadLanes*m.run+i*m.perRegister()+part)
			}
			visit(&tile[i], access, addresses)
		}
	})
}

// address returns that of the element so many lines, and places along them, from the lane's first.
func (m storedMatrix) address(lines, along int) value {
	major, minor := lines, along
	if !m.contiguous {
		major, minor = minor, major
	}
	return m.start.add(m.stride.mul(m.stride.int(int64(major)))).plus(int64(minor * m.element.size()))
}

func loadFragment(in *instr) {
	m := in.storedMatrix(in.locate(in.node.Operands[1]))
	f := newFragment(m.layout)
	in.align(ssa.Writes)
	m.eachRegister(f.values, func(register *value, access *ssa.Access, addresses []value) {
		var parts []value
		for _, address := range addresses {
			parts = append(parts, in.load(access, address)...)
		}
		*register = pack(8*access.Size(), parts...)
	})
	in.align(ssa.Reads)
	if in.typ == f16 && in.has("a", "b") {
		f.values = slices.Repeat(f.values, halfRegisters/len(f.values))
	}
	in.writeFragment(f)
}

func storeFragment(in *instr) {
	m := in.storedMatrix(in.locateWritable(in.node.Operands[0]))
	f := in.readFragment(1, m.layout)
	in.align(ssa.Reads | ssa.Writes)
	m.eachRegister(f.values, func(register *value, access *ssa.Access, addresses []value) {
		for i, address := range addresses {
			in.build.Store(access, address.Value, register.shr(i*8*access.Size()).Value)
		}
	})
	in.align(ssa.Writes)
}
