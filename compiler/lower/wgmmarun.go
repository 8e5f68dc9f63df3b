package lower

// One wgmma stands for thousands of operations, and kernels issue runs of them that differ only in where their factors are.
// So a wgmma waits until something needs it. Once a function has its fill of them, a run becomes a loop round one copy.

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/ssa"
	"github.com/ptxgo/ptxgo/compiler/syntax"
)

// unrolledRegisters is how many the fragments of a function's wgmma may fill before runs are rolled up. It takes eight of the widest.
const unrolledRegisters = 1600

// groupRun is the wgmma that are waiting, which are of one form and add to the same registers.
type groupRun struct {
	products []groupProduct
	sums     []symbol
	scope    *scope // in which those are named
	unrolled int    // registers so far in the function
}

// issue adds p to the run, or starts another with it.
func (b *body) issue(p groupProduct) {
	r := &b.run
	sums, isPlain := b.mentioned(p.node.Operands[0])
	if len(r.products) > 0 && (r.products[0].groupForm != p.groupForm || !slices.Equal(r.sums, sums)) {
		b.finishRun()
	}
	r.products, r.sums, r.scope = append(r.products, p), sums, b.scope
	if !isPlain || p.node.Guard != nil || p.isSparse || b.module.out.Notes != nil {
		b.finishRun()
	}
}

// mentioned returns what some operands name. It fails unless they are just constants and whole names.
func (b *body) mentioned(operands ...syntax.Expr) (symbols []symbol, ok bool) {
	for _, x := range operands {
		switch x := x.(type) {
		case *syntax.Const:
		case *syntax.Vector:
			inner, ok := b.mentioned(x.Elems...)
			if !ok {
				return nil, false
			}
			symbols = append(symbols, inner...)
		case *syntax.Ref:
			if x.Selector != "" && !isSpecial(x.Name) {
				return nil, false
			}
			symbols = append(symbols, b.scope.find(x.Name))
		default:
			return nil, false
		}
	}
	return symbols, true
}

// passesRun lists the instructions that compute descriptors, and that do nothing but set a register.
var passesRun = []string{"add", "and", "bfe", "bfi", "cvt", "lop3", "mad", "mov", "mul", "or", "selp", "setp", "shl", "shr", "sub", "xor", "wgmma"}

// finishRunBefore finishes the run unless an instruction can go ahead of it, or may join it.
func (b *body) finishRunBefore(node *syntax.Instr) {
	if len(b.run.products) == 0 {
		return
	}
	operands := node.Operands
	if node.Opcode == "wgmma" && len(operands) > 1 {
		operands = operands[1:]
	}
	names, ok := b.mentioned(operands...)
	if !ok || node.Guard != nil || !slices.Contains(passesRun, node.Opcode) || slices.ContainsFunc(names, func(s symbol) bool { return slices.Contains(b.run.sums, s) }) {
		b.finishRun()
	}
}

// finishRun emits the products that are waiting.
func (b *body) finishRun() {
	r := &b.run
	products, scope, pos := r.products, b.scope, b.build.Pos
	if len(products) == 0 {
		return
	}
	r.products, b.scope = nil, r.scope
	defer func() { b.scope, b.build.Pos = scope, pos }()
	each := products[0].registers()
	if len(products) > 1 && r.unrolled+len(products)*each > unrolledRegisters {
		r.unrolled += each
		b.rollUp(products)
		return
	}
	for _, p := range products {
		r.unrolled += each
		p.multiply()
	}
}

func (b *body) rollUp(products []groupProduct) {
	b.build.Pos = products[0].pos
	b.build.Count("product", b.word(int64(len(products))).Value, b.word(1).Value, func(counter *ssa.Value) {
		trip, one := b.wrap(counter), products[0]
		one.inputs = slices.Clone(one.inputs)
		for i, p := range products[1:] {
			for j, input := range p.inputs {
				one.inputs[j] = trip.is(int64(i+1)).choose(input, one.inputs[j])
			}
		}
		b.blame(one.rows(), trip, products)
		one.multiply()
	})
}

// blame makes the load of a row that is outside shared memory fault at the line of the product that a trip stands for.
func (b *body) blame(rows []tileRows, trip value, products []groupProduct) {
	stray, strays := b.word(0), b.truth(false)
	for _, r := range slices.Backward(rows) {
		isOutside := b.special(ssa.SharedSize).below(r.address.plus(int64(tileRow.Size()))).and(b.hasRow(r.count))
		stray, strays = isOutside.choose(r.address, stray), strays.or(isOutside)
	}
	b.when(strays, func() {
		b.build.Block.Cold = true
		for i, p := range products {
			b.build.Pos = p.pos
			b.when(trip.is(int64(i)), func() { b.load(tileRow, stray) })
		}
	})
}
