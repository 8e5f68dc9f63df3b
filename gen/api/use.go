package api

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/ssa"
	"github.com/ptxgo/ptxgo/compiler/syntax"
)

// This file infers the types of parameters from how a kernel uses them.
//
// It reads the syntax tree, in one pass in source order, and not SSA: signatures must not change when
// lowering or an optimisation does. Where the evidence is missing or conflicts the result is `any`,
// which accepts whatever the caller knows to be right.

// A use is what a kernel does with one parameter.
type use struct {
	read     bool
	address  bool // it is certainly a pointer
	handle   Type // of a texture or a surface, if it is one
	number   bool // it is an operand of arithmetic that pointers do not take
	integer  bool // it is an operand of any integer instruction
	float    bool
	signed   bool
	unsigned bool
	elem     string // the PTX type of the accesses through it, or "mixed"
}

// A root is a parameter that a register may derive from.
type root struct {
	*use
	exact bool // by copies and constant offsets alone
}

// maxRoots keeps the pass linear. An address derives from far fewer.
const maxRoots = 8

type register struct {
	roots []root
	block int // that last wrote it
}

type useFinder struct {
	params    map[string]*use
	registers map[string]register
	block     int // counts labels and branches
	accesses  []access
}

type access struct {
	roots []root
	elem  string
}

// findUses returns the use of each parameter of a kernel.
func findUses(kernel *syntax.Func) []use {
	uses := make([]use, len(kernel.Params))
	f := &useFinder{params: map[string]*use{}, registers: map[string]register{}}
	for i, p := range kernel.Params {
		f.params[p.Name] = &uses[i]
		uses[i].address = p.Pointer != nil
	}
	f.scope(kernel.Body.Whole())
	for _, a := range f.accesses {
		a.attribute()
	}
	return uses
}

func (f *useFinder) scope(b *syntax.Block) {
	for _, stmt := range b.Stmts {
		switch stmt := stmt.(type) {
		case *syntax.Block:
			f.scope(stmt)
		case *syntax.Label:
			f.block++
		case *syntax.Instr:
			f.instr(stmt)
		}
	}
}

func (f *useFinder) instr(in *syntax.Instr) {
	for _, operand := range in.Operands {
		if p := f.params[nameIn(operand)]; p != nil {
			p.read = true
		}
	}
	if len(in.Operands) < 2 {
		f.block++
		return
	}
	sources := in.Operands[1:]
	var derived []root
	switch typ := typeOf(in); in.Opcode {
	case "ld", "ldu", "atom":
		if p := f.params[nameIn(sources[0])]; p != nil {
			p.float = p.float || isFloat(typ)
			derived = []root{{p, true}}
		} else {
			f.access(sources[0], typ)
		}
	case "st", "red":
		f.access(in.Operands[0], typ)
		return
	case "cp":
		f.access(in.Operands[0], "")
		f.access(sources[0], "")
		return
	case "tex", "tld4", "txq":
		f.noteHandle(sources[0], textureType)
	case "suld", "suq":
		f.noteHandle(sources[0], surfaceType)
	case "sust", "sured":
		f.noteHandle(in.Operands[0], surfaceType)
		return
	case "cvta":
		f.access(sources[0], "")
		derived = f.roots(sources[0])
	default:
		derived = f.compute(in, typ, sources)
	}
	f.write(in, derived)
}

// compute notes the uses by an instruction that does not touch memory, and returns the roots of its result.
func (f *useFinder) compute(in *syntax.Instr, typ string, sources []syntax.Expr) []root {
	var carried []syntax.Expr // the operands that may be the address which the result derives from
	switch last := len(sources) - 1; {
	case isFloat(typ):
	case in.Opcode == "mov", in.Opcode == "add", in.Opcode == "selp":
		carried, sources = sources, nil
	case in.Opcode == "sub":
		carried, sources = sources[:1], nil
	case in.Opcode == "mad":
		carried, sources = sources[last:], sources[:last]
	}
	for _, source := range sources {
		for _, r := range f.roots(source) {
			if r.exact {
				r.noteOperand(in, typ)
			}
		}
	}
	var derived []root
	_, constantOffset := in.Operands[len(in.Operands)-1].(*syntax.Const)
	for _, source := range carried {
		for _, r := range f.roots(source) {
			r.integer = r.integer || r.exact && in.Opcode != "mov" && in.Opcode != "selp"
			r.exact = r.exact && (in.Opcode == "mov" || in.Opcode == "selp" || constantOffset)
			derived = merge(derived, r)
		}
	}
	return derived
}

func (u *use) noteOperand(in *syntax.Instr, typ string) {
	ordered := in.Opcode == "setp" && !hasModifier(in, "eq", "ne")
	u.float = u.float || isFloat(typ)
	u.integer = u.integer || typ[0] == 's' || typ[0] == 'u' || in.Opcode == "shl" || in.Opcode == "setp" && typ[0] == 'b'
	u.number = u.number || slices.Contains([]string{"mul", "mad", "div", "rem", "shl", "min", "max"}, in.Opcode) ||
		ordered && typ[0] == 's' || in.Opcode == "cvt" && isFloat(in.Modifiers[max(len(in.Modifiers)-2, 0)].Text)
	if ordered || hasModifier(in, "wide", "hi") || slices.Contains([]string{"cvt", "div", "rem", "shr", "min", "max"}, in.Opcode) {
		u.signed = u.signed || typ[0] == 's'
		u.unsigned = u.unsigned || typ[0] == 'u'
	}
}

// noteHandle notes an operand such as [%rd1, {%f1, %f2}].
func (f *useFinder) noteHandle(e syntax.Expr, t Type) {
	if address, ok := e.(*syntax.Address); ok {
		for _, r := range f.roots(address.Parts[0]) {
			if r.exact {
				r.handle = t
			}
		}
	}
}

func (f *useFinder) roots(e syntax.Expr) []root { return f.registers[nameIn(e)].roots }

// write records the roots of an instruction's result. An earlier value may survive a guard or a branch.
func (f *useFinder) write(in *syntax.Instr, roots []root) {
	name := nameIn(in.Operands[0])
	old := f.registers[name]
	if in.Guard != nil || old.block != f.block {
		for _, r := range old.roots {
			roots = merge(roots, r)
		}
	}
	if name != "" && len(roots)+len(old.roots) > 0 {
		f.registers[name] = register{roots, f.block}
	}
}

func merge(roots []root, r root) []root {
	if len(roots) == maxRoots || slices.Contains(roots, r) {
		return roots
	}
	return append(slices.Clip(roots), r)
}

// access notes an operand that is an address. The element type is empty if the instruction has none.
func (f *useFinder) access(e syntax.Expr, elem string) {
	roots := f.roots(e)
	if len(roots) == 1 && roots[0].exact {
		roots[0].address = true
	}
	f.accesses = append(f.accesses, access{roots, elem})
}

// attribute credits an access to the known pointers that its address derives from,
// or else to the only root that is not a number.
func (a access) attribute() {
	var pointers, candidates []*use
	for _, r := range a.roots {
		if r.address {
			pointers = append(pointers, r.use)
		} else if !r.number && !slices.Contains(candidates, r.use) {
			candidates = append(candidates, r.use)
		}
	}
	if len(pointers) == 0 && len(candidates) == 1 {
		pointers = candidates
	}
	for _, p := range pointers {
		switch {
		case p.elem == "":
			p.elem = a.elem
		case a.elem != "" && a.elem != p.elem:
			p.elem = "mixed"
		}
	}
}

// nameIn returns the name in an operand such as %rd1 or [%rd1+8], and "" if it has none.
func nameIn(e syntax.Expr) string {
	switch e := e.(type) {
	case *syntax.Ref:
		return e.Name
	case *syntax.Address:
		if len(e.Parts) == 1 {
			return nameIn(e.Parts[0])
		}
	}
	return ""
}

// typeOf returns the type of an instruction's sources, which is its last modifier. It is never empty.
func typeOf(in *syntax.Instr) string {
	if len(in.Modifiers) == 0 || in.Modifiers[len(in.Modifiers)-1].Text == "" {
		return "none"
	}
	return in.Modifiers[len(in.Modifiers)-1].Text
}

func hasModifier(in *syntax.Instr, words ...string) bool {
	return slices.ContainsFunc(in.Modifiers, func(m syntax.Word) bool { return slices.Contains(words, m.Text) })
}

func isFloat(typ string) bool { return typ == "f32" || typ == "f64" }

// settledTypes are the PTX types that say what the source language meant.
// Compilers use the unsigned and the untyped ones for any data of that size.
var settledTypes = map[string]Type{
	"s8": int8Type, "s16": int16Type, "s32": int32Type, "s64": int64Type,
	"f16": float16Type, "bf16": bfloat16Type, "f32": float32Type, "f64": float64Type,
}

// goType returns the Go type of a parameter with this use.
func (u use) goType(p ssa.Param, addressSize int) Type {
	switch {
	case p.Array:
		return untyped{}
	case u.handle != nil && p.Size == textureType.bytes:
		return u.handle
	case p.Size == addressSize && !isFloat(p.Type) && (u.address || u.elem != ""):
		return sliceOf(settledTypes[u.elem])
	case settledTypes[p.Type] != nil:
		return settledTypes[p.Type]
	case u.float && (p.Type == "b32" || p.Type == "b64"):
		return settledTypes["f"+p.Type[1:]]
	case p.Size == addressSize && !u.number:
		return untyped{} // It may be a pointer that is only passed on.
	case p.Type == "b32" && !u.integer:
		return untyped{} // It may be a float that is only stored.
	}
	return integerType(p.Size, u.unsigned && !u.signed)
}

func integerType(size int, unsigned bool) Type {
	types := map[int]Type{1: int8Type, 2: int16Type, 4: int32Type, 8: int64Type}
	if unsigned {
		types = map[int]Type{1: uint8Type, 2: uint16Type, 4: uint32Type, 8: uint64Type}
	}
	if t := types[size]; t != nil {
		return t
	}
	return untyped{}
}
