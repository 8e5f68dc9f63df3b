package ssa

// This file turns assignments into SSA, after Braun et al., "Simple and Efficient Construction
// of Static Single Assignment Form" (CC 2013). Every block stays open until Finish, so the
// graph may be built in any order and need not be reducible.

// Variable is something that a Builder can assign to many times. It is zero until then.
type Variable struct {
	Type Type
	Name string
}

type definition struct {
	variable *Variable
	block    *Block
}

type variables struct {
	latest  map[definition]*Value
	pending []pendingPhi
}

// pendingPhi is a variable's value on entry to a block, whose operands are not known yet.
type pendingPhi struct {
	variable *Variable
	phi      *Value
}

// Write assigns v to x in the current block.
func (b *Builder) Write(x *Variable, v *Value) {
	if v.Name == "" && v.Block != nil {
		v.Name = x.Name
	}
	b.define(x, b.Block, v)
}

// Read returns the value that x has at the end of the current block so far.
func (b *Builder) Read(x *Variable) *Value { return b.ReadIn(x, b.Block) }

// ReadIn returns the value that x has at the end of block so far.
func (b *Builder) ReadIn(x *Variable, block *Block) *Value {
	if v := b.latest[definition{x, block}]; v != nil {
		return v
	}
	phi := b.Func.NewValue(OpPhi, x.Type)
	phi.Block, phi.Name = block, x.Name
	b.pending = append(b.pending, pendingPhi{x, phi})
	b.define(x, block, phi)
	return phi
}

func (b *Builder) define(x *Variable, block *Block, v *Value) {
	if b.latest == nil {
		b.latest = map[definition]*Value{}
	}
	b.latest[definition{x, block}] = v
}

// Finish completes the phis that reads have called for, and tidies the function.
func (b *Builder) Finish() {
	b.Func.dropUnreachable()
	phis := make([][]*Value, b.Func.blockCount)
	for i := 0; i < len(b.pending); i++ {
		x, phi := b.pending[i].variable, b.pending[i].phi
		for _, pred := range phi.Block.Preds {
			phi.Args = append(phi.Args, b.readThroughChain(x, pred))
		}
		switch len(phi.Args) {
		case 0:
			phi.ReplaceWith(b.Func.Const(x.Type, 0))
		case 1:
			phi.ReplaceWith(phi.Args[0])
		default:
			phis[phi.Block.ID] = append(phis[phi.Block.ID], phi)
		}
	}
	for _, block := range b.Func.Blocks {
		block.Values = append(phis[block.ID], block.Values...)
	}
	b.variables = variables{}
	b.Func.Tidy()
}

// readThroughChain is ReadIn for a finished graph, where a block with one predecessor needs no phi.
func (b *Builder) readThroughChain(x *Variable, block *Block) *Value {
	from := block
	for len(from.Preds) == 1 && b.latest[definition{x, from}] == nil {
		from = from.Preds[0]
	}
	v := b.ReadIn(x, from)
	b.define(x, block, v)
	return v
}
