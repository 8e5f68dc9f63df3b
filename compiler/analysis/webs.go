package analysis

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// Webs partitions values into webs by union-find, and keeps a T for each web. Each value starts in a web of its own.
type Webs[T any] struct {
	start   func(*ssa.Value) *T
	parents map[*ssa.Value]*ssa.Value // nil for a root
	data    map[*ssa.Value]*T         // by root
}

// NewWebs returns webs that get their first T from start, when a value is first asked about.
func NewWebs[T any](start func(*ssa.Value) *T) *Webs[T] {
	return &Webs[T]{start, map[*ssa.Value]*ssa.Value{}, map[*ssa.Value]*T{}}
}

func (ws *Webs[T]) root(v *ssa.Value) *ssa.Value {
	if ws.parents[v] == nil {
		return v
	}
	ws.parents[v] = ws.root(ws.parents[v])
	return ws.parents[v]
}

// Of returns the T of v's web.
func (ws *Webs[T]) Of(v *ssa.Value) *T {
	if v = ws.root(v); ws.data[v] == nil {
		ws.data[v] = ws.start(v)
	}
	return ws.data[v]
}

// Join makes one web of those of x and y, with the T that merge makes of theirs. If that is nil, they stay apart.
func (ws *Webs[T]) Join(x, y *ssa.Value, merge func(x, y *T) *T) {
	if x, y = ws.root(x), ws.root(y); x == y {
		return
	}
	if merged := merge(ws.Of(x), ws.Of(y)); merged != nil {
		ws.parents[y], ws.data[x] = x, merged
	}
}

// EachPhiOperand visits the pairs that coalescing should try to join. Later ones come first, so back edges get priority.
func EachPhiOperand(blocks []*ssa.Block, visit func(phi, arg *ssa.Value)) {
	for _, b := range slices.Backward(blocks) {
		for _, phi := range b.Phis() {
			for _, arg := range slices.Backward(phi.Args) {
				if arg.Block != nil {
					visit(phi, arg)
				}
			}
		}
	}
}
