package golang

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/analysis"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// flow prints a graph as loops and ifs by walking its dominator tree, after Ramsey, "Beyond Relooper"
// (ICFP 2022). A block with one way in is printed where that edge is. Any other follows its
// dominator, or the loop that it leaves, and is reached by falling through, by break or by goto.
// Since goto may also go backward, this serves irreducible graphs too.
type flow struct {
	*function
	nodes []flowNode  // by block ID
	loops []*openLoop // round the statement being printed, outermost first
	depth int         // of ifs round it
}

type flowNode struct {
	follows   []*ssa.Block // printed after this block and its arms
	afterLoop []*ssa.Block // printed after the loop that it heads
	apart     bool         // it is in one of those lists
	weight    int          // the size of what it dominates
	label     label
}

type openLoop struct {
	header, exit *ssa.Block // where continue and break go
	broken       bool       // a break leaves it
	label        label
}

const (
	maxLoopDepth = 32 // deeper loops are made with goto, or indentation would grow with the square of a nest
	maxDepth     = 8  // of ifs; past it, a chain of tests is flattened with goto
	shortArm     = 8  // the weight of an arm that reads better inside an if than after an early exit
)

func (f *function) structure() *scope {
	w := flow{function: f, nodes: make([]flowNode, f.fn.BlockCount())}
	for _, b := range slices.Backward(f.nest.Order) {
		w.nodes[b.ID].weight += 1 + len(b.Values)
		if parent := f.nest.Parent(b); parent != nil {
			w.nodes[parent.ID].weight += w.nodes[b.ID].weight
		}
	}
	for _, b := range f.nest.Order[1:] {
		w.place(b)
	}
	body := &scope{}
	w.tree(body, task{block: f.fn.Entry()})
	return body
}

func (w *flow) place(b *ssa.Block) {
	parent := w.nest.Parent(b)
	var left *analysis.Loop
	for loop := w.nest.Of(parent); !w.nest.Contains(loop, b); loop = loop.Parent {
		left = loop
	}
	switch {
	case left != nil && w.isFor(left.Header):
		w.nodes[left.Header.ID].afterLoop = append(w.nodes[left.Header.ID].afterLoop, b)
	case w.isMerge(b):
		w.nodes[parent.ID].follows = append(w.nodes[parent.ID].follows, b)
	}
	w.nodes[b.ID].apart = w.isMerge(b)
}

// isFor reports whether b starts a loop that is printed as one.
func (w *flow) isFor(b *ssa.Block) bool { return w.nest.IsHeader(b) && w.nest.Depth(b) <= maxLoopDepth }

// isMerge reports whether b has several ways in, apart from back edges, and is too long to repeat.
func (w *flow) isMerge(b *ssa.Block) bool {
	entries := 0
	for _, pred := range b.Preds {
		if !w.nest.Dominates(b, pred) {
			entries++
		}
	}
	return entries > 1 && (len(b.Values) > 0 || len(b.Succs) > 0)
}

// exits returns the blocks to print after the loop of header: the merges, behind the main way out.
// Lesser ways out are printed inside the loop.
func (w *flow) exits(header *ssa.Block) []*ssa.Block {
	all := w.nodes[header.ID].afterLoop
	if len(all) == 0 {
		return nil
	}
	main := slices.MaxFunc(all, func(a, b *ssa.Block) int { return w.nodes[a.ID].weight - w.nodes[b.ID].weight })
	merges := slices.DeleteFunc(all, func(b *ssa.Block) bool { return !w.nodes[b.ID].apart })
	if w.nodes[main.ID].apart || len(main.Preds) > 1 && !w.nest.IsHeader(main) {
		return merges
	}
	w.nodes[main.ID].apart = true
	return slices.Insert(merges, 0, main)
}

// A task is a block that is yet to be printed in some scope. A scope keeps a stack of them,
// so that the printer recurses only as deeply as the Go code nests.
type task struct {
	block, next *ssa.Block
	marked      bool // branches may lead to it
	entered     bool // the loop that it heads has been opened
}

// tree prints a block and what it dominates. Here and below, next is the block that is reached by
// running off the end of what is printed, if any, and the result says whether that can happen.
func (w *flow) tree(s *scope, first task) (fallsThrough bool) {
	for stack := []task{first}; len(stack) > 0; {
		t := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		if t.marked || w.nest.IsHeader(t.block) && !w.isFor(t.block) {
			s.add(&statement{kind: mark, label: &w.nodes[t.block.ID].label})
		}
		if w.isFor(t.block) && !t.entered {
			exits := w.exits(t.block)
			stack, fallsThrough = push(stack, exits, t.next), w.loop(s, t.block, firstOr(exits, t.next))
			continue
		}
		follows := w.nodes[t.block.ID].follows
		stack, t.next = push(stack, follows, t.next), firstOr(follows, t.next)
		w.values(s, t.block)
		var to *ssa.Block
		switch to, fallsThrough = w.ending(s, t.block, t.next); {
		case to == nil:
		case w.isBranch(t.block, to):
			fallsThrough = w.edge(s, t.block, to, t.next)
		default:
			w.copies(s, t.block, to)
			stack = append(stack, task{block: to, next: t.next})
		}
	}
	return fallsThrough
}

// push adds a task for each block of a sequence, with the first on top.
func push(stack []task, blocks []*ssa.Block, next *ssa.Block) []task {
	for _, b := range slices.Backward(blocks) {
		stack, next = append(stack, task{block: b, next: next, marked: true}), b
	}
	return stack
}

func firstOr(blocks []*ssa.Block, otherwise *ssa.Block) *ssa.Block {
	if len(blocks) > 0 {
		return blocks[0]
	}
	return otherwise
}

// loop prints the loop of header, and reports whether a break leaves it.
func (w *flow) loop(s *scope, header, exit *ssa.Block) bool {
	open := &openLoop{header: header, exit: exit}
	inside := &statement{kind: loop, body: &scope{}, label: &open.label, comment: w.loopComment(header)}
	s.add(inside)
	if _, inside.isPhase = w.phases[header]; inside.isPhase {
		defer func(outer *variable) { w.at = outer }(w.at)
		w.at = newHostVariable() // which would be slow if it were captured
	}
	w.loops = append(w.loops, open)
	w.tree(inside.body, task{block: header, next: header, entered: true})
	w.loops = w.loops[:len(w.loops)-1]
	return open.broken
}

// ending prints how b ends, except for an edge that is to follow in the same scope. It returns where that edge leads, if there is one.
func (w *flow) ending(s *scope, b, next *ssa.Block) (to *ssa.Block, fallsThrough bool) {
	switch b.Kind {
	case ssa.Jump:
		return b.Succs[0], false
	case ssa.If:
		return w.conditional(s, b, next), true
	case ssa.Return:
		w.leave(s, w.operands(b.Controls))
	case ssa.Exit:
		w.exit(s, b)
		s.statements[len(s.statements)-1].followsFault = analysis.Traps(b)
	}
	return nil, false
}

// isBranch reports whether the edge leads to a block that is printed elsewhere.
func (w *flow) isBranch(from, to *ssa.Block) bool {
	return w.nodes[to.ID].apart || w.nest.Dominates(to, from)
}

// armWeight puts branches before any other arm, and among them last the one that needs no statement.
func (w *flow) armWeight(from, to, next *ssa.Block) int {
	switch {
	case !w.isBranch(from, to):
		return 1 + w.nodes[to.ID].weight
	case to == next:
		return 1
	}
	return 0
}

// conditional prints the lighter arm inside an if. It returns the heavier if that can follow, and else nests it too.
func (w *flow) conditional(s *scope, b, next *ssa.Block) *ssa.Block {
	light, heavy := b.Succs[0], b.Succs[1]
	toLight, toHeavy := w.operand(b.Controls[0]), w.negation(b.Controls[0])
	if w.armWeight(b, heavy, next) < w.armWeight(b, light, next) {
		light, heavy, toLight, toHeavy = heavy, light, toHeavy, toLight
	}
	lightNext := next
	if w.armWeight(b, heavy, next) > shortArm && (w.depth > maxDepth || w.continuesAt(next)) {
		lightNext = nil
	}
	then, otherwise := s.branch(toLight)
	if !w.arm(then, b, light, lightNext) {
		return heavy
	}
	test := s.statements[len(s.statements)-1]
	if w.arm(otherwise, b, heavy, next); then.isEmpty() || heavy == b.Succs[0] && !otherwise.isEmpty() {
		test.exprs[0], test.body, test.otherwise = toHeavy, otherwise, then
	}
	return nil
}

func (w *flow) continuesAt(b *ssa.Block) bool {
	return len(w.loops) > 0 && w.loops[len(w.loops)-1].header == b
}

func (w *flow) arm(s *scope, from, to, next *ssa.Block) bool {
	w.depth++
	defer func() { w.depth-- }()
	return w.edge(s, from, to, next)
}

func (w *flow) edge(s *scope, from, to, next *ssa.Block) bool {
	w.copies(s, from, to)
	switch {
	case !w.isBranch(from, to):
		return w.tree(s, task{block: to, next: next})
	case to == next:
		return true
	}
	s.add(w.branchTo(to))
	return false
}

// copies sets the phis of an edge's target, all at once.
func (w *flow) copies(s *scope, from, to *ssa.Block) {
	phis := to.Phis()
	if len(phis) == 0 {
		return
	}
	edge := to.PredIndex(from)
	var targets []*variable
	var values []expr
	for _, phi := range phis {
		if w.hasVariable(phi) {
			targets, values = append(targets, w.variable(phi)), append(values, w.operand(phi.Args[edge]))
		}
	}
	s.assignAll(targets, values)
}

func (w *flow) branchTo(to *ssa.Block) *statement {
	for i, open := range slices.Backward(w.loops) {
		if to != open.header && to != open.exit {
			continue
		}
		branch := &statement{kind: continueLoop}
		if to == open.exit {
			branch.kind, open.broken = breakLoop, true
		}
		if i < len(w.loops)-1 {
			branch.label = w.named(&open.label, open.header, "loop")
		}
		return branch
	}
	return &statement{kind: jump, label: w.named(&w.nodes[to.ID].label, to, "join")}
}

func (w *flow) named(l *label, b *ssa.Block, fallback string) *label {
	if l.name == "" {
		l.name = w.labels.fresh(b.Name, fallback)
	}
	return l
}
