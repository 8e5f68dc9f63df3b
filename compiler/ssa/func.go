package ssa

import (
	"fmt"
	"slices"

	"github.com/ptxgo/ptxgo/compiler/diag"
)

// Func is a control-flow graph of values.
type Func struct {
	Name    string
	Level   Level
	Params  []*Value // OpArg; a kernel has none
	Results []Type
	Blocks  []*Block // the first is the entry, which nothing jumps to
	Pos     diag.Pos

	LocalSize, LocalAlign int // the .local variables of one call

	Remarks map[int32]Remarks // by line

	floating   map[floatingKey]*Value
	spare      []Value // allocated ahead, since there are many
	valueCount int
	blockCount int
}

// BlockKind says how a block ends.
type BlockKind uint8

// The ways to end a block.
const (
	Exit   BlockKind = iota // the thread ends, however deep in calls; a kernel's ret is this too
	Return                  // to the caller, with Controls as the results
	Jump                    // to Succs[0]
	If                      // to Succs[0] if the scalar Pred Controls[0] holds, or else to Succs[1]
)

// Block is a basic block. Its phis come first. The two successors of an If differ.
type Block struct {
	ID           int // unique in its function, and below Func.BlockCount
	Func         *Func
	Values       []*Value
	Kind         BlockKind
	Controls     []*Value
	Preds, Succs []*Block
	Name         string   // the PTX label, if any
	Pos          diag.Pos // of the instruction that ends it
	Cold         bool     // rarely run, so it should cost the other paths nothing
}

// NewFunc returns a thread function with an empty entry block.
func NewFunc(name string) *Func { return ThreadLevel.NewFunc(name) }

// NewFunc returns a function of the level with an empty entry block.
func (l Level) NewFunc(name string) *Func {
	f := &Func{Name: name, Level: l, floating: map[floatingKey]*Value{}}
	f.NewBlock()
	return f
}

func (f *Func) String() string { return f.Name }

// Entry returns the block at which f starts.
func (f *Func) Entry() *Block { return f.Blocks[0] }

// ValueCount returns a bound on the IDs of f's values, for tables indexed by them.
func (f *Func) ValueCount() int { return f.valueCount }

// BlockCount returns a bound on the IDs of f's blocks.
func (f *Func) BlockCount() int { return f.blockCount }

// NewBlock adds a block that ends in Exit.
func (f *Func) NewBlock() *Block {
	b := &Block{ID: f.blockCount, Func: f}
	f.blockCount++
	f.Blocks = append(f.Blocks, b)
	return b
}

// NewValue returns a value that is in no block yet.
func (f *Func) NewValue(op Op, t Type, args ...*Value) *Value {
	if len(f.spare) == 0 {
		f.spare = make([]Value, min(8+f.valueCount/4, 256))
	}
	v := &f.spare[0]
	v.ID, v.Op, v.Type, v.Args = f.valueCount, op, t, args
	f.valueCount, f.spare = f.valueCount+1, f.spare[1:]
	return v
}

// NewParam adds a parameter.
func (f *Func) NewParam(t Type, name string) *Value {
	v := f.NewValue(OpArg, t)
	v.Int, v.Name = int64(len(f.Params)), name
	f.Params = append(f.Params, v)
	return v
}

type floatingKey struct {
	op    Op
	typ   Type
	bits  int64
	lanes string
}

// Floating returns f's one floating value with these fields.
func (f *Func) Floating(op Op, t Type, bits int64, pattern *Pattern) *Value {
	key := floatingKey{op: op, typ: t, bits: bits}
	if pattern != nil {
		key.lanes = pattern.String()
	}
	v := f.floating[key]
	if v == nil {
		v = f.NewValue(op, t)
		v.Int = bits
		if pattern != nil {
			v.Aux = pattern
		}
		f.floating[key] = v
	}
	return v
}

// Const returns the constant of type t with the low bits of bits in every lane.
func (f *Func) Const(t Type, bits uint64) *Value {
	return f.Floating(OpConst, t, int64(bits&t.Ones()), nil)
}

// VectorConst returns the constant of the vector type t with the given lanes.
func (f *Func) VectorConst(t Type, lanes []uint64) *Value {
	if slices.Min(lanes) == slices.Max(lanes) {
		return f.Const(t, lanes[0])
	}
	return f.Floating(OpConst, t, 0, &Pattern{lanes})
}

// Import returns f's equivalent of a floating value, other than a parameter, of any function.
func (f *Func) Import(v *Value) *Value {
	pattern, _ := v.Aux.(*Pattern)
	return f.Floating(v.Op, v.Type, v.Int, pattern)
}

// Values iterates over the values in f's blocks.
func (f *Func) Values(yield func(*Value) bool) {
	for _, b := range f.Blocks {
		for _, v := range b.Values {
			if !yield(v) {
				return
			}
		}
	}
}

func (b *Block) String() string { return fmt.Sprintf("b%d", b.ID) }

// Phis returns the phis that start b.
func (b *Block) Phis() []*Value {
	n := 0
	for n < len(b.Values) && b.Values[n].Op == OpPhi {
		n++
	}
	return b.Values[:n:n]
}

// Append puts v at the end of b.
func (b *Block) Append(v *Value) *Value {
	v.Block = b
	b.Values = append(b.Values, v)
	return v
}

// NewPhi puts a phi at the start of b.
func (b *Block) NewPhi(t Type, args ...*Value) *Value {
	v := b.Func.NewValue(OpPhi, t, args...)
	v.Block = b
	b.Values = slices.Insert(b.Values, 0, v)
	return v
}

// PredIndex returns the position of pred among b's predecessors, and so among its phis' operands.
func (b *Block) PredIndex(pred *Block) int { return slices.Index(b.Preds, pred) }

// AddEdge makes succ the next successor of b. The caller extends succ's phis.
func (b *Block) AddEdge(succ *Block) {
	b.Succs = append(b.Succs, succ)
	succ.Preds = append(succ.Preds, b)
}

// RemoveEdge removes the edge to succ, with its phi operands. An If becomes a Jump, and a Jump an Exit.
func (b *Block) RemoveEdge(succ *Block) {
	i := succ.PredIndex(b)
	succ.Preds = slices.Delete(succ.Preds, i, i+1)
	for _, v := range succ.Values {
		if v.Op == OpPhi {
			v.Args = slices.Delete(v.Args, i, i+1)
		}
	}
	b.Succs = slices.DeleteFunc(b.Succs, func(s *Block) bool { return s == succ })
	b.Kind, b.Controls = Exit, nil
	if len(b.Succs) > 0 {
		b.Kind = Jump
	}
}

// SplitEdge puts a new block on the edge to succ.
func (b *Block) SplitEdge(succ *Block) *Block {
	mid := b.Func.NewBlock()
	mid.Kind, mid.Pos, mid.Cold = Jump, b.Pos, b.Cold || succ.Cold
	mid.Preds, mid.Succs = []*Block{b}, []*Block{succ}
	b.Succs[slices.Index(b.Succs, succ)] = mid
	succ.Preds[succ.PredIndex(b)] = mid
	return mid
}

// SplitAt moves b's values from index i on, and its ending, to a new block that b jumps to.
func (b *Block) SplitAt(i int) *Block {
	tail := b.Func.NewBlock()
	for _, v := range b.Values[i:] {
		tail.Append(v)
	}
	tail.Kind, tail.Controls, tail.Succs, tail.Pos, tail.Cold = b.Kind, b.Controls, b.Succs, b.Pos, b.Cold
	for _, succ := range tail.Succs {
		succ.Preds[succ.PredIndex(b)] = tail
	}
	b.Values, b.Kind, b.Controls, b.Succs = b.Values[:i:i], Jump, nil, nil
	b.AddEdge(tail)
	return tail
}

// Funnel sends the edges from preds to b through one new block, which merges their phi operands.
func (b *Block) Funnel(preds []*Block) *Block {
	mid := b.Func.NewBlock()
	mid.Kind, mid.Pos, mid.Cold = Jump, preds[0].Pos, b.Cold
	moved := map[*Block]bool{}
	for _, pred := range preds {
		moved[pred] = true
		pred.Succs[slices.Index(pred.Succs, b)] = mid
	}
	for _, phi := range b.Phis() {
		merged := mid.Append(b.Func.NewValue(OpPhi, phi.Type))
		merged.Name = phi.Name
		merged.Args, phi.Args = partition(phi.Args, func(i int) bool { return moved[b.Preds[i]] })
		phi.Args = append(phi.Args, merged)
	}
	mid.Preds, b.Preds = partition(b.Preds, func(i int) bool { return moved[b.Preds[i]] })
	mid.AddEdge(b)
	return mid
}

func partition[T any](items []T, chosen func(int) bool) (yes, no []T) {
	for i, item := range items {
		if chosen(i) {
			yes = append(yes, item)
		} else {
			no = append(no, item)
		}
	}
	return yes, no
}

// EachUse calls visit for each operand and control of b, with the block in which it is needed:
// b itself, or the predecessor for an operand of a phi.
func (b *Block) EachUse(visit func(operand **Value, at *Block)) {
	for _, v := range b.Values {
		for i := range v.Args {
			if v.Op == OpPhi {
				visit(&v.Args[i], b.Preds[i])
			} else {
				visit(&v.Args[i], b)
			}
		}
	}
	for i := range b.Controls {
		visit(&b.Controls[i], b)
	}
}

// Find returns the first value of f that matches, or nil.
func (f *Func) Find(matches func(*Value) bool) *Value {
	for v := range f.Values {
		if matches(v) {
			return v
		}
	}
	return nil
}

// Holds reports whether any value of f matches.
func (f *Func) Holds(matches func(*Value) bool) bool { return f.Find(matches) != nil }

// Size returns the number of f's values and blocks.
func (f *Func) Size() int {
	size := len(f.Blocks)
	for _, b := range f.Blocks {
		size += len(b.Values)
	}
	return size
}
