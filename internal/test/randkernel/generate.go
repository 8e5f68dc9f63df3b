package randkernel

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// generator writes one kernel. Values live in pools of registers, which any statement may
// read and write. Other registers belong to one statement, or are set once at the start.
type generator struct {
	*rand.Rand
	*Kernel
	current *statement
	scope   scope
	character

	mesh            *mesh // nil unless the kernel is one
	threads, blocks int
	registers       map[string]int // how many there are with each prefix
	labels          int
	budget          int  // statements still to write
	hasExits        bool // so a wait that is written from now on might never end

	prepare          *statement // fills memory that would otherwise be undefined
	frameFilled      bool
	planes           []*plane // that only owners touch
	tile             string   // the variable that holds all shared memory
	sharedSize       int
	boards           []*plane // planes that any thread of the block may read
	lockstep, synced *plane   // through which lanes swap words
	counters         []counter
}

// Generate returns the kernel for a seed.
func Generate(seed uint64) *Kernel {
	g := &generator{
		Rand:      rand.New(rand.NewPCG(seed, 0)),
		Kernel:    &Kernel{Name: fmt.Sprintf("k%d", seed), ScratchSize: verdictSize, SumsSize: sumsSize},
		current:   &statement{},
		registers: map[string]int{},
	}
	g.chooseLaunch()
	g.chooseCharacter()
	g.scope = g.outermost()
	g.prologue()
	for g.budget = 4 + g.IntN(min(pick(g, 12, 24), len(g.kinds))); g.budget > 0; {
		g.statement()
	}
	g.epilogue()
	g.head, g.body = g.declarations(), g.current.parts
	if g.mesh != nil {
		g.Grid, g.Block = g.mesh.grid, g.mesh.block
	}
	return g.Kernel
}

func pick[T any](g *generator, items ...T) T { return items[g.IntN(len(items))] }

func (g *generator) word(choices string) string { return pick(g, strings.Fields(choices)...) }

func (g *generator) oneIn(n int) bool { return g.IntN(n) == 0 }

func (g *generator) chooseLaunch() {
	g.Block = pick(g, [3]int{32, 1, 1}, [3]int{64, 1, 1}, [3]int{128, 1, 1}, [3]int{32 * (1 + g.IntN(8)), 1, 1},
		[3]int{1 + g.IntN(150), 1, 1}, [3]int{1 + g.IntN(40), 1, 1}, [3]int{16, 1 + g.IntN(8), 1}, [3]int{8, 8, 1},
		[3]int{32, 1 + g.IntN(3), 1 + g.IntN(2)}, [3]int{1 + g.IntN(40), 1 + g.IntN(5), 1}, [3]int{1 + g.IntN(8), 1 + g.IntN(4), 1 + g.IntN(4)})
	if g.tile = g.word("tile tile dynamic"); g.tile == "dynamic" && g.oneIn(8) {
		g.Block = pick(g, [3]int{1024, 1, 1}, [3]int{32, 32, 1}, [3]int{333, 3, 1}, [3]int{16, 16, 2})
	}
	g.Grid = [3]int{1 + g.IntN(3), pick(g, 1, 1, 2), 1}
	if g.oneIn(5) {
		g.becomeMesh()
	}
	g.threads, g.blocks = g.Block[0]*g.Block[1]*g.Block[2], g.Grid[0]*g.Grid[1]
	g.Narrow = g.oneIn(8)
	g.Scalars = [2]uint32{g.Uint32N(maxCount + 1), g.Uint32()}
	g.Input = make([]byte, 32*(16+g.IntN(256)))
	for i := range g.Input {
		g.Input[i] = pick(g, byte(g.Uint32()), byte(g.Uint32()), byte(g.Uint32()), 0x40, 0xff, 0)
	}
	copy(g.Fields[:], g.Input[tableSize:])
}

// emit adds a line to the current statement.
func (g *generator) emit(format string, args ...any) {
	g.current.parts = append(g.current.parts, &statement{text: fmt.Sprintf(format, args...), vital: true})
}

// group adds a statement of whatever write emits.
func (g *generator) group(write func()) *statement {
	outer, s := g.current, &statement{}
	outer.parts, g.current = append(outer.parts, s), s
	write()
	g.current = outer
	return s
}

// original adds a statement of whatever write emits, of which duplicate can add copies.
func (g *generator) original(write func()) *statement {
	before := g.budget
	s := g.group(write)
	s.name, s.cost, s.vital = g.label(), before-g.budget, true
	return s
}

func (g *generator) duplicate(s *statement) {
	g.budget -= s.cost
	g.current.parts = append(g.current.parts, &statement{copyOf: s.name, vital: true})
}

// record makes the output depend on a word, whatever happens to the pools.
func (g *generator) record(word string) { g.assign("%trace", "mad.lo.s32", "%trace", 33, word) }

// class is a kind of register.
type class struct {
	prefix, typ string
	pool        int // its first registers hold the kernel's values
}

var (
	pred    = class{"%p", "pred", 2}
	b16     = class{"%h", "b16", 2}
	b32     = class{"%r", "b32", 5}
	b64     = class{"%rd", "b64", 2}
	f32     = class{"%f", "f32", 3}
	f64     = class{"%fd", "f64", 2}
	uniform = class{"%u", "b32", 2} // the same in every thread of a block

	classes = []class{pred, b16, b32, b64, f32, f64, uniform}
)

func (c class) register(i int) string { return fmt.Sprint(c.prefix, i) }

// pooled returns any register of c's pool.
func (g *generator) pooled(c class) string { return c.register(g.IntN(c.pool)) }

// fresh returns a register that nothing has used.
func (g *generator) fresh(c class) string {
	g.registers[c.prefix]++
	return c.register(c.pool + g.registers[c.prefix] - 1)
}

// compute emits an instruction whose result goes to a fresh register, and returns that.
func (g *generator) compute(c class, opcode string, operands ...any) string {
	result := g.fresh(c)
	g.assign(result, opcode, operands...)
	return result
}

func (g *generator) assign(result, opcode string, operands ...any) {
	for _, operand := range operands {
		result += fmt.Sprint(", ", operand)
	}
	g.emit("%s %s", opcode, result)
}

func (g *generator) label() string {
	g.labels++
	return fmt.Sprint("L", g.labels)
}

// buffers are the names of the first parameters, and of the registers that hold them.
var buffers = []string{"in", "half", "out", "alias", "scratch", "sums"}

func (g *generator) declarations() string {
	var text strings.Builder
	text.WriteString("(")
	for _, name := range buffers {
		fmt.Fprintf(&text, ".param .u%d %s, ", g.addressBits(), name)
	}
	fmt.Fprintf(&text, "\n\t.param .u32 count, .param .u32 noise, .param .align 16 .b8 fields[%d])\n", tableSize)
	if g.oneIn(4) && g.mesh == nil {
		fmt.Fprintf(&text, ".reqntid %d, %d, %d\n", g.Block[0], g.Block[1], g.Block[2])
	}
	text.WriteString("{\n\t.reg .b32 %x, %y, %lane, %thread, %block, %global, %count, %trace;\n")
	fmt.Fprintf(&text, "\t.reg .b%d %%%s;\n", g.addressBits(), strings.Join(buffers, ", %"))
	for _, c := range classes {
		fmt.Fprintf(&text, "\t.reg .%s %s<%d>;\n", c.typ, c.prefix, c.pool+g.registers[c.prefix])
	}
	fmt.Fprintf(&text, "\t.local .align 16 .b8 frame[%d];\n\t.local .u32 note;\n", frameSize)
	if g.tile == "tile" {
		fmt.Fprintf(&text, "\t.shared .align 16 .b8 tile[%d];\n", max(g.sharedSize, 16))
	} else {
		g.Shared = g.sharedSize
	}
	return text.String()
}

// prologue sets every register that statements may read.
func (g *generator) prologue() {
	for _, name := range buffers {
		g.assign("%"+name, fmt.Sprint("ld.param.u", g.addressBits()), "["+name+"]")
	}
	g.assign("%count", "ld.param.u32", "[count]")
	g.assign("%trace", "mov.u32", 0)
	if g.mesh != nil {
		g.locateInMesh()
	} else {
		g.locate()
	}
	g.assign("%u0", "ld.param.u32", "[noise]")
	g.assign("%u1", "add.s32", "%count", "%block")
	for i, first := range []string{"%global", "%x", "%u0", g.compute(b32, "mul.lo.s32", "%global", 0x3779b1e9), g.constant(32)} {
		g.assign(b32.register(i), "mov.b32", first)
	}
	for i := range 2 {
		g.assign(pred.register(i), "setp.lt.s32", b32.register(3*i), g.IntN(40))
		g.assign(b16.register(i), "cvt.u16.u32", b32.register(3*i))
		g.assign(b64.register(i), "mul.wide.s32", b32.register(3*i), "%u0")
		g.assign(f64.register(i), "cvt.rn.f64.s32", b32.register(3*i))
	}
	for i := range f32.pool {
		g.assign(f32.register(i), "cvt.rn.f32.s32", b32.register(i+1))
	}
	g.layOut()
}

// locate sets %x and %y to the thread's coordinates, %thread to its index in the block, %block to that of the block, and %global to its index in the grid.
func (g *generator) locate() {
	g.assign("%x", "mov.u32", "%tid.x")
	g.assign("%lane", "mov.u32", "%laneid")
	g.assign("%y", "mov.u32", "%tid.y")
	if g.Block[0] == g.threads {
		g.assign("%thread", "mov.u32", "%x")
	} else {
		g.assign("%thread", "mad.lo.s32", g.compute(b32, "mad.lo.s32", g.special("tid.z"), g.special("ntid.y"), "%y"), g.special("ntid.x"), "%x")
	}
	g.assign("%block", "mad.lo.s32", g.special("ctaid.y"), g.special("nctaid.x"), g.special("ctaid.x"))
	g.assign("%global", "mad.lo.s32", "%block", pick[any](g, g.threads, g.blockSize()), "%thread")
}

func (g *generator) special(name string) string { return g.compute(b32, "mov.u32", "%"+name) }

// blockSize computes the threads in a block.
func (g *generator) blockSize() string {
	size := g.compute(b32, "mov.u32", "%ntid.x")
	if g.Block[0] == g.threads {
		return size
	}
	return g.compute(b32, "mul.lo.s32", size, g.Block[1]*g.Block[2])
}

// epilogue stores a hash of the pooled registers.
func (g *generator) epilogue() {
	g.group(g.readCounters)
	hash := g.compute(b32, "mov.b32", "%trace")
	for _, c := range classes {
		for i := range c.pool {
			mix := func() { g.assign(hash, "mad.lo.s32", hash, 31, g.asWord(c, c.register(i))) }
			if !g.oneIn(4) {
				g.group(mix)
			}
		}
	}
	result := g.newPlane(global, 4, 1)
	g.group(func() { g.emit("st.global.u32 %s, %s", g.slot(result, "0"), hash) })
}

// asWord returns 32 bits that depend on all of a register.
func (g *generator) asWord(c class, register string) string {
	switch c {
	case pred:
		return g.compute(b32, "selp.b32", 1, 0, register)
	case b16:
		return g.compute(b32, "cvt.u32.u16", register)
	case f32:
		return g.compute(b32, "mov.b32", g.withoutNaN(c, register))
	case f64:
		return g.asWord(b64, g.compute(b64, "mov.b64", g.withoutNaN(c, register)))
	case b64:
		low, high := g.fresh(b32), g.fresh(b32)
		g.emit("mov.b64 {%s, %s}, %s", low, high, register)
		return g.compute(b32, "mad.lo.s32", high, 7, low)
	}
	return register
}

// withoutNaN returns a register's value, with a number in place of a NaN, whose bits are free.
func (g *generator) withoutNaN(c class, register string) string {
	if c != f32 && c != f64 {
		return register
	}
	return g.compute(c, "selp."+c.typ, "1.5", register, g.compute(pred, "setp.nan."+c.typ, register, register))
}
