package syntax

import (
	"strconv"

	"github.com/ptxgo/ptxgo/compiler/diag"
)

// block = "{" { statement } "}"
func (p *parser) block() *Block {
	p.descend()
	b := &Block{Node: Node{p.expect("{").pos}}
	statement := func() { p.statement(b) }
	for !p.at("}") && p.tok.kind != endOfFile {
		p.recovering(statement)
	}
	p.depth--
	b.End = p.tok.pos
	// After another error, a missing brace is more often its echo than a fault of its own.
	if !p.accept("}") && p.log.Len() == 0 {
		p.log.Add(diag.Errorf(diag.Invalid, b.Pos, "the file ends before this brace is closed").WithHint("is the file cut short?"))
	}
	return b
}

// statement = block | annotation | heading | variables | labelled | instruction
func (p *parser) statement(b *Block) {
	p.countStatement()
	switch {
	case p.tok.kind == name:
		if word := p.name(""); p.accept(":") {
			b.Stmts = append(b.Stmts, p.labelled(word))
		} else {
			b.Stmts = append(b.Stmts, p.instruction(nil, word))
		}
	case p.accept("@"):
		guard := p.guard()
		b.Stmts = append(b.Stmts, p.instruction(guard, p.name("an instruction")))
	case p.at("{"):
		b.Stmts = append(b.Stmts, p.block())
	case p.accept(";"), p.annotation():
	default:
		linkage := p.linkage()
		if p.at(".func") {
			p.inner = append(p.inner, p.heading(linkage))
			return
		}
		if !p.atVariables() {
			panic(p.expected("an instruction, a label or a declaration"))
		}
		for _, v := range p.variables(linkage) {
			b.Stmts = append(b.Stmts, v)
		}
	}
}

// labelled = label ":" [ prototype | targets ]
func (p *parser) labelled(label Word) Stmt {
	switch {
	case p.accept(".callprototype"):
		return p.prototype(label)
	case p.at(".branchtargets"), p.at(".calltargets"):
		return p.targets(label)
	}
	return &Label{label}
}

// prototype = ".callprototype" [ params ] "_" [ params ] attributes ";"
func (p *parser) prototype(label Word) *Prototype {
	proto := &Prototype{Word: label}
	proto.Results = p.params()
	p.expect("_")
	proto.Params, proto.Attributes = p.params(), p.attributes()
	p.semicolon()
	return proto
}

// targets = ( ".branchtargets" | ".calltargets" ) names { "," names } ";"
func (p *parser) targets(label Word) *Targets {
	t := &Targets{Word: label, Calls: p.next().text == ".calltargets"}
	for more := true; more; more = p.accept(",") {
		t.Names = p.appendNames(t.Names)
	}
	p.semicolon()
	return t
}

// names = name [ "<" count ">" ]
func (p *parser) appendNames(names []Word) []Word {
	word := p.name("a label")
	if !p.accept("<") {
		return append(names, word)
	}
	n := p.count()
	p.expect(">")
	p.countRange(word, n)
	for i := range int(n) {
		names = append(names, Word{word.Node, word.Text + strconv.Itoa(i)})
	}
	return names
}

// guard = "@" [ "!" ] name
func (p *parser) guard() *Ref {
	not := p.accept("!")
	word := p.name("a predicate register")
	return &Ref{Node: word.Node, Name: word.Text, Not: not}
}

// instruction = [ guard ] opcode { modifier } [ operand { "," operand } ] ";"
func (p *parser) instruction(guard *Ref, opcode Word) *Instr {
	in := &Instr{Node: opcode.Node, Guard: guard, Opcode: opcode.Text, Loc: p.loc, Modifiers: make([]Word, 0, 3)}
	for p.tok.kind == dotted {
		in.Modifiers = append(in.Modifiers, p.dotted(""))
	}
	switch {
	case p.at(";"), p.at("}"):
	case in.Opcode == "call":
		in.Operands = commaList(p, p.callOperand)
	default:
		in.Operands = commaList(p, p.operand)
	}
	p.semicolon()
	return in
}

// callOperand = "(" [ operand { "," operand } ] ")" | expr
func (p *parser) callOperand() Expr {
	if !p.at("(") {
		return p.expr()
	}
	list := &List{Node: Node{p.tok.pos}}
	list.Elems = enclosedList(p, "(", ")", p.operand)
	return list
}

// operand = "[" part { "," part } "]" [ ".unified" ] | part [ "|" expr ]
func (p *parser) operand() Expr {
	node := Node{p.tok.pos}
	if p.accept("[") {
		address := &Address{node, commaList(p, p.part)}
		p.expect("]")
		p.accept(".unified") // which means nothing where all memory is the host's
		return address
	}
	x := p.part()
	if p.accept("|") {
		return &Pair{node, x, p.expr()}
	}
	return x
}

// part = "{" expr { "," expr } "}" | expr
func (p *parser) part() Expr {
	node := Node{p.tok.pos}
	if !p.accept("{") {
		return p.expr()
	}
	vector := &Vector{node, commaList(p, p.expr)}
	p.expect("}")
	return vector
}
