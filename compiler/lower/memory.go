package lower

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/ssa"
	"github.com/ptxgo/ptxgo/compiler/syntax"
)

func init() {
	const hints = "{.$evict1}{.$evict2}{.L2::cache_hint}"
	define("Loads and stores", byBranch, []row{
		{"ld{.weak}{.global|local|const|$shared|$param}{.ca|cg|cs|lu|cv}" + hints + "{.$prefetch}{.$vec}.$stored", "d+, [a], policy:b64?", load},
		{"ld.global.nc{.ca|cg|cs}" + hints + "{.$prefetch}{.$vec}.$stored", "d+, [a], policy:b64?", load},
		{"ld.volatile{.global|local|$shared}{.$prefetch}{.$vec}.$stored", "d+, [a]", load},
		{"ld{.mmio}.relaxed|acquire.$scope{.global|$shared}" + hints + "{.$prefetch}{.$vec}.$stored", "d+, [a], policy:b64?", load},
		{"ldu{.global}{.$vec}.$stored", "d+, [a]", load},
		{"st{.weak}{.global|local|$shared|param|param::func}{.wb|cg|cs|wt}" + hints + "{.$vec}.$stored", "[a], b+, policy:b64?", store},
		{"st.volatile{.global|local|$shared}{.$vec}.$stored", "[a], b+", store},
		{"st{.mmio}.relaxed|release.$scope{.global|$shared}" + hints + "{.$vec}.$stored", "[a], b+, policy:b64?", store},
		{"membar.cta|gl|sys", "", fence},
		{"fence{.sc|acq_rel|acquire|release}{.mbarrier_init|sync_restrict::shared::cta|sync_restrict::shared::cluster}.$scope", "", fence},
	})
	define("Hints, which have no effect", bySelect, []row{
		{"prefetch{.global|local}.L1|L2|$evict2", "[a]", ignore},
		{"prefetchu.L1", "[a]", ignore},
		{"applypriority{.global}.L2::evict_normal", "[a], size:u32", ignore},
		{"discard{.global}.L2", "[a], size:u32", ignore},
		{"createpolicy.fractional.$evict2{.$evict2}.b64", "policy, fraction:f32?", createPolicy},
		{"createpolicy.range{.global}.$evict2{.$evict2}.b64", "policy, [a], primary:u32, total:u32", createPolicy},
		{"createpolicy.cvt.L2.b64", "policy, property", createPolicy},
		// All proxies are the same memory here.
		{"membar.proxy.alias|async{.global|$shared}", "", ignore},
		{"fence.proxy.alias|async{.global|$shared}", "", ignore},
		{"fence.proxy.async::generic.acquire|release.sync_restrict::shared::cta|sync_restrict::shared::cluster.cluster", "", ignore},
	})
}

// maxAccessSize is the most that one instruction moves, in bytes.
const maxAccessSize = 32

// access describes what a load or a store does in a space.
func (in *instr) access(space ssa.Space) *ssa.Access {
	n := in.vectorLength()
	if n*in.typ.size() > maxAccessSize || n > 1 && in.typ == b128 {
		panic(in.invalid("moves more than a vector can hold"))
	}
	return &ssa.Access{
		Space:    space,
		Elem:     in.typ.elem(),
		Count:    either(in.typ == b128, 2, n),
		Ordering: either(space == ssa.Local, ssa.Ordering{}, in.ordering(ssa.Weak)),
		ReadOnly: in.has("nc"),
	}
}

// checkPolicy checks the cache policy, which is operand i, if the instruction should have one.
func (in *instr) checkPolicy(i int) {
	if in.has("L2::cache_hint") != in.hasOperand(i) {
		panic(in.invalid("needs a cache policy as its last operand if, and only if, it has .L2::cache_hint"))
	}
	if in.hasOperand(i) {
		in.source(i)
	}
}

func (b *body) load(access *ssa.Access, address value) []value {
	return b.wrapAll(b.build.Load(access, address.Value))
}

var (
	load128     = &ssa.Intrinsic{Method: "AtomicLoad128", Results: []ssa.Type{ssa.I64, ssa.I64}, Observes: true}
	exchange128 = &ssa.Intrinsic{Method: "AtomicExchange128", Results: []ssa.Type{ssa.I64, ssa.I64}, Observes: true}
)

func load(in *instr) {
	in.checkPolicy(2)
	in.writeAll(in.node.Operands[0], in.typeOf(0), in.loadFrom(in.node.Operands[1]))
}

func (in *instr) loadFrom(operand syntax.Expr) (values []value) {
	if p, spans := in.parameterAccess(operand); p != nil {
		for _, span := range spans {
			values = append(values, in.loadParameter(p, span))
		}
		return values
	}
	at := in.locate(operand)
	access := in.access(at.space)
	switch {
	case in.isKernelParam(at, access):
		for i := range access.Count {
			offset := at.address.Int + int64(i*access.Elem.Size())
			values = append(values, in.wrap(in.build.Emit(ssa.OpParam, access.Elem.Type(), offset, access.Elem)))
		}
		return values
	case !in.movesWhole(access):
		return in.load(access, at.address)
	case in.needsLock(access):
		values = in.intrinsic(load128, in.generic(at))
	case access.Size() == b128.size():
		return repack(in.load(asRow(access), at.address), b32, in.elementType())
	default:
		values = in.load(asWord(access), at.address)
	}
	return fromWords(in.elementType(), access.Count, values)
}

// movesWhole reports whether another thread must see all the elements of an access change at once. PTX promises
// that only for .b128, but a GPU does it for any vector up to that size, and CUB's scans depend on it: with ordered
// accesses, or with those that go past the multiprocessor's own cache.
func (in *instr) movesWhole(access *ssa.Access) bool {
	isVector := access.Count > 1 && access.Size() <= b128.size() && !access.Space.IsWindowed()
	if access.IsOrdered() {
		return in.typ == b128 || isVector
	}
	return isVector && in.has("cg", "wt") && !access.ReadOnly
}

// needsLock reports whether an access that moves whole is left to the runtime, which keeps it atomic against atom.b128.
// A generic volatile vector stays an access, since it may be in shared memory, where it orders the warp.
func (in *instr) needsLock(access *ssa.Access) bool {
	return access.IsOrdered() && access.Size() == b128.size() && (in.typ == b128 || access.Space != ssa.Generic || !in.has("volatile"))
}

// asRow returns an access to the same 16 bytes as four words that move at once.
func asRow(access *ssa.Access) *ssa.Access {
	row := *access
	row.Elem, row.Count, row.Whole = ssa.ElemI32, 4, true
	return &row
}

// repack returns the elements of type to that hold the same bytes as some of type from.
func repack(elements []value, from, to *scalarType) (repacked []value) {
	for chunk := range slices.Chunk(elements, max(to.bits/from.bits, 1)) {
		whole := pack(from.bits, chunk...)
		for i := range max(from.bits/to.bits, 1) {
			repacked = append(repacked, whole.part(to, i))
		}
	}
	return repacked
}

// asWord returns an access to the same bytes as one element.
func asWord(access *ssa.Access) *ssa.Access {
	word := *access
	word.Elem, word.Count = bitsType(8*access.Size()).elem(), 1
	return &word
}

// elementType is the type of each value that a load or a store moves.
func (in *instr) elementType() *scalarType { return either(in.typ == b128, b64, in.typ) }

// isKernelParam reports whether an access reads known bytes of the kernel's parameters, and so cannot fault.
func (in *instr) isKernelParam(at location, access *ssa.Access) bool {
	offset, isConst := at.address.Const()
	return at.space == ssa.Parameter && in.kernel != nil && isConst &&
		offset%uint64(access.Elem.Size()) == 0 && offset+uint64(access.Size()) <= uint64(in.kernel.ParamSize)
}

func store(in *instr) {
	in.checkPolicy(2)
	values := in.readAll(in.node.Operands[1], in.typeOf(1), in.vectorLength())
	if p, spans := in.parameterAccess(in.node.Operands[0]); p != nil {
		for i, span := range spans {
			in.storeParameter(p, span, values[i])
		}
		return
	}
	at := in.locateWritable(in.node.Operands[0])
	switch access := in.access(at.space); {
	case !in.movesWhole(access):
		in.build.Store(access, at.address.Value, unwrap(values)...)
	case in.needsLock(access):
		words := toWords(in.elementType(), values)
		in.intrinsic(exchange128, in.generic(at), words[0], words[1])
	case access.Size() == b128.size():
		in.build.Store(asRow(access), at.address.Value, unwrap(repack(values, in.elementType(), b32))...)
	default:
		in.build.Store(asWord(access), at.address.Value, toWords(in.typ, values)[0].Value)
	}
}

func (in *instr) locateWritable(x syntax.Expr) location {
	space := in.space()
	if space == ssa.Parameter && in.kernel == nil {
		space = ssa.Local
	}
	at := in.locateIn(space, x)
	if at.space == ssa.Constant || at.space == ssa.Parameter {
		panic(invalid(x.Start(), "%v writes to the .%v space, which is read-only here", in, at.space))
	}
	return at
}

// parameterAccess returns the .param variable of a call that an address names, if any, and the parts of it that are accessed.
func (in *instr) parameterAccess(x syntax.Expr) (p *parameter, spans []piece) {
	ref, isRef := addressBase(x).(*syntax.Ref)
	if !isRef || !in.has("param", "param::func") || in.parameterNamed(ref) == nil {
		return nil, nil
	}
	p = in.parameterNamed(ref)
	if ref.Offset < 0 || ref.Offset >= int64(p.size) {
		panic(invalid(ref.Pos, "offset %d is outside %s, which has %s", ref.Offset, ref.Name, count(p.size, "byte")))
	}
	t := in.elementType()
	for i := range in.access(ssa.Parameter).Count {
		spans = append(spans, piece{int(ref.Offset) + i*t.size(), t})
	}
	return p, spans
}

var (
	orders = map[string]ssa.Order{
		"volatile": ssa.Volatile, "cv": ssa.Relaxed, "relaxed": ssa.Relaxed,
		"acquire": ssa.Acquire, "release": ssa.Release, "acq_rel": ssa.AcquireRelease, "sc": ssa.Sequential,
	}
	scopes = map[string]ssa.Scope{
		"cta": ssa.BlockScope, "cluster": ssa.ClusterScope, "gpu": ssa.DeviceScope, "gl": ssa.DeviceScope,
		"sys": ssa.SystemScope, "volatile": ssa.SystemScope, "cv": ssa.SystemScope,
	}
)

// ordering returns the order and the scope that the modifiers give. The scope is the device unless they say otherwise.
func (in *instr) ordering(usual ssa.Order) ssa.Ordering {
	order, hasOrder := chosen(in, orders)
	if order = either(hasOrder, order, usual); order == ssa.Weak {
		return ssa.Ordering{}
	}
	scope, hasScope := chosen(in, scopes)
	return ssa.Ordering{Order: order, Scope: either(hasScope, scope, ssa.DeviceScope)}
}

// fence is also nanosleep, round which a thread must look at memory again.
func fence(in *instr) {
	ordering := ssa.Ordering{Order: ssa.Relaxed}
	if opcode := in.node.Opcode; opcode != "nanosleep" {
		ordering = in.ordering(either(opcode == "membar", ssa.Sequential, ssa.AcquireRelease))
	}
	in.build.Emit(ssa.OpFence, ssa.Void, 0, ordering)
}

// createPolicy makes the one policy that there is: no access looks at it.
func createPolicy(in *instr) {
	in.checkSources(1)
	in.set(0, in.int(ssa.I64, 0))
}
