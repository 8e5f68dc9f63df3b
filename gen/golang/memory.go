package golang

import (
	"fmt"
	"math"

	"github.com/dave/jennifer/jen"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// isRaw reports whether an access needs no look-up.
func isRaw(access *ssa.Access) bool { return access.Proven }

// isConcurrent reports whether goroutines may order themselves by an access. One goroutine runs a block.
func isConcurrent(access *ssa.Access) bool { return access.IsOrdered() && !access.Space.IsWindowed() }

// isWhole reports whether other goroutines could see an access tear, and must not.
func isWhole(access *ssa.Access) bool { return access.Whole && !access.Space.IsWindowed() }

// spaces says how each windowed space is reached: the variable for its host address, and three members of abi.Thread.
var spaces = [...]struct {
	variable   string
	host, size expr
	checked    string
}{
	ssa.Shared:    {"shared", thread.dot("Shared"), thread.dot("SharedSize"), "SharedAt"},
	ssa.Local:     {"local", thread.dot("Local").call(), thread.dot("LocalSize").call(), "LocalAt"},
	ssa.Constant:  {"consts", thread.dot("Const"), thread.dot("ConstSize"), "ConstAt"},
	ssa.Parameter: {"params", thread.dot("Params"), thread.dot("ParamSize"), "ParamAt"},
}

func (f *function) spaceHost(space ssa.Space) expr {
	return f.hoist(spaces[space].variable, spaces[space].host)
}

var elemTypes = [...]string{
	ssa.ElemU8: "uint8", ssa.ElemS8: "int8", ssa.ElemU16: "uint16", ssa.ElemS16: "int16",
	ssa.ElemI32: "uint32", ssa.ElemI64: "uint64", ssa.ElemF32: "float32", ssa.ElemF64: "float64",
}

func advance(host, bytes expr) expr { return qualified("unsafe", "Add").call(host, bytes) }

// offset advances host by a constant, which must fit an int on every GOARCH.
func offset(host expr, bytes int64) expr {
	if bytes == 0 {
		return host
	}
	return advance(host, number(int32(bytes)))
}

// pointee returns the element at a host address.
func pointee(elem ssa.Elem, host expr) expr {
	return prefix("*", prefix("*", ident(elemTypes[elem])).call(host))
}

func isNarrow(elem ssa.Elem) bool { return elem < ssa.ElemI32 }

func load(elem ssa.Elem, host expr) expr {
	if isNarrow(elem) {
		return pointee(elem, host).to("uint32")
	}
	return pointee(elem, host)
}

// unsignedElem returns the unsigned integer format of elem's size.
func unsignedElem(elem ssa.Elem) ssa.Elem {
	return [...]ssa.Elem{1: ssa.ElemU8, 2: ssa.ElemU16, 4: ssa.ElemI32, 8: ssa.ElemI64}[elem.Size()]
}

// bitsOf returns v as the unsigned integer of elem's size.
func (f *function) bitsOf(v *ssa.Value, elem ssa.Elem) expr {
	bits, isConstant := f.constant(v)
	switch {
	case isConstant:
		return unsignedLiteral(bits & (math.MaxUint64 >> (64 - 8*elem.Size())))
	case isNarrow(elem):
		return f.operand(v).to(elemTypes[unsignedElem(elem)])
	case v.Type.IsFloat():
		return floatBits(v.Type, "bits", f.operand(v))
	}
	return f.operand(v)
}

// fromBits undoes bitsOf, extending a narrow element.
func fromBits(bits expr, elem ssa.Elem) expr {
	switch {
	case elem.IsSigned():
		return bits.to(elemTypes[elem]).to("uint32")
	case isNarrow(elem):
		return bits.to("uint32")
	case elem.Type().IsFloat():
		return floatBits(elem.Type(), "frombits", bits)
	}
	return bits
}

// address returns the device address base + n, which wraps.
func (f *function) address(base *ssa.Value, n int64) expr {
	if bits, ok := f.constant(base); ok {
		return unsignedLiteral((bits + uint64(n)) & base.Type.Ones())
	}
	return plus(f.operand(base), base.Type.Signed(uint64(n)))
}

// rawHost returns the host address of a proven access.
func (f *function) rawHost(v *ssa.Value) expr {
	if v.Args[0].Type == ssa.Ptr {
		return offset(f.operand(v.Args[0]), v.Int)
	}
	host, base, n := f.spaceHost(v.Access().Space), v.Args[0], ssa.I32.Signed(uint64(v.Int))
	if bits, ok := f.constant(base); ok {
		return offset(host, int64(bits)+n)
	}
	if n == 0 || max(n, -n) > ssa.WindowSize {
		return advance(host, f.address(base, n))
	}
	// The sum is inside the space, so with a signed base it does not wrap, and n can go into the instruction.
	return advance(host, plus(f.operand(base).to("int32").to("int"), n))
}

// host returns the host address of an access, after any statements that it takes to check it.
func (f *function) host(s *scope, v *ssa.Value) expr {
	access, write := v.Access(), v.Op != ssa.OpLoad
	switch {
	case isRaw(access):
		return f.rawHost(v)
	case access.Space.IsWindowed():
		return checkedHost(access.Space, f.line(v), f.address(v.Args[0], v.Int), access.Size(), write)
	case !isLocated(v):
		return f.lookUp(v, ident("nil"))
	}
	locate := v.Args[0]
	span := locate.Aux.(*ssa.Span)
	miss := f.lookUp(v, prefix("&", f.window(span)))
	if !f.fastPath[v.ID] {
		return miss
	}
	found, start := f.located(locate)
	hit, otherwise := s.branch(found)
	hit.assign(f.at, offset(start, v.Int-span.Start))
	otherwise.assign(f.at, miss)
	return f.at.expr()
}

// keptHost is host for an address that is needed several times.
func (f *function) keptHost(s *scope, v *ssa.Value) expr {
	s.assign(f.at, f.host(s, v))
	return f.at.expr()
}

func checkedHost(space ssa.Space, line, address expr, size int, write bool) expr {
	return thread.dot(spaces[space].checked).call(line, address, number(size), boolean(write))
}

func (f *function) lookUp(v *ssa.Value, window expr) expr {
	method := "Writable"
	if v.Op == ssa.OpLoad {
		method = "Readable"
	}
	return thread.dot(method).call(f.line(v), f.address(v.Address(), v.Int), number(v.Access().Size()), window)
}

func (f *function) window(span *ssa.Span) expr {
	array := prefix("*", primary(jen.Index(jen.Lit(f.windows)).Qual(abiPath, "Window")))
	first := qualified("unsafe", "Pointer").call(thread.dot("Window").call(number(0)))
	return f.hoist("window", array.call(first)).index(number(span.Window))
}

// located returns whether an OpLocate has found its span, and the host address if so.
func (f *function) located(v *ssa.Value) (found, host expr) {
	if f.inlined[v.ID] {
		return f.search(v)
	}
	return infix(f.operand(v), "!=", ident("nil")), f.operand(v)
}

func (f *function) search(v *ssa.Value) (found, host expr) {
	span := v.Aux.(*ssa.Span)
	window, start := f.window(span), f.address(v.Args[0], span.Start)
	if span.Size == span.Align && span.Size > 1 && span.Size <= 16 {
		return window.dot(fmt.Sprint("Has", span.Size)).call(start), window.dot("At").call(start)
	}
	found = window.dot("Holds").call(start, number(span.Size))
	if needsAlignmentTest(span) {
		found = infix(found, "&&", infix(misalignment(start, span), "==", number(0)))
	}
	return found, window.dot("At").call(start)
}

func needsAlignmentTest(span *ssa.Span) bool { return span.Align > 1 && !span.Aligned }

func misalignment(start expr, span *ssa.Span) expr { return infix(start, "%", number(span.Align)) }

func (f *function) locate(s *scope, v *ssa.Value) {
	found, host := f.search(v)
	s.assign(f.variable(v), qualified("unsafe", "Pointer").call(ident("nil")))
	hit, _ := s.branch(found)
	hit.assign(f.variable(v), host)
}

func (f *function) check(s *scope, v *ssa.Value) {
	span := v.Aux.(*ssa.Span)
	if !f.fastPath[v.ID] {
		f.probe(s, v.Args[0], span)
		return
	}
	start := f.address(v.Args[0], span.Start)
	invalid := infix(plus(start.to("uint64"), int64(span.Size)), ">", spaces[span.Space].size.to("uint64"))
	if needsAlignmentTest(span) {
		invalid = infix(invalid, "||", infix(misalignment(start, span), "!=", number(0)))
	}
	failed, _ := s.branch(invalid)
	f.probe(failed, v.Args[0], span)
	// Go then knows that nothing has to survive those calls.
	failed.do(ident("panic").call(primary(jen.Lit("unreachable"))))
}

func (f *function) probe(s *scope, base *ssa.Value, span *ssa.Span) {
	for _, probe := range span.Probes {
		s.do(checkedHost(span.Space, f.lines.number(probe.Pos.Line), f.address(base, probe.Offset), probe.Size, probe.Write))
	}
}

func (f *function) load(s *scope, v *ssa.Value) {
	access := v.Access()
	read := func(host expr) expr {
		if isConcurrent(access) {
			return fromBits(ordered("Load", access.Elem).call(host), access.Elem)
		}
		return load(access.Elem, host)
	}
	if isWhole(access) {
		f.receive(s, v, qualified(abiPath, "LoadWhole").call(f.host(s, v)))
		return
	}
	if len(f.extracts[v]) == 0 {
		s.receive([]*variable{f.result(v)}, read(f.host(s, v)))
		return
	}
	host := f.keptHost(s, v)
	for _, part := range f.extracts[v] {
		s.assign(f.variable(part), read(offset(host, part.Int*int64(access.Elem.Size()))))
	}
}

func (f *function) store(s *scope, v *ssa.Value) {
	access, find := v.Access(), f.host
	if access.Count > 1 {
		find = f.keptHost
	}
	host := find(s, v)
	if isWhole(access) {
		s.do(qualified(abiPath, "StoreWhole").call(append([]expr{host}, f.operands(v.Args[1:])...)...))
		return
	}
	for i, value := range v.Args[1:] {
		switch at := offset(host, int64(i*access.Elem.Size())); {
		case isConcurrent(access):
			s.do(ordered("Store", access.Elem).call(at, f.bitsOf(value, access.Elem)))
		case isNarrow(access.Elem):
			s.set(pointee(unsignedElem(access.Elem), at), f.bitsOf(value, access.Elem))
		default:
			s.set(pointee(access.Elem, at), f.operand(value))
		}
	}
}

// frameElement returns the element of type t that a frame access names.
func (f *function) frameElement(v *ssa.Value, t ssa.Type) expr {
	frame, size := f.hoist("frame", thread.dot("Frame")), int64(t.Size())
	elem := ssa.ElemOf(max(t, ssa.I32))
	if index, ok := f.constant(v.Args[0]); ok {
		return pointee(elem, offset(frame, v.Int+int64(index)*size))
	}
	return pointee(elem, advance(frame, plus(infix(f.operand(v.Args[0]).to("int"), "*", number(size)), v.Int)))
}

func (f *function) frameLoad(v *ssa.Value) expr {
	if v.Type == ssa.Pred {
		return infix(f.frameElement(v, v.Type), "!=", number(0))
	}
	return f.frameElement(v, v.Type)
}

func (f *function) frameStore(s *scope, v *ssa.Value) {
	t, value := v.Args[1].Type, f.operand(v.Args[1])
	if t == ssa.Pred {
		value = qualified(arithPath, "Select32").call(value, number(1), number(0))
	}
	s.set(f.frameElement(v, t), value)
}
