package arm64

// Two loads or two stores of neighbouring places are one instruction. Spills and
// reloads pair as well as the program's accesses do, so pairs are found after allocation.

import (
	"slices"
	"strconv"

	"github.com/ptxgo/ptxgo/gen/regalloc"
)

// pairings holds, for each move that has a paired form, its size and the names of that form.
var pairings = map[string]struct {
	size        int64
	load, store string
}{
	"FMOVQ": {quad, "FLDPQ", "FSTPQ"}, "FMOVD": {word, "FLDPD", "FSTPD"}, "FMOVS": {4, "FLDPS", "FSTPS"},
	"MOVD": {word, "LDP", "STP"}, "MOVWU": {4, "LDPW", ""},
}

// transfer is a load or a store that might be half of a pair.
type transfer struct {
	name    string
	isLoad  bool
	data    regalloc.Reg
	base    placed
	offset  int64
	pairsAs string
}

func (p *printer) transferOf(in *regalloc.Instr) (t transfer, ok bool) {
	lines := p.linesOf(in)
	if len(lines) != 1 || len(lines[0].args) != 2 {
		return t, false
	}
	t.name, t.isLoad = lines[0].name, lines[0].args[1].kind == output
	data, place, operands := lines[0].args[0], lines[0].args[1], placer{p, in.Def.Reg, in.Uses}
	if t.pairsAs = pairings[t.name].store; t.isLoad {
		data, place, t.pairsAs = place, data, pairings[t.name].load
	}
	if t.pairsAs == "" || place.kind != memory || place.address.index.exists() || data.kind == literal {
		return t, false
	}
	t.data, t.base, t.offset = operands.place(data).reg, operands.place(place.address.base), place.address.offset
	return t, true
}

func (t transfer) adjoins(u transfer) bool {
	size := pairings[t.name].size
	return t.name == u.name && t.isLoad == u.isLoad && t.base == u.base && (!t.isLoad || t.data != u.data) &&
		max(t.offset-u.offset, u.offset-t.offset) == size
}

// reaches reports whether a pair that starts with t can be encoded relative to an offset from t's base.
func (t transfer) reaches(from int64) bool {
	const reach = 64 // elements either way
	size, offset := pairings[t.name].size, t.offset-from
	return offset%size == 0 && -reach*size <= offset && offset < reach*size
}

// pair is two transfers that are printed at one of them.
type pair struct {
	at, other *regalloc.Instr
	low, high transfer
	anchor    *anchor // nil if their own base is near enough
}

// anchor is an address in a scratch register, for a run of pairs that are far from their base.
type anchor struct {
	reg   string
	pairs []*pair // the first sets it to its own address
}

// findPairs maps both halves of each pair to it.
func (p *printer) findPairs() {
	p.pairs = map[*regalloc.Instr]*pair{}
	for _, b := range p.Blocks {
		for i, first := range b.Instrs {
			if p.pairs[first] == nil {
				p.pairWithLater(first, b.Instrs[i+1:])
			}
		}
		p.anchorFarPairs(b)
	}
}

func (p *printer) join(at, other *regalloc.Instr, t, u transfer) {
	if u.offset < t.offset {
		t, u = u, t
	}
	both := &pair{at: at, other: other, low: t, high: u}
	p.pairs[at], p.pairs[other] = both, both
}

// anchorFarPairs keeps one anchor for loads and one for stores. It parts the pairs that are too few to pay for theirs.
func (p *printer) anchorFarPairs(b *regalloc.Block) {
	const worthwhile = 3
	anchors := [...]*anchor{{reg: oldReg}, {reg: newReg}}
	drop := func(i int) {
		if pairs := anchors[i].pairs; len(pairs) < worthwhile {
			for _, both := range pairs {
				delete(p.pairs, both.at)
				delete(p.pairs, both.other)
			}
		}
		anchors[i] = &anchor{reg: anchors[i].reg}
	}
	for _, in := range b.Instrs {
		if both := p.pairs[in]; both != nil && both.at == in && !both.low.reaches(0) {
			i := 0
			if both.low.isLoad {
				i = 1
			}
			if run := anchors[i].pairs; run != nil && (run[0].low.base != both.low.base || !both.low.reaches(run[0].low.offset)) {
				drop(i)
			}
			both.anchor, anchors[i].pairs = anchors[i], append(anchors[i].pairs, both)
		}
		for i, a := range anchors {
			if a.pairs != nil && (p.usesScratch(in) || in.Def.Reg != regalloc.Memory && in.Def.Reg == a.pairs[0].low.base.reg) {
				drop(i)
			}
		}
	}
	drop(0)
	drop(1)
}

// usesScratch reports whether in may be an atomic or a call out.
func (p *printer) usesScratch(in *regalloc.Instr) bool {
	return in.SideEffect && len(p.linesOf(in)) != 1
}

// pairWithLater brings a later load up to the first, or takes the first store down to a later one.
func (p *printer) pairWithLater(first *regalloc.Instr, rest []*regalloc.Instr) {
	const window = 12
	t, ok := p.transferOf(first)
	if !ok || t.isLoad && t.data == t.base.reg {
		return
	}
	var touched []regalloc.Reg
	for _, in := range rest[:min(window, len(rest))] {
		if u, ok := p.transferOf(in); ok && p.pairs[in] == nil && t.adjoins(u) {
			if !t.isLoad {
				p.join(in, first, t, u)
			} else if !slices.Contains(touched, u.data) {
				p.join(first, in, t, u)
			}
			return
		}
		if in.SideEffect || in.Def.Reg == regalloc.Memory {
			return // it may write memory
		}
		if in.Def.Reg == t.base.reg || !t.isLoad && (in.Def.Reg == t.data || p.readsMemory(in)) {
			return
		}
		touched = append(touched, in.Def.Reg)
		for _, use := range in.Uses {
			touched = append(touched, use.Reg)
		}
	}
}

func (p *printer) readsMemory(in *regalloc.Instr) bool {
	return slices.ContainsFunc(p.linesOf(in), func(l line) bool { return len(l.args) > 0 && l.args[0].kind == memory })
}

func (p *printer) printPair(both *pair) {
	low, base, offset := both.low, both.low.base.text, both.low.offset
	if a := both.anchor; a != nil {
		if a.pairs[0] == both {
			p.Line("ADD", imm(offset).text, base, a.reg)
		}
		base, offset = a.reg, offset-a.pairs[0].low.offset
	}
	regs, place := "("+regName(low.data, false)+", "+regName(both.high.data, false)+")", strconv.FormatInt(offset, 10)+"("+base+")"
	if low.isLoad {
		p.Line(low.pairsAs, place, regs)
	} else {
		p.Line(low.pairsAs, regs, place)
	}
}
