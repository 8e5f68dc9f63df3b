package syntax

import (
	"strings"

	"github.com/ptxgo/ptxgo/compiler/diag"
)

// Parse parses a PTX module. The name is for messages.
// The error joins a [diag.Error] for each problem found.
func Parse(name string, src []byte) (*File, error) { return parse(name, src, false) }

func parse(name string, src []byte, sheds bool) (*File, error) {
	if len(src) > MaxSize {
		err := diag.Errorf(diag.Unsupported, diag.Pos{}, "a module of more than %d MiB", MaxSize>>20)
		err.Source = &diag.Source{Name: name}
		return nil, err
	}
	// Editors add a byte order mark, and PTX cut from a binary keeps its terminator and padding.
	text := strings.TrimRight(strings.TrimPrefix(string(src), "\uFEFF"), "\x00")
	log := &diag.Log{Source: &diag.Source{Name: name, Text: text}}
	p := &parser{log: log, scanner: scanner{log: log, text: text, line: 1}, sheds: sheds}
	p.next()
	file := p.file()
	if err := log.Err(); err != nil {
		return nil, err
	}
	return file, nil
}

// parser is a recursive-descent parser with one token of look-ahead.
// Its methods give up on a statement by panicking with a *diag.Error, which recovering catches.
type parser struct {
	log      *diag.Log
	scanner  scanner
	tok      token // the next token
	previous token
	depth    int
	loc      Loc
	used     usage
	sheds    bool   // it drops the statements of kernels
	inner    []Decl // functions that are declared in the bodies of others
}

// next consumes a token and returns it.
func (p *parser) next() token {
	p.previous, p.tok = p.tok, p.scanner.scan()
	return p.previous
}

func (p *parser) at(text string) bool { return p.tok.text == text }

// accept consumes the next token if it is text.
func (p *parser) accept(text string) bool {
	if !p.at(text) {
		return false
	}
	p.next()
	return true
}

func (p *parser) expect(text string) token {
	if !p.at(text) {
		panic(p.expected(`"` + text + `"`))
	}
	return p.next()
}

func (p *parser) expectKind(kind tokenKind, what string) token {
	if p.tok.kind != kind {
		panic(p.expected(what))
	}
	return p.next()
}

func (p *parser) expected(what string) *diag.Error {
	return diag.Errorf(diag.Invalid, p.tok.pos, "expected %s, found %v", what, p.tok)
}

// semicolon ends a statement. If only the semicolon is missing, the next line is still parsed.
func (p *parser) semicolon() {
	if p.accept(";") {
		return
	}
	err := p.expected(`";"`)
	if p.tok.pos.Line == p.previous.pos.Line {
		panic(err)
	}
	err.Pos = p.previous.end()
	p.log.Add(err.WithHint("end the statement with a semicolon"))
}

// name parses a name; what says what it should be the name of.
func (p *parser) name(what string) Word {
	t := p.expectKind(name, what)
	return Word{Node{t.pos}, t.text}
}

// dotted parses a word that starts with a dot, and drops the dot.
func (p *parser) dotted(what string) Word {
	t := p.expectKind(dotted, what)
	return Word{Node{t.pos}, t.text[1:]}
}

// commaList parses one or more items with commas between them.
func commaList[T any](p *parser, item func() T) []T {
	items := append(make([]T, 0, 4), item())
	for p.accept(",") {
		items = append(items, item())
	}
	return items
}

// enclosedList parses a list, which may be empty, between brackets.
func enclosedList[T any](p *parser, opening, closing string, item func() T) (items []T) {
	p.expect(opening)
	if !p.at(closing) {
		items = commaList(p, item)
	}
	p.expect(closing)
	return items
}

// recovering runs a rule for one statement. If that fails, it skips the rest of the statement.
func (p *parser) recovering(rule func()) {
	depth, start := p.depth, p.tok
	if p.log.Try(rule) {
		return
	}
	p.depth = depth
	if p.tok == start && p.next().text == ";" {
		return
	}
	p.skipStatement(start.pos.Line)
}

// skipStatement moves past the next semicolon or balanced body, or up to the brace that ends the scope.
func (p *parser) skipStatement(firstLine int32) {
	for open := 0; p.tok.kind != endOfFile; {
		if p.at("}") && open == 0 && p.depth > 0 && p.tok.pos.Line > firstLine {
			return
		}
		switch p.next().text {
		case "{":
			open++
		case "}":
			if open == 1 && !p.at(",") && !p.at(";") && !p.at("]") {
				return
			}
			open = max(open-1, 0)
		case ";":
			if open == 0 {
				return
			}
		}
	}
}
