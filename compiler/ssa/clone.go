package ssa

// Cloner copies blocks and values into a function, which may be the one that they come from.
type Cloner struct {
	Into   *Func
	Values map[*Value]*Value // originals to copies; entries made beforehand are substitutions
	Blocks map[*Block]*Block
}

// NewCloner returns a Cloner that copies into f.
func NewCloner(f *Func) *Cloner {
	return &Cloner{Into: f, Values: map[*Value]*Value{}, Blocks: map[*Block]*Block{}}
}

// Value returns what stands for v: its copy or substitute, or else v itself.
func (c *Cloner) Value(v *Value) *Value {
	if copied := c.Values[v]; copied != nil {
		return copied
	}
	if v.Block == nil && v.Op != OpArg {
		return c.Into.Import(v)
	}
	return v
}

// All applies Value to each of values.
func (c *Cloner) All(values []*Value) []*Value {
	copies := make([]*Value, len(values))
	for i, v := range values {
		copies[i] = c.Value(v)
	}
	return copies
}

// Recompute returns what stands for the pure value v, after appending to b copies of it and of the operands that have none yet.
func (c *Cloner) Recompute(b *Block, v *Value) *Value {
	if v = v.Source(); v.Block != nil && c.Values[v] == nil {
		again := c.Into.NewLike(v)
		for _, arg := range v.Args {
			again.Args = append(again.Args, c.Recompute(b, arg))
		}
		c.Values[v] = b.Append(again)
	}
	return c.Value(v)
}

// Clone copies blocks, with the edges among them and the phi operands of those edges.
// The caller supplies the edges that enter and leave the copies.
func (c *Cloner) Clone(blocks []*Block) {
	for _, b := range blocks {
		copied := c.Into.NewBlock()
		copied.Kind, copied.Name, copied.Pos, copied.Cold = b.Kind, b.Name, b.Pos, b.Cold
		c.Blocks[b], copied.Values = copied, make([]*Value, 0, len(b.Values))
		for _, v := range b.Values {
			c.Values[v] = copied.Append(c.Into.NewLike(v))
		}
	}
	for _, b := range blocks {
		c.connect(b)
	}
}

func (c *Cloner) connect(b *Block) {
	copied := c.Blocks[b]
	copied.Controls = c.All(b.Controls)
	for _, succ := range b.Succs {
		if c.Blocks[succ] != nil {
			copied.Succs = append(copied.Succs, c.Blocks[succ])
		}
	}
	phis := b.Phis()
	for i, pred := range b.Preds {
		if c.Blocks[pred] == nil {
			continue
		}
		copied.Preds = append(copied.Preds, c.Blocks[pred])
		for j, phi := range phis {
			copied.Values[j].Args = append(copied.Values[j].Args, c.Value(phi.Args[i]))
		}
	}
	for j := len(phis); j < len(b.Values); j++ {
		copied.Values[j].Args = c.All(b.Values[j].Args)
	}
}

// NewLike returns a value that does what v does, to other operands, and is in no block yet.
func (f *Func) NewLike(v *Value, args ...*Value) *Value {
	like := f.NewValue(v.Op, v.Type, args...)
	like.Int, like.Aux, like.Name, like.Pos = v.Int, v.Aux, v.Name, v.Pos
	return like
}

// Clone returns a copy of f with dense IDs. It calls the same functions.
func (f *Func) Clone() *Func { return f.Cloned().Into }

// Cloned is Clone, and also tells what stands for each part of f.
func (f *Func) Cloned() *Cloner {
	clone := &Func{
		Name: f.Name, Level: f.Level, Results: f.Results, Pos: f.Pos, LocalSize: f.LocalSize, LocalAlign: f.LocalAlign,
		floating: map[floatingKey]*Value{},
	}
	c := &Cloner{Into: clone, Values: make(map[*Value]*Value, f.Size()), Blocks: make(map[*Block]*Block, len(f.Blocks))}
	for _, param := range f.Params {
		c.Values[param] = clone.NewParam(param.Type, param.Name)
	}
	c.Clone(f.Blocks)
	return c
}
