package vectorise

import (
	"github.com/ptxgo/ptxgo/compiler/analysis"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// lineariser emits the control flow that analysis.Flow describes. Each block of the source has a
// variable for the lanes that wait at it, and one for each phi. An edge assigns to those, and blends
// where other lanes may have come first. The group then goes to the earliest block that may have lanes.
type lineariser struct {
	*widener
	entry    *ssa.Value // the lanes that started
	fail     *ssa.Block // where the group goes if the source's guard fails
	stations []station  // by place
	phis     map[*ssa.Value][]*ssa.Variable
}

// station is what the group function has for one block of the source.
type station struct {
	waiting *ssa.Variable
	test    *ssa.Block // skips the body if no lane waits; nil until something needs it
	body    *ssa.Block
	mask    *ssa.Value // the lanes that run the body
	sameAs  *ssa.Block // a block that always runs the same lanes
}

// linearise emits the whole body, which leads to end.
func (w *widener) linearise(end, fail *ssa.Block) {
	l := lineariser{widener: w, entry: w.threadsInStep(), fail: fail, phis: map[*ssa.Value][]*ssa.Variable{}}
	for _, b := range w.Blocks {
		l.stations = append(l.stations, station{waiting: &ssa.Variable{Type: ssa.I32}, body: w.NewBlock(), sameAs: w.Reconverges(b)})
		for _, phi := range b.Phis() {
			l.phis[phi] = l.declare(phi)
		}
	}
	l.stations = append(l.stations, station{body: end})
	w.Jump(l.stations[0].body)
	for _, b := range w.Blocks {
		l.block(b)
	}
}

// declare returns the variables that hold a phi. A varying Pred is a set of lanes, which needs no vector register.
func (l *lineariser) declare(phi *ssa.Value) []*ssa.Variable {
	switch {
	case !l.Shape(phi).Varying:
		return []*ssa.Variable{{Type: phi.Type, Name: phi.Name}}
	case phi.Type == ssa.Pred:
		return []*ssa.Variable{{Type: ssa.I32, Name: phi.Name}}
	}
	variables := make([]*ssa.Variable, l.VectorCount(phi.Type))
	for i := range variables {
		variables[i] = &ssa.Variable{Type: l.VectorType(phi.Type), Name: phi.Name}
	}
	return variables
}

func (l *lineariser) station(b *ssa.Block) *station { return &l.stations[l.Place(b)] }

func (l *lineariser) block(b *ssa.Block) {
	at := l.station(b)
	if at.test != nil {
		l.Block = at.test
		skip := l.NewBlock()
		l.If(l.IsEmpty(l.Read(at.waiting)), skip, at.body)
		l.Block = skip
		l.travel(l.Waiting(b), false)
	}
	l.Block = at.body
	l.Block.Cold = l.Block.Cold || analysis.Traps(b)
	switch {
	case len(l.Waiting(b)) == 0:
		at.mask = l.entry
	case at.sameAs != nil:
		at.mask = l.station(at.sameAs).mask
	default:
		at.mask = l.Read(at.waiting)
	}
	l.mask, l.thread = at.mask, l.Index
	for _, v := range b.Values {
		if v.Op == ssa.OpPhi {
			l.wides[v.ID] = l.readPhi(v)
		} else {
			l.wides[v.ID] = l.widen(v)
		}
		if next := l.nextProducts[v]; next != nil {
			l.setOperands(next, func(arg *ssa.Value) bool { return arg == v })
		}
	}
	l.Pos = b.Pos
	l.branch(b)
}

func (l *lineariser) readPhi(phi *ssa.Value) wide {
	parts := l.ReadAll(l.phis[phi])
	switch {
	case !l.Shape(phi).Varying:
		return wide{scalar: parts[0]}
	case phi.Type == ssa.Pred:
		return wide{bits: parts[0]}
	}
	return wide{vectors: parts}
}

func (l *lineariser) branch(b *ssa.Block) {
	routes := l.Routes(b)
	switch {
	case len(routes) == 0: // its call out has faulted
		l.Return()
	case b.Kind == ssa.Return:
		l.Jump(l.fail)
	case len(b.Succs) == 0:
		l.travel(routes[0], false)
	case l.Diverges(b):
		l.diverge(b, routes[0])
	case b.Kind == ssa.Jump:
		l.follow(b, b.Succs[0], l.mask)
	default:
		arms := []*ssa.Block{l.NewBlock(), l.NewBlock()}
		l.If(l.scalar(b.Controls[0]), arms[0], arms[1])
		for i, succ := range b.Succs {
			l.Block = arms[i]
			l.follow(b, succ, l.mask)
		}
	}
}

// follow sends all the lanes at b to succ.
func (l *lineariser) follow(b, succ *ssa.Block, lanes *ssa.Value) {
	goesRound := l.Place(succ) <= l.Place(b)
	if l.IsHeader(succ) {
		l.payForLoop(l.Of(succ), goesRound)
	}
	if goesRound && l.rounds != nil && !succ.Cold && stridesGrid(l.Of(succ)) {
		l.breakOff()
	}
	l.edge(b, succ, lanes)
	route := l.Waiting(b).With(l.Place(succ))
	l.travel(route, route[0] == l.Place(succ))
}

func (l *lineariser) diverge(b *ssa.Block, route analysis.Places) {
	taken := l.bits(b.Controls[0])
	lanes := []*ssa.Value{l.Op(ssa.OpAnd, l.mask, taken), l.Without(l.mask, taken)}
	for i, succ := range b.Succs {
		// On most trips no lane leaves a loop, and then nothing needs blending.
		if stay := b.Succs[1-i]; !l.Contains(l.Of(b), succ) && l.Place(stay) == route[0] {
			leave := l.NewBlock()
			l.Unless(l.IsEmpty(lanes[i]), leave)
			l.follow(b, stay, l.mask)
			l.Block = leave
		}
	}
	for i, succ := range b.Succs {
		l.edge(b, succ, lanes[i])
	}
	l.travel(route, false)
}

// edge makes lanes, which may be none, wait at succ with their values for its phis.
func (l *lineariser) edge(b, succ *ssa.Block, lanes *ssa.Value) {
	joins, from := l.Joins(b, succ), succ.PredIndex(b)
	for _, phi := range succ.Phis() {
		arg, variables := phi.Args[from], l.phis[phi]
		var parts []*ssa.Value
		switch {
		case !l.Shape(phi).Varying:
			parts = []*ssa.Value{l.scalar(arg)}
		case phi.Type == ssa.Pred && joins:
			parts = []*ssa.Value{l.BlendBits(lanes, l.bits(arg), l.Read(variables[0]))}
		case phi.Type == ssa.Pred:
			parts = []*ssa.Value{l.bits(arg)}
		case joins:
			parts = l.Blend(lanes, l.vectors(arg), l.ReadAll(variables))
		default:
			parts = l.vectors(arg)
		}
		l.WriteAll(variables, parts)
	}
	waiting := l.station(succ).waiting
	if joins {
		lanes = l.Op(ssa.OpOr, l.Read(waiting), lanes)
	}
	l.Write(waiting, lanes)
}

// travel goes to the first place of route. If sure, lanes are known to wait there.
func (l *lineariser) travel(route analysis.Places, sure bool) {
	to := &l.stations[route[0]]
	if route[0] == l.End() {
		l.Jump(to.body)
		return
	}
	others := l.Waiting(l.Blocks[route[0]])
	for _, p := range others {
		if !route.Has(p) && p != l.End() {
			l.empty(l.Blocks[p])
		}
	}
	if sure || len(others) == 0 || to.sameAs != nil {
		l.Jump(to.body)
		return
	}
	if to.test == nil {
		to.test = l.Func.NewBlock()
	}
	l.Jump(to.test)
}

// empty says that no lane waits at b, where the code ahead allows that some might.
func (l *lineariser) empty(b *ssa.Block) {
	l.Write(l.station(b).waiting, l.NoLanes())
	for _, phi := range b.Phis() {
		for _, x := range l.phis[phi] {
			if x.Type.IsVector() {
				l.Write(x, l.Func.Floating(ssa.OpUndef, x.Type, 0, nil))
			} else {
				l.Write(x, l.Int(x.Type, 0))
			}
		}
	}
}
