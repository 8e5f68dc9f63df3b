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
	const reach = 64 // elements either way
	size, low := pairings[t.name].size, min(t.offset, u.offset)
	return t.name == u.name && t.isLoad == u.isLoad && t.base == u.base && (!t.isLoad || t.data != u.data) &&
		max(t.offset, u.offset) == low+size && low%size == 0 && -reach*size <= low && low < reach*size
}

// findPairs maps each instruction at which a pair is printed to its other half, and that one to nil.
func (p *printer) findPairs() {
	p.pairs = map[*regalloc.Instr]*regalloc.Instr{}
	for _, b := range p.Blocks {
		for i, first := range b.Instrs {
			if _, taken := p.pairs[first]; !taken {
				p.pairWithLater(first, b.Instrs[i+1:])
			}
		}
	}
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
		_, taken := p.pairs[in]
		if u, ok := p.transferOf(in); ok && !taken && t.adjoins(u) {
			if !t.isLoad {
				p.pairs[first], p.pairs[in] = nil, first
			} else if !slices.Contains(touched, u.data) {
				p.pairs[first], p.pairs[in] = in, nil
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

func (p *printer) pair(a, b *regalloc.Instr) {
	low, _ := p.transferOf(a)
	high, _ := p.transferOf(b)
	if high.offset < low.offset {
		low, high = high, low
	}
	regs, place := "("+regName(low.data, false)+", "+regName(high.data, false)+")", strconv.FormatInt(low.offset, 10)+"("+low.base.text+")"
	if low.isLoad {
		p.Line(low.pairsAs, place, regs)
	} else {
		p.Line(low.pairsAs, regs, place)
	}
}
