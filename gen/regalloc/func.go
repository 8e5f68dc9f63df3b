// Package regalloc gives registers and spill slots to a function of machine instructions in SSA form.
// It knows no target: a target describes its register classes, and what each operand allows.
// Masks are a class like any other, or share the class of vectors.
//
// The allocator walks the blocks once, hot ones first, and evicts the value whose next use is furthest
// away, after Braun and Hack, "Register Spilling and Live-Range Splitting for SSA-Form Programs" (CC 2009).
// A block starts with the registers that its likeliest predecessor left, and moves on the other edges
// make up the difference. So a cold path adapts to the hot one, and never the reverse.
//
// With two registers, and m for a slot:
//
//	a = ...; b = ...          R0 = ...; R1 = ...; m = R0
//	c = f(b); d = g(b, c)  => R0 = f(R1); R0 = g(R1, R0)
//	use a, d                  R1 = m; use R1, R0
package regalloc

// Reg is a register. One numbering covers all classes.
type Reg int8

// Memory, in place of a register, stands for a value's slot, or for what a floating value is rematerialised from.
const Memory Reg = -1

// maxRegs bounds the numbers of registers. Each block keeps two tables of this size, so it is no larger than the targets need.
const maxRegs = 52

// RegSet has a bit for each Reg.
type RegSet uint64

// SetOf returns the set of the given registers.
func SetOf(regs ...Reg) (set RegSet) {
	for _, r := range regs {
		set |= 1 << r
	}
	return set
}

// Has reports whether r is in s.
func (s RegSet) Has(r Reg) bool { return r != Memory && s>>r&1 != 0 }

// Class is a set of registers that can stand in for each other.
type Class struct {
	Regs []Reg // the preferred first
	Size int   // bytes in one

	CheapLoads bool // a memory operand, or a floating value, costs next to nothing
}

// Kind says where a value comes from.
type Kind uint8

// The kinds of value.
const (
	Computed    Kind = iota // by one instruction or phi
	Floating                // the target can rematerialise it anywhere, so it is never stored
	Addressable             // it floats, and can also be read as a memory operand
)

// Value is a virtual register.
type Value struct {
	ID    int // dense in its function
	Class *Class
	Size  int // bytes, a power of two
	Kind  Kind

	prespilled bool // see prespill.go
	web        *web
}

// HasSlot reports whether Memory, for v, means a slot in the spill area.
func (v *Value) HasSlot() bool { return v.Kind == Computed || v.prespilled }

// Slot returns the offset in the spill area of a value that has a slot, and that an operand has in Memory.
func (v *Value) Slot() int { return v.web.offset }

// Operand is an instruction's use or definition of a value.
type Operand struct {
	Value    *Value
	Foldable bool // it may be in Memory; at most one use of an instruction will be
	Anywhere bool // it stays in whatever register or slot it is in
	Tied     bool // the result will be in the register of one of the tied uses, by preference the last
	Reg      Reg  // set by Allocate

	useInfo
}

// useInfo says what becomes of an operand's value after its instruction.
type useInfo struct {
	next   distance // from the start of the block to its next use
	reuses int32    // how many more uses follow one another closely
}

// Instr is an instruction. It reads all its uses before it writes its result.
type Instr struct {
	Code       int     // the target's name for it, or Move
	Def        Operand // its Value is nil if there is no result
	Uses       []Operand
	Clobbers   RegSet // registers that it destroys, and that none of its operands will be in
	SideEffect bool   // it has an effect besides its result
}

// Registers returns those that an allocated instruction reads or writes.
func (in *Instr) Registers() RegSet {
	set := in.Clobbers
	for _, o := range append(in.Uses[:len(in.Uses):len(in.Uses)], in.Def) {
		if o.Value != nil && o.Reg != Memory {
			set |= SetOf(o.Reg)
		}
	}
	return set
}

// Move is the Code of the instructions that Allocate adds. Each copies Def.Value.Size bytes
// from its one use to its result, at most one of which is in Memory.
const Move = -1

// Phi defines a value as Args[i] on entry from Preds[i]. A nil argument is undefined.
type Phi struct {
	Def  *Value
	Args []*Value
}

// Loop is a loop that is expected to repeat.
type Loop struct {
	Header *Block
	Parent *Loop
}

// contains reports whether inner is l or lies inside it. The nil loop is the whole function.
func (l *Loop) contains(inner *Loop) bool {
	for inner != nil && inner != l {
		inner = inner.Parent
	}
	return inner == l
}

// Block is a basic block. It ends in a branch that uses no value, as one on flags does.
type Block struct {
	ID           int // dense in its function
	Phis         []Phi
	Instrs       []*Instr
	Preds, Succs []*Block // no block is in either twice
	Loop         *Loop    // the innermost, or nil
	Cold         bool
}

// IsHeader reports whether b starts a loop.
func (b *Block) IsHeader() bool { return b.Loop != nil && b.Loop.Header == b }

// Func is a function. Each of its blocks comes after its dominators, and each but the first
// after one of its predecessors, which is hot if the block is.
type Func struct {
	Classes []*Class
	Blocks  []*Block

	// Backward has it prefer the last registers of each class, in which a caller is least likely to keep anything.
	Backward bool

	values []*Value
}

// NewValue returns a new value.
func (f *Func) NewValue(class *Class, size int, kind Kind) *Value {
	v := &Value{ID: len(f.values), Class: class, Size: size, Kind: kind}
	f.values = append(f.values, v)
	return v
}

// NewBlock adds a block after the others.
func (f *Func) NewBlock() *Block {
	b := &Block{ID: len(f.Blocks)}
	f.Blocks = append(f.Blocks, b)
	return b
}
