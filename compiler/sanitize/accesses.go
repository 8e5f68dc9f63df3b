package sanitize

// This file checks loads, stores and atomics, and the calls of the runtime that reach memory.

import (
	"github.com/ptxgo/ptxgo/compiler/analysis"
	"github.com/ptxgo/ptxgo/compiler/ssa"
	"github.com/ptxgo/ptxgo/runtime/sanitizer/site"
)

// loadResults are an origin and a mask.
var loadResults = []ssa.Type{ssa.I32, ssa.I64}

// ordered returns a site that has an ordering.
func ordered(kind site.Kind, o ssa.Ordering) site.Site {
	s := site.Site{Kind: kind, Volatile: o.Order == ssa.Volatile, Acquires: o.Order.Acquires(), Releases: o.Order.Releases()}
	if o.IsOrdered() {
		s.Scope = site.Block + site.Scope(min(o.Scope, ssa.DeviceScope))
	}
	return s
}

func (f *function) describeAccess(v *ssa.Value) site.Site {
	access, kind := v.Access(), site.Update
	switch {
	case v.Op == ssa.OpLoad:
		kind = site.Load
	case v.Op == ssa.OpStore:
		kind = site.Store
	case access.Atomic == ssa.AtomicExchange:
		kind = site.Exchange
	}
	s := ordered(kind, access.Ordering)
	s.Size, s.Queue = uint32(access.Size()), f.Instructions[v.Pos].Queue
	s.Blind = v.Op == ssa.OpAtomic && !s.Acquires && f.uses[v.ID] == 0
	if f.seeds[v] && s.Scope == site.Weak && access.Space != ssa.Local {
		s.Scope, s.Blind = site.Device, true
	}
	return s
}

// findSeeds returns the loads that make the first guess of a compare-and-swap. They race with the swaps of other
// threads, but a stale guess only costs another try, and CUDA's own guide writes its atomics that way.
func findSeeds(f *ssa.Func) map[*ssa.Value]bool {
	seeds := map[*ssa.Value]bool{}
	var visit func(v *ssa.Value)
	visit = func(v *ssa.Value) {
		if !seeds[v] && (v.Op == ssa.OpLoad || v.Op == ssa.OpPhi || v.Op == ssa.OpBitcast || v.Op == ssa.OpAnd) {
			seeds[v] = true
			for i := 0; i < len(v.Args) && v.Op != ssa.OpLoad; i++ {
				visit(v.Args[i])
			}
		}
	}
	for v := range f.Values {
		if v.Op == ssa.OpAtomic && v.Access().Atomic == ssa.AtomicCompareSwap {
			visit(v.Args[1])
		}
	}
	return seeds
}

func (f *function) access(v *ssa.Value) {
	f.use(site.Address, v.Args[0])
	if analysis.IsLockstep(v) { // Planning puts a wait just before it, and no other thread may run between an access and its check.
		f.announce(f.Block.Append(v))
	} else {
		f.announce(v)
		f.Block.Append(v)
	}
}

// announce tells the sanitizer of an access.
func (f *function) announce(v *ssa.Value) {
	access, address := v.Access(), v.Args[0]
	if access.Space == ssa.Parameter || access.Space == ssa.Constant && !f.mayStray(address, access.Size()) {
		return
	}
	s := f.describeAccess(v)
	id := f.site(s)
	read := f.check(access.Space, s, id, address)
	if read != nil && f.mayHoldUnset(access.Space) {
		f.takeLoaded(v, read)
	}
	if isAnd := access.Atomic == ssa.AtomicAnd; (isAnd || access.Atomic == ssa.AtomicOr) && f.mayHoldUnset(access.Space) {
		decided := v.Args[1]
		if isAnd {
			decided = f.Op(ssa.OpNot, decided)
		}
		f.Check("Overrule", nil, f.generic(access.Space, address), f.word(access.Size()), f.long(decided))
	}
	for i, operand := range v.Args[1:] {
		if origin := f.shadows[operand].origin; origin != nil {
			size := access.Elem.Size()
			at := f.OpImm(ssa.OpAdd, f.generic(access.Space, address), int64(i%access.Count*size))
			f.Check("Spoil", nil, id, at, f.word(size), origin, f.long(f.mask(operand)))
		}
	}
}

// check emits the check of an access, and returns the origin and the mask of what it reads. Plain ones have functions of their own.
func (f *function) check(space ssa.Space, s site.Site, id, address *ssa.Value) (read []*ssa.Value) {
	args, general, plain := []*ssa.Value{id, address, f.provenance(address)}, "Generic", "Global"
	if space == ssa.Shared {
		general, plain = "Shared", "Shared"
	}
	switch {
	case space == ssa.Constant:
		return f.Check("Constant", nil, args...)
	case space == ssa.Local:
		return f.Check("Local", loadResults, id, address)
	case space == ssa.Shared && s.Blind && s.Kind == site.Update && s.Scope == site.Device && !s.Releases && s.Queue == site.Synchronous:
		return f.Check("ReduceShared", nil, append(args, f.word(int(s.Size)))...)
	case s.Scope != site.Weak || s.Queue != site.Synchronous:
		return f.Check(general, loadResults, args...)
	case s.Kind == site.Store:
		return f.Check("Store"+plain, nil, append(args, f.word(int(s.Size)))...)
	}
	return f.Check("Load"+plain, loadResults, append(args, f.word(int(s.Size)))...)
}

// takeLoaded gives a load or an atomic its shadows.
func (f *function) takeLoaded(v *ssa.Value, read []*ssa.Value) {
	access := v.Access()
	if access.Count == 1 {
		f.shadows[v] = f.loaded(access.Elem, read)
		return
	}
	for i := range access.Count {
		size := access.Elem.Size()
		f.parts[v] = append(f.parts[v], f.loaded(access.Elem, f.Check("Part", loadResults, read[0], f.word(i*size), f.word(size))))
	}
}

func (f *function) loaded(elem ssa.Elem, read []*ssa.Value) shadow {
	its := unset{origin: read[0]}
	switch elem.Type() {
	case ssa.I64:
		its.mask = read[1]
	case ssa.I32:
		its.mask = f.Convert(ssa.OpTrunc, ssa.I32, read[1])
	}
	if spare := int64(32 - 8*elem.Size()); elem.IsSigned() {
		its.mask = f.OpImm(ssa.OpShrS, f.OpImm(ssa.OpShl, its.mask, spare), spare)
	}
	return shadow{unset: its}
}

func (f *function) long(x *ssa.Value) *ssa.Value {
	if x.Type == ssa.I64 {
		return x
	}
	return f.Convert(ssa.OpZExt, ssa.I64, x)
}

func (f *function) generic(space ssa.Space, address *ssa.Value) *ssa.Value {
	if !space.IsWindowed() {
		return address
	}
	return f.Op(ssa.OpAdd, f.Special(space.Window()), f.long(address))
}

func methodOf(v *ssa.Value) string {
	if intrinsic, ok := v.Aux.(*ssa.Intrinsic); ok {
		return intrinsic.Method
	}
	return ""
}

// wideAtomics are the runtime's accesses of 16 bytes. A store is an exchange whose results nothing uses.
var wideAtomics = map[string]site.Kind{"AtomicLoad128": site.Load, "AtomicExchange128": site.Exchange, "AtomicCompareSwap128": site.Update}

func isWideAtomic(v *ssa.Value) bool {
	_, is := wideAtomics[methodOf(v)]
	return is
}

func (f *function) intrinsic(v *ssa.Value) {
	if v.Aux == ssa.VariableMark {
		return
	}
	method, note := methodOf(v), f.Instructions[v.Pos]
	touch := func(s site.Site) { f.Check("Generic", loadResults, f.site(s), v.Args[0], f.provenance(v.Args[0])) }
	copying := func(kind site.Kind, scope site.Scope) site.Site {
		const unit = 16
		return site.Site{Kind: kind, Size: unit, Scope: scope, Queue: note.Queue, Blind: scope != site.Weak}
	}
	const mbarrierSize, wideSize = 8, 16
	switch {
	case isWideAtomic(v):
		if !note.IsOrdered() {
			note.Ordering = ssa.Ordering{Order: ssa.Relaxed, Scope: ssa.DeviceScope}
		}
		s := ordered(wideAtomics[method], note.Ordering)
		s.Size, s.Blind = wideSize, f.uses[v.ID] == 0
		f.use(site.Address, v.Args[0])
		touch(s)
		f.Block.Append(v)
		return
	case method == "MBarrierInit" || method == "MBarrierInvalidate":
		touch(site.Site{Kind: site.Store, Size: mbarrierSize})
		f.Check("InitMBarrier", nil, v.Args[0])
	case method == "MBarrierComplete" && note.Queue == site.Signalled:
		f.Check("Signal", nil, v.Args[0], f.word(int(note.Queue)))
	case method == "MBarrierArrive" || method == "MBarrierExpect" || method == "MBarrierComplete":
		touch(site.Site{Kind: site.Load, Size: mbarrierSize, Scope: site.Device, Blind: true})
		f.ordersWithin(site.Cluster)
		f.Check("UseMBarrier", nil, v.Args[0], f.truth(method == "MBarrierArrive"))
	case method == "BulkCopy":
		to, from := v.Args[0], v.Args[1]
		id := f.site(copying(site.Load, site.Weak), copying(site.Store, site.Weak))
		f.Check("Copy", nil, id, to, from, v.Args[2], f.provenance(to), f.provenance(from))
	case method == "TensorLoad" || method == "TensorStore":
		f.Check("CopyBox", nil, f.site(copying(site.Load, site.Weak), copying(site.Store, site.Weak), copying(site.Update, site.Device)))
	}
	f.use(site.Operand, v.Args...)
	f.Block.Append(v)
	switch method {
	case "Malloc":
		f.Check("NewHeapBlock", nil, f.Extracts(v)[0], v.Args[0])
	case "Alloca":
		f.Check("NewLocals", nil, f.Extracts(v)[0], f.Convert(ssa.OpTrunc, ssa.I32, v.Args[0]))
	}
}
