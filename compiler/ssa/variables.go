package ssa

// This file turns assignments into SSA. A read that its own block cannot answer waits for Finish,
// so the graph may be built in any order and need not be reducible.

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
	latest    map[definition]*Value
	writtenIn map[*Variable][]*Block // with repeats
	pending   []pendingPhi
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
	if blocks := b.writtenIn[x]; len(blocks) == 0 || blocks[len(blocks)-1] != b.Block {
		b.writtenIn[x] = append(blocks, b.Block)
	}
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
		b.latest, b.writtenIn = map[definition]*Value{}, map[*Variable][]*Block{}
	}
	b.latest[definition{x, block}] = v
}

// Repair makes each use of a value read its variable instead, and then finishes. It mends values that new edges have gone round.
func (b *Builder) Repair(variables map[*Value]*Variable) {
	for _, block := range b.Func.Blocks {
		block.EachUse(func(operand **Value, at *Block) {
			if x := variables[*operand]; x != nil {
				*operand = b.ReadIn(x, at)
			}
		})
	}
	b.Finish()
}

// Finish completes the phis that reads have called for, and tidies the function.
func (b *Builder) Finish() {
	if len(b.pending) > 0 {
		b.completePhis()
	}
	b.variables = variables{}
	b.Func.Tidy()
}

func (b *Builder) completePhis() {
	b.Func.dropUnreachable()
	r := newResolver(b.Func)
	reads := map[*Variable][]*Value{}
	for _, p := range b.pending {
		reads[p.variable] = append(reads[p.variable], p.phi)
	}
	for _, p := range b.pending {
		if phis := reads[p.variable]; phis != nil {
			r.resolve(p.variable, b.writtenIn[p.variable], phis, b.latest)
			delete(reads, p.variable)
		}
	}
	for _, block := range b.Func.Blocks {
		block.Values = append(r.phis[block.ID], block.Values...)
	}
}
