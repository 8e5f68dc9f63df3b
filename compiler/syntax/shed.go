package syntax

import (
	"strings"

	"github.com/ptxgo/ptxgo/compiler/diag"
)

// A tree takes ten times the room of its text, and nearly all of a library is the bodies of kernels.
// So those can be shed as soon as they have been checked, and parsed again by whoever needs one.

// ParseOutline is [Parse], except that the body of each kernel has no statements until [Block.Whole] is called.
func ParseOutline(name string, src []byte) (*File, error) { return parse(name, src, true) }

// shedBody is the state of the parser at the brace that opens a body.
type shedBody struct {
	source  *diag.Source
	scanner scanner
	brace   token
	end     int
}

// shedBlock parses a block, and keeps only its place.
func (p *parser) shedBlock() *Block {
	shed := &shedBody{source: p.log.Source, scanner: p.scanner, brace: p.tok}
	b := p.block()
	shed.end = p.scanner.offset
	b.Stmts, b.shed = nil, shed
	return b
}

// Whole returns b with its statements. It does not keep them, and several goroutines may call it at once.
func (b *Block) Whole() *Block {
	if b == nil || b.shed == nil {
		return b
	}
	p := &parser{log: &diag.Log{Source: b.shed.source}, scanner: b.shed.scanner, tok: b.shed.brace}
	p.scanner.log = p.log
	return p.block()
}

// MayHold reports whether a word may be in b, which may be nil. It is much quicker than to look through [Block.Whole].
func (b *Block) MayHold(word string) bool {
	return b != nil && (b.shed == nil || strings.Contains(b.shed.scanner.text[b.shed.scanner.offset:b.shed.end], word))
}
