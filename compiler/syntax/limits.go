package syntax

import "github.com/ptxgo/ptxgo/compiler/diag"

// The limits on a source.
const (
	MaxSize       = 256 << 20 // bytes in a module
	MaxNesting    = 200       // depth of scopes, initialisers and expressions
	MaxNameLength = 64 << 10  // characters in a name or a number

	// Later stages recurse along chains of calls, blocks and operands, and overflowing Go's stack ends the process.
	maxFunctions  = 1 << 18 // declarations of kernels and functions in a module
	maxStatements = 1 << 18 // in a function

	// A range such as L<8> stands for many names. Those of registers are never spelled out, and do not count.
	maxRangeNames = 1 << 16  // names that the ranges of a module stand for
	maxRangeText  = 16 << 20 // characters in those names
)

// usage is what has been counted against the limits.
type usage struct {
	functions, statements int
	rangeNames, rangeText int64
}

// descend guards a recursive rule against input that would exhaust the stack. The rule ends with p.depth--.
func (p *parser) descend() {
	if p.depth++; p.depth > MaxNesting {
		panic(diag.Errorf(diag.Unsupported, p.tok.pos, "nesting more than %d deep", MaxNesting))
	}
}

func (p *parser) countFunction() {
	if p.used.functions++; p.used.functions > maxFunctions {
		p.giveUp(p.tok.pos, "a module of more than %d kernels and functions", maxFunctions)
	}
}

func (p *parser) countStatement() {
	if p.used.statements++; p.used.statements > maxStatements {
		p.giveUp(p.tok.pos, "a function of more than %d statements", maxStatements)
	}
}

func (p *parser) countRange(prefix Word, n int64) {
	text := n * int64(len(prefix.Text))
	if n > maxRangeNames-p.used.rangeNames || text > maxRangeText-p.used.rangeText {
		p.giveUp(prefix.Pos, "ranges that stand for more than %d names, or %d MiB of them, in one module", maxRangeNames, maxRangeText>>20)
	}
	p.used.rangeNames += n
	p.used.rangeText += text
}

// giveUp fails, and skips the rest of the source, all of which would be past the limit too.
func (p *parser) giveUp(pos diag.Pos, format string, args ...any) {
	p.scanner.skipTo(len(p.scanner.text))
	panic(diag.Errorf(diag.Unsupported, pos, format, args...))
}
