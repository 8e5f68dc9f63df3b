// Package syntax turns PTX text, of any version from 1.4 on, into a tree.
//
// It knows the grammar and nothing of what names, types or instructions mean: package lower checks those.
// Constant expressions are folded as they are parsed, so the tree holds no arithmetic.
//
// Words that start with a dot, such as types, state spaces and modifiers, are stored without it.
package syntax

import "github.com/ptxgo/ptxgo/compiler/diag"

// File is a PTX module.
type File struct {
	Source      *diag.Source
	Version     Version
	Target      []Word         // the architecture and its options
	AddressSize int            // 32 or 64; 0 if the module does not say
	SourceFiles map[int]string // the names that .file gives to the indices in a Loc
	Decls       []Decl

	// Units are the files that package link made this one from, or nil. Each position in Decls is in one of those.
	Units []*File
}

// Version is a version of the PTX language.
type Version struct {
	Major, Minor int
}

// Node is embedded in every part of the tree.
type Node struct {
	Pos diag.Pos
}

// Start returns where the node is in the source.
func (n Node) Start() diag.Pos { return n.Pos }

// Word is a name or a modifier.
type Word struct {
	Node
	Text string
}

// Decl is a *Var, *Func or *Alias at the top level of a module.
type Decl interface {
	Start() diag.Pos
	decl()
}

// Linkage says how far the name of a declaration reaches.
type Linkage uint8

// The linkages.
const (
	Internal Linkage = iota
	Visible
	Extern
	Weak
	Common
)

// Var declares a variable, a parameter, a register, or a range of registers.
type Var struct {
	Node
	Linkage Linkage
	Space   Word
	Align   int64 // 0 if not given
	Vector  int   // the N of .vN; 0 for a scalar
	Type    Word
	Pointer *Pointer // the .ptr attribute of a kernel parameter
	Name    string
	IsRange bool    // Name<Count> declares Name0 to Name(Count-1)
	Count   int64   // valid if IsRange
	Dims    []int64 // array dimensions, outermost first; 0 where the size is left open
	Init    Expr    // may be nil
}

// Pointer is what a kernel parameter promises about the memory it points to.
type Pointer struct {
	Space string // "" for generic
	Align int64  // 0 if not given
}

// Signature lists what a function takes and returns.
type Signature struct {
	Results, Params []*Var
	Attributes      []Attribute
}

// Attribute is a directive that follows a parameter list, such as .reqntid 16, 16.
type Attribute struct {
	Word
	Values []int64
}

// Func declares or defines a kernel or a device function.
type Func struct {
	Node
	Linkage Linkage
	Entry   bool // a kernel
	Name    string
	Signature
	Body *Block // nil in a declaration
}

// Alias gives a function a second name.
type Alias struct {
	Node
	Name, Target Word
}

// Stmt is a *Var, *Block, *Label, *Instr, *Prototype or *Targets in the body of a function.
type Stmt interface {
	Start() diag.Pos
	stmt()
}

// Block is a scope in braces.
type Block struct {
	Node
	Stmts []Stmt
	End   diag.Pos

	shed *shedBody // nil unless Stmts has been left out
}

// Label names the place of the next instruction.
type Label struct {
	Word
}

// Instr is an instruction.
type Instr struct {
	Node
	Guard     *Ref // may be nil
	Opcode    string
	Modifiers []Word
	Operands  []Expr
	Loc       Loc
}

// Loc is the place in the high-level source that the latest .loc directive gave. Line 0 means none.
type Loc struct {
	File, Line int
}

// Prototype is a .callprototype: the signature of the targets of an indirect call.
type Prototype struct {
	Word
	Signature
}

// Targets is a .branchtargets or .calltargets list.
type Targets struct {
	Word
	Calls bool
	Names []Word
}

// Expr is an operand or an initialiser: *Const, *Ref, *Element, *Address, *Vector, *List, *Pair, *Masked or *Field.
type Expr interface {
	Start() diag.Pos
	expr()
}

// Ref is a name, with what may be written round it: !%p, -%r1.b0, table+8, generic(table).
type Ref struct {
	Node
	Name     string
	Selector string // the x of %tid.x
	Offset   int64
	Not      bool
	Negated  bool
	Generic  bool
}

// Element is an element of an array, such as table[4].
type Element struct {
	Node
	Array *Ref
	Index Expr
}

// Address is an operand in square brackets. Only texture, surface and tensor operands have several parts.
type Address struct {
	Node
	Parts []Expr
}

// Vector is a list in braces.
type Vector struct {
	Node
	Elems []Expr
}

// List is the arguments or results of a call, in parentheses.
type List struct {
	Node
	Elems []Expr
}

// Pair is two destinations, such as %r1|%p1.
type Pair struct {
	Node
	First, Second Expr
}

// Masked is one byte of an address in an initialiser, such as 0xFF00(table).
type Masked struct {
	Node
	Byte    int // 0 is the least significant
	Address *Ref
}

// Field sets a property in the initialiser of a texture, sampler or surface.
type Field struct {
	Word
	Value Expr
}

func (*Var) decl()   {}
func (*Func) decl()  {}
func (*Alias) decl() {}

func (*Var) stmt()       {}
func (*Block) stmt()     {}
func (*Label) stmt()     {}
func (*Instr) stmt()     {}
func (*Prototype) stmt() {}
func (*Targets) stmt()   {}

func (*Const) expr()   {}
func (*Ref) expr()     {}
func (*Element) expr() {}
func (*Address) expr() {}
func (*Vector) expr()  {}
func (*List) expr()    {}
func (*Pair) expr()    {}
func (*Masked) expr()  {}
func (*Field) expr()   {}
