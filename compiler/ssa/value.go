package ssa

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ptxgo/ptxgo/compiler/diag"
)

// Value is one operation and its result.
type Value struct {
	ID    int // unique in its function, and below Func.ValueCount
	Op    Op
	Type  Type
	Args  []*Value
	Int   int64  // the operation's immediate
	Aux   Aux    // the operation's other constant part, never changed once set
	Block *Block // nil for a floating value
	Name  string // the PTX register that held it, if any
	Pos   diag.Pos
}

// Aux is one of *Access, *Span, *Layout, Elem, AtomicOp, Ordering, *Func, *Intrinsic, *Pattern, Regrouping, Product and Distant.
type Aux interface {
	fmt.Stringer
	aux()
}

func (*Access) aux()    {}
func (*Span) aux()      {}
func (*Layout) aux()    {}
func (Elem) aux()       {}
func (AtomicOp) aux()   {}
func (Ordering) aux()   {}
func (*Func) aux()      {}
func (*Intrinsic) aux() {}
func (*Pattern) aux()   {}
func (Regrouping) aux() {}
func (Product) aux()    {}

// Pattern is a constant for each lane. A mask's lanes are 0 or 1.
type Pattern struct{ Lanes []uint64 }

func (p *Pattern) String() string { return fmt.Sprint(p.Lanes) }

// Intrinsic is an operation that the runtime provides as a method of abi.Thread.
// The method takes the PTX line and then the operands.
type Intrinsic struct {
	Method   string
	Results  []Type
	Observes bool // its result tells of other threads' progress, so a loop that tests it may spin
	Private  bool // it keeps state in the thread after it returns, as alloca does
	Solitary bool // it does the same whichever threads share a block

	InSanitizer bool // Method is a function of package sanitizer instead, which takes the thread in place of the line
}

func (i *Intrinsic) String() string { return i.Method }

// Has reports whether v has any of the traits. A call does not show those of its callee.
func (v *Value) Has(traits Trait) bool { return v.Op.Has(traits) }

// IsPure reports whether v depends on its operands alone, so that it may be shared, moved or deleted.
func (v *Value) IsPure() bool { return v.Op != OpPhi && v.Op != OpExtract && !v.Op.Has(effect) }

// Const returns v's bits if it is a constant that is the same in every lane.
func (v *Value) Const() (bits uint64, ok bool) {
	return uint64(v.Int), v.Op == OpConst && v.Aux == nil
}

// IsConst reports whether v is the given constant, truncated to v's type, in every lane.
func (v *Value) IsConst(want int64) bool {
	bits, ok := v.Const()
	return ok && bits == uint64(want)&v.Type.Ones()
}

// Rounding returns the direction in which v rounds.
func (v *Value) Rounding() Rounding {
	if !v.Op.Has(Rounds) {
		return Nearest
	}
	return Rounding(v.Int &^ Indifferent)
}

// IsSpecial reports whether v reads s.
func (v *Value) IsSpecial(s Special) bool { return v.Op == OpSpecial && Special(v.Int) == s }

// Access returns what a load, store or atomic does, or nil for any other value.
func (v *Value) Access() *Access {
	access, _ := v.Aux.(*Access)
	return access
}

// OwnAccess gives a load, store or atomic a copy of its Access to change, since values may share one.
func (v *Value) OwnAccess() *Access {
	own := *v.Access()
	v.Aux = &own
	return &own
}

// Address returns the device address to which a load, store or atomic adds its Int.
func (v *Value) Address() *Value {
	if v.Args[0].Op == OpLocate {
		return v.Args[0].Args[0]
	}
	return v.Args[0]
}

// Condition returns the Pred that a located load for one lane may have as its second operand, or nil.
// Where that is false, the load never faults, and may give any value.
func (v *Value) Condition() *Value {
	if v.Op == OpLoad && len(v.Args) == 2 {
		return v.Args[1]
	}
	return nil
}

// Results returns the types of the parts of a tuple.
func (v *Value) Results() []Type {
	switch aux := v.Aux.(type) {
	case *Func:
		return aux.Results
	case *Intrinsic:
		return aux.Results
	case *Access:
		return slices.Repeat([]Type{aux.Elem.Type()}, aux.Count)
	case Regrouping:
		t := v.Args[0].Type
		return slices.Repeat([]Type{t}, aux.Words*WarpSize/cmp.Or(t.Lanes(), WarpSize))
	case *Layout:
		return aux.Parts
	case Product:
		return slices.Repeat([]Type{aux.Factors.Sum()}, aux.Sums())
	}
	return nil
}

// ReplaceWith turns v into a copy of w. Func.Tidy then makes v's users use w.
func (v *Value) ReplaceWith(w *Value) {
	if w.Name == "" && w.Block != nil {
		w.Name = v.Name
	}
	v.Op, v.Args, v.Int, v.Aux = OpCopy, []*Value{w}, 0, nil
}

// Source follows copies from v to the value that they stand for.
func (v *Value) Source() *Value {
	source := v
	for source.Op == OpCopy {
		source = source.Args[0]
	}
	for v.Op == OpCopy {
		next := v.Args[0]
		v.Args[0], v = source, next
	}
	return source
}
