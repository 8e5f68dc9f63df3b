package backend

import (
	"iter"

	"github.com/ptxgo/ptxgo/compiler/ssa"
	"github.com/ptxgo/ptxgo/gen/regalloc"
)

// Cursor is the place that selection has reached. It says which operations may be folded into the one there.
type Cursor struct {
	source  *ssa.Block
	block   *regalloc.Block
	current *ssa.Value

	uses     []int // by value ID
	writesAt []int // likewise: for a load, what writes was
	writes   int   // how many operations that write memory have been passed
}

// NewCursor returns a cursor for f.
func NewCursor(f *ssa.Func) *Cursor {
	return &Cursor{uses: f.UseCounts(), writesAt: make([]int, f.ValueCount())}
}

// Walk goes through the values of b, whose instructions belong in block. It leaves the cursor at the last.
func (c *Cursor) Walk(b *ssa.Block, block *regalloc.Block) iter.Seq[*ssa.Value] {
	c.source, c.block, c.current = b, block, nil
	block.Instrs = make([]*regalloc.Instr, 0, len(b.Values))
	return func(yield func(*ssa.Value) bool) {
		for _, v := range b.Values {
			if c.current, c.writesAt[v.ID] = v, c.writes; !yield(v) {
				return
			}
			if v.Op.Has(ssa.Writes) {
				c.writes++
			}
		}
	}
}

// Current returns the value that is being selected.
func (c *Cursor) Current() *ssa.Value { return c.current }

// Here returns the current block.
func (c *Cursor) Here() *ssa.Block { return c.source }

// Line returns the line of the PTX that is being selected, or 0.
func (c *Cursor) Line() int {
	if c.current == nil {
		return 0
	}
	return int(c.current.Pos.Line)
}

// Add appends an instruction to the block, and returns it.
func (c *Cursor) Add(in *regalloc.Instr) *regalloc.Instr {
	c.block.Instrs = append(c.block.Instrs, in)
	return in
}

// Last returns the instruction just added.
func (c *Cursor) Last() *regalloc.Instr { return c.block.Instrs[len(c.block.Instrs)-1] }

// Uses returns how many operands are v.
func (c *Cursor) Uses(v *ssa.Value) int { return c.uses[v.ID] }

// IsLocal reports whether v is in the current block.
func (c *Cursor) IsLocal(v *ssa.Value) bool { return v.Block == c.source }

// IsPrivate reports whether v is in the current block and has one use, so that folding it removes it.
func (c *Cursor) IsPrivate(v *ssa.Value) bool { return c.IsLocal(v) && c.Uses(v) == 1 }

// CanFold reports whether v is a load that may be done here instead of where it stands.
func (c *Cursor) CanFold(v *ssa.Value) bool {
	return v.Op == ssa.OpHostLoad && c.IsPrivate(v) && c.writesAt[v.ID] == c.writes
}

// IsBranchOn reports whether v is used only to end the current block, as it is or negated.
func (c *Cursor) IsBranchOn(v *ssa.Value) bool {
	if c.source.Kind != ssa.If {
		return false
	}
	control := c.source.Controls[0]
	if control.Op == ssa.OpNot && c.IsPrivate(control) {
		control = control.Args[0]
	}
	return control == v && c.IsPrivate(v)
}
