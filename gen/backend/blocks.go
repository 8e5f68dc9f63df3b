package backend

import (
	"regexp"
	"slices"
	"strconv"

	"github.com/ptxgo/ptxgo/gen/regalloc"
)

func blockLabel(b *regalloc.Block) string { return "b" + strconv.Itoa(b.ID) }

// destination returns the first block with any code that control reaches from the start of b.
func destination(b *regalloc.Block) *regalloc.Block {
	for len(b.Instrs) == 0 && len(b.Succs) == 1 && len(b.Preds) > 0 && !b.IsHeader() {
		b = b.Succs[0]
	}
	return b
}

// blocks writes the blocks that have code, with only the jumps and labels that their order calls for.
func (w *Writer) blocks(all []*regalloc.Block) {
	blocks := slices.DeleteFunc(slices.Clone(all), func(b *regalloc.Block) bool { return destination(b) != b })
	outer, targets := map[*regalloc.Loop]bool{}, map[*regalloc.Block]bool{}
	endings := make([]ending, len(blocks))
	for i, b := range blocks {
		if b.IsHeader() && !b.Cold {
			outer[b.Loop.Parent] = true
		}
		var next *regalloc.Block
		if i+1 < len(blocks) {
			next = blocks[i+1]
		}
		endings[i] = endingOf(b, next)
		targets[endings[i].taken], targets[endings[i].otherwise] = true, true
	}
	for i, b := range blocks {
		if b.IsHeader() && !b.Cold && !outer[b.Loop] {
			w.target.AlignLoop()
		}
		if i > 0 && b.Cold && !blocks[i-1].Cold {
			w.Line("// The rest seldom runs.")
		}
		if b.IsHeader() {
			clear(w.named)
		}
		start := w.Position()
		if targets[b] {
			w.label(blockLabel(b))
		}
		if w.block(b, endings[i]); b.Cold {
			w.joinStub(start)
		}
	}
}

// stub matches a block that only calls out.
var stub = regexp.MustCompile(`^(\w+:)\n(\tCALLOUT\(\d+\))\n\t(JMP \w+\n)$`)

// joinStub makes one line of what has been written since start, if that is a stub, so that stubs read as a table.
func (w *Writer) joinStub(start int) {
	joined := stub.ReplaceAll(w.text.Bytes()[start:], []byte("$1$2; $3"))
	w.text.Truncate(start)
	w.text.Write(joined)
}

// ending is the jumps that a block ends with: a conditional one, and then a plain one. Either may be nil.
type ending struct {
	negated          bool
	taken, otherwise *regalloc.Block
}

// endingOf falls through to next if it can.
func endingOf(b, next *regalloc.Block) (e ending) {
	if len(b.Succs) > 0 {
		e.otherwise = destination(b.Succs[len(b.Succs)-1])
	}
	if len(b.Succs) == 2 {
		e.taken = destination(b.Succs[0])
		if e.taken == next || e.otherwise != next && e.taken.Cold && !e.otherwise.Cold {
			e = ending{true, e.otherwise, e.taken}
		}
	}
	if e.otherwise == next {
		e.otherwise = nil
	}
	return e
}

func (w *Writer) block(b *regalloc.Block, e ending) {
	for i, in := range b.Instrs {
		if v := w.graph.callOuts[in]; v != nil {
			w.callOut(v, in.Uses, b.Instrs[i+1:])
		} else if v := w.graph.calls[in]; v != nil {
			w.call(v)
		} else if offset, isResult := w.graph.results[in]; !isResult {
			w.target.Instr(in)
		} else if !w.delivered[in] {
			w.target.Load(in.Def, offset)
		}
	}
	if len(b.Succs) == 0 {
		w.target.Leave()
	}
	if e.taken != nil {
		w.target.Branch(b, e.negated, blockLabel(e.taken))
	}
	if e.otherwise != nil {
		w.Line("JMP", blockLabel(e.otherwise))
	}
}
