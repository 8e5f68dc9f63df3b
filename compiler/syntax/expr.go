package syntax

import (
	"math/bits"

	"github.com/ptxgo/ptxgo/compiler/diag"
)

// warpSize is the value of the predefined constant WARP_SZ.
const warpSize = 32

// precedence returns how tightly a binary operator binds, as in C, or 0 for any other token.
func precedence(t token) int {
	switch t.text {
	case "*", "/", "%":
		return 10
	case "+", "-":
		return 9
	case "<<", ">>":
		return 8
	case "<", ">", "<=", ">=":
		return 7
	case "==", "!=":
		return 6
	case "&":
		return 5
	case "^":
		return 4
	case "|":
		return 3
	case "&&":
		return 2
	case "||":
		return 1
	}
	return 0
}

// expr = binary [ "?" expr ":" expr ]
func (p *parser) expr() Expr {
	p.descend()
	x := p.binary(1)
	if p.accept("?") {
		yes := constant(p.expr())
		p.expect(":")
		x = foldConditional(constant(x), yes, constant(p.expr()))
	}
	p.depth--
	return x
}

// binary = unary { operator unary }, for the operators that bind at least as tightly as weakest.
func (p *parser) binary(weakest int) Expr {
	x := p.unary()
	for precedence(p.tok) >= weakest {
		if _, isRef := x.(*Ref); isRef && p.at("|") {
			break // a pair of destinations
		}
		op := p.next()
		x = combine(op, x, p.binary(precedence(op)+1))
	}
	return x
}

// combine applies a binary operator. All that can be done to a name is to add an offset to it.
func combine(op token, x, y Expr) Expr {
	if _, isRef := y.(*Ref); isRef && op.text == "+" {
		x, y = y, x
	}
	ref, isRef := x.(*Ref)
	switch {
	case isRef && op.text == "+":
		ref.Offset += int64(integer(constant(y)))
	case isRef && op.text == "-":
		ref.Offset -= int64(integer(constant(y)))
	default:
		return foldBinary(op, constant(x), constant(y))
	}
	return ref
}

func constant(x Expr) *Const {
	c, ok := x.(*Const)
	if !ok {
		panic(diag.Errorf(diag.Invalid, x.Start(), "expected a constant").
			WithHint("an operand can add a constant to a name; other arithmetic needs an instruction"))
	}
	return c
}

// unary = ( "+" | "-" | "!" | "~" ) unary | primary
func (p *parser) unary() Expr {
	if !p.at("-") && !p.at("!") && !p.at("+") && !p.at("~") {
		return p.primary()
	}
	op := p.next()
	x := p.nestedUnary()
	ref, isRef := x.(*Ref)
	switch {
	case isRef && op.text == "!":
		ref.Not = !ref.Not
	case isRef && op.text == "-":
		ref.Negated = !ref.Negated
	default:
		return foldUnary(op, constant(x))
	}
	return ref
}

func (p *parser) nestedUnary() Expr {
	p.descend()
	x := p.unary()
	p.depth--
	return x
}

// primary = reference | number [ "(" expr ")" ] | "(" expr ")" | "(" type ")" unary
func (p *parser) primary() Expr {
	switch {
	case p.tok.kind == name:
		return p.reference()
	case p.tok.kind == number:
		c := parseNumber(p.next())
		if p.at("(") {
			return mask(c, p.parenthesised())
		}
		return c
	case p.at("("):
		return p.parenthesised()
	}
	panic(p.expected("an operand"))
}

func (p *parser) parenthesised() Expr {
	node := Node{p.expect("(").pos}
	if p.at(".s64") || p.at(".u64") {
		kind := Signed
		if p.next().text == ".u64" {
			kind = Unsigned
		}
		p.expect(")")
		return &Const{node, kind, integer(constant(p.nestedUnary()))}
	}
	x := p.expr()
	p.expect(")")
	return x
}

// reference = "WARP_SZ" | "generic" "(" name ")" | name [ selector | "[" expr "]" ]
func (p *parser) reference() Expr {
	word := p.name("")
	ref := &Ref{Node: word.Node, Name: word.Text}
	switch {
	case word.Text == "WARP_SZ":
		return &Const{word.Node, Signed, warpSize}
	case word.Text == "generic" && p.accept("("):
		ref.Name, ref.Generic = p.name("the name of a variable").Text, true
		p.expect(")")
	case p.tok.kind == dotted && (p.tok.pos.Line == word.Pos.Line || len(p.tok.text) == len(".x")): // not the next line's directive
		ref.Selector = p.dotted("").Text
	case p.accept("["):
		element := &Element{word.Node, ref, p.expr()}
		p.expect("]")
		return element
	}
	return ref
}

// mask picks one byte of a constant or an address.
func mask(m *Const, x Expr) Expr {
	index := bits.TrailingZeros64(integer(m)) / 8
	if m.Bits == 0 || m.Bits != 0xFF<<(8*index) {
		panic(diag.Errorf(diag.Invalid, m.Pos, "the mask %#x does not select one byte", m.Bits))
	}
	if ref, ok := x.(*Ref); ok {
		return &Masked{m.Node, index, ref}
	}
	return &Const{m.Node, Unsigned, integer(constant(x)) & m.Bits >> (8 * index)}
}
