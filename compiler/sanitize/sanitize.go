// Package sanitize is the pass that makes thread functions tell package runtime/sanitizer what they do.
//
// It takes functions that lower.WithNotes has made, after inlining and before any pass that moves or removes an access.
// It leaves ordinary SSA, which every later pass and both Go plans take as it is:
//
//	x = load [shared] p          origin, mask = Shared(site, p, provenance of p)
//	                       =>    x = load [shared] p
//	if x < 0                     Use(site, origin); if x < 0
//
// It adds no branch, so threads agree on control flow wherever they did before.
package sanitize

import (
	"maps"
	"slices"

	"github.com/ianlancetaylor/demangle"

	"github.com/ptxgo/ptxgo/compiler/diag"
	"github.com/ptxgo/ptxgo/compiler/ssa"
	"github.com/ptxgo/ptxgo/runtime/sanitizer/site"
)

// Module instruments m's kernels, and all the functions that they call.
func Module(m *ssa.Module, callees []*ssa.Func) error {
	all := slices.Clone(callees)
	for _, k := range m.Kernels {
		all = append(all, k.Func)
	}
	s := &module{Notes: m.Notes, variables: map[site.Variable]int{}, summaries: map[*ssa.Func]*summary{}}
	s.Table.Sites, s.Kernels = []site.Site{{}}, map[*ssa.Kernel]site.Kernel{}
	for _, f := range all {
		s.hasHeap = s.hasHeap || f.Holds(func(v *ssa.Value) bool { return methodOf(v) == "Malloc" })
		s.waits = s.waits || f.Holds(waits)
		s.summaries[f] = &summary{variables: map[int]bool{}, params: len(f.Params), results: len(f.Results)}
		widenSignature(f)
	}
	for _, f := range all {
		if s.instrument(f); len(s.Table.Sites) > 1<<site.Bits {
			return diag.Errorf(diag.Unsupported, f.Pos, "the sanitizer can check %d instructions in a module", 1<<site.Bits-1).
				WithHint("choose fewer kernels with -kernel")
		}
	}
	for _, k := range m.Kernels {
		s.Kernels[k] = s.describe(k.Func)
	}
	return nil
}

type module struct {
	*ssa.Notes
	hasHeap, waits bool                  // anywhere in the module
	variables      map[site.Variable]int // their indexes in the table
	summaries      map[*ssa.Func]*summary
}

// summary is what one function does itself.
type summary struct {
	params, results int // how many it had
	variables       map[int]bool
	irregular       site.Scope
	callees         []*ssa.Func
}

func (m *module) describe(kernel *ssa.Func) (k site.Kernel) {
	variables, seen := map[int]bool{}, map[*ssa.Func]bool{}
	for work := []*ssa.Func{kernel}; len(work) > 0; work = work[1:] {
		if s := m.summaries[work[0]]; !seen[work[0]] {
			seen[work[0]], k.Irregular, work = true, max(k.Irregular, s.irregular), append(work, s.callees...)
			maps.Copy(variables, s.variables)
		}
	}
	k.Variables = slices.Sorted(maps.Keys(variables))
	return k
}

// function is the state of instrumenting one.
type function struct {
	*module
	*summary
	*ssa.Builder

	uses       []int  // by value ID
	mayBeUnset []bool // likewise
	mayPoint   []bool // likewise: it may be derived from the address of a variable
	seeds      map[*ssa.Value]bool

	followsMatrix bool // the last thing that the thread did was a matrix operation

	shadows map[*ssa.Value]shadow
	parts   map[*ssa.Value][]shadow      // of tuples
	sums    map[*ssa.Value][3]*ssa.Value // the origins of the left factors, the right ones and the start
}

// shadow is the values that go along with one of the program's.
type shadow struct {
	unset
	provenance *ssa.Value // nil for none
}

func (m *module) instrument(f *ssa.Func) {
	f.Tidy()
	s := &function{
		module: m, summary: m.summaries[f], Builder: ssa.NewBuilder(f), uses: f.UseCounts(), seeds: findSeeds(f),
		mayBeUnset: spread(f, m.bringsUnset), mayPoint: spread(f, bringsAddress),
		shadows: map[*ssa.Value]shadow{}, parts: map[*ssa.Value][]shadow{}, sums: map[*ssa.Value][3]*ssa.Value{},
	}
	s.receive(f.Params[:s.params], f.Params[s.params:], func(param *ssa.Value, its shadow) { s.shadows[param] = its })
	var phis []*ssa.Value
	for _, s.Block = range f.Blocks {
		phis = append(phis, s.Block.Phis()...)
		s.block()
	}
	for _, phi := range phis {
		s.completePhi(phi)
	}
	f.Tidy()
}

func (f *function) block() {
	b := f.Block
	values := b.Values
	b.Values, f.followsMatrix = nil, false
	if f.Pos = f.Func.Pos; b == f.Func.Entry() && f.Func.LocalSize > 0 {
		f.Check("NewLocals", nil, f.Emit(ssa.OpLocals, ssa.I32, 0, nil), f.word(f.Func.LocalSize))
	}
	for _, v := range values {
		f.Pos = v.Pos
		f.value(v)
	}
	switch f.Pos = b.Pos; b.Kind {
	case ssa.If:
		f.use(site.Branch, b.Controls[0])
	case ssa.Return:
		b.Controls = f.withShadows(b.Controls)
	}
}

// value puts v back, with whatever must come before and after it.
func (f *function) value(v *ssa.Value) {
	f.followsMatrix = f.followsMatrix && (v.Has(ssa.SyncsWarp) || !v.Has(ssa.SideEffect))
	switch {
	case v.Op == ssa.OpPhi:
		f.startPhi(v)
	case v.Op == ssa.OpExtract && v.Args[0].Aux == ssa.VariableMark:
		f.variable(v)
	case v.Op == ssa.OpExtract:
		if parts := f.parts[f.Block.Append(v).Args[0]]; parts != nil {
			f.shadows[v] = parts[v.Int]
		}
	case v.Has(ssa.Arithmetic):
		f.Block.Append(v)
		f.shadows[v] = shadow{f.propagate(v), f.derive(v)}
	case v.Access() != nil:
		f.access(v)
	case v.Op == ssa.OpCall:
		f.call(v)
	case v.Op == ssa.OpIntrinsic:
		f.intrinsic(v)
	case v.Has(ssa.SyncsWarp):
		f.collective(v)
	default:
		f.synchronisation(v)
	}
}

// spread returns, by value ID, the sources in f and whatever is computed from them. Parameters are sources.
func spread(f *ssa.Func, isSource func(*ssa.Value) bool) []bool {
	reached, users := make([]bool, f.ValueCount()), make([][]*ssa.Value, f.ValueCount())
	work := slices.Clone(f.Params)
	for v := range f.Values {
		if isSource(v) || v.Op == ssa.OpCall {
			work = append(work, v)
		} else if v.Op == ssa.OpPhi || v.Op == ssa.OpExtract || v.Has(ssa.Arithmetic|ssa.SyncsWarp) {
			for _, arg := range v.Args {
				users[arg.ID] = append(users[arg.ID], v)
			}
		}
	}
	for ; len(work) > 0; work = work[1:] {
		if v := work[0]; !reached[v.ID] {
			reached[v.ID], work = true, append(work, users[v.ID]...)
		}
	}
	return reached
}

func (f *function) word(n int) *ssa.Value { return f.Int(ssa.I32, int64(n)) }

func (f *function) truth(holds bool) *ssa.Value {
	if holds {
		return f.Int(ssa.Pred, 1)
	}
	return f.Int(ssa.Pred, 0)
}

// site adds sites on the current line to the table, and returns the index of the first.
func (f *function) site(sites ...site.Site) *ssa.Value {
	first := len(f.Table.Sites)
	for _, s := range sites {
		if s.Line = int(f.Pos.Line); s.Acquires || s.Releases {
			f.ordersWithin(s.Scope)
		}
		if s.Queue != site.Synchronous {
			f.ordersWithin(site.Cluster)
		}
		f.Table.Sites = append(f.Table.Sites, s)
	}
	return f.word(first)
}

// ordersWithin notes that the function orders threads in another way than by a whole barrier.
func (f *function) ordersWithin(scope site.Scope) { f.irregular = max(f.irregular, scope) }

// readable returns a variable's name as its source has it, followed by any other that it has in the PTX.
func readable(name string) string {
	if plain := demangle.Filter(name, demangle.NoParams, demangle.NoEnclosingParams); plain != name {
		return plain + " (" + name + ")"
	}
	return name
}
