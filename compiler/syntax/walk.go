package syntax

import (
	"iter"
	"slices"

	"github.com/ptxgo/ptxgo/compiler/diag"
)

// A Part is any part of the tree.
type Part interface{ Start() diag.Pos }

// VisitRefs visits the names that a declaration, a statement or an expression uses. The part may be nil.
func VisitRefs(part Part, visit func(*Ref)) {
	var inner []Expr
	switch x := part.(type) {
	case *Func:
		for stmt := range Statements(x.Body) {
			VisitRefs(stmt, visit)
		}
	case *Var:
		VisitRefs(x.Init, visit)
	case *Instr:
		inner = x.Operands
	case *Ref:
		visit(x)
	case *Masked:
		visit(x.Address)
	case *Element:
		visit(x.Array)
	case *Address:
		inner = x.Parts
	case *Vector:
		inner = x.Elems
	case *List:
		inner = x.Elems
	}
	for _, x := range inner {
		VisitRefs(x, visit)
	}
}

// Statements yields what is in a block, which may be nil, and in the blocks inside it.
func Statements(block *Block) iter.Seq[Stmt] {
	return func(yield func(Stmt) bool) { yieldStatements(block.Whole(), yield) }
}

func yieldStatements(block *Block, yield func(Stmt) bool) bool {
	return block == nil || !slices.ContainsFunc(block.Stmts, func(stmt Stmt) bool {
		if inner, ok := stmt.(*Block); ok {
			return !yieldStatements(inner, yield)
		}
		return !yield(stmt)
	})
}
