package lower

import (
	"slices"
	"sync"

	"github.com/ptxgo/ptxgo/compiler/ssa"
	"github.com/ptxgo/ptxgo/compiler/syntax"
)

// The .param variables of calls are arrays of bytes in PTX. Here each is cut into pieces that are SSA values,
// so that nothing is left of a call once it is inlined. Only one whose address is taken lives in local memory.

// parameterUse is how the code in some scope uses a name, were that a .param variable.
type parameterUse struct {
	addressed bool
	wide      map[int64]bool // the offsets at which 8 bytes are accessed at once
}

type parameterUses map[string]*parameterUse

func lazyParameterUses(block *syntax.Block) func() parameterUses {
	return sync.OnceValue(func() parameterUses { return findParameterUses(block) })
}

func findParameterUses(block *syntax.Block) parameterUses {
	uses := parameterUses{}
	for stmt := range syntax.Statements(block) {
		if in, ok := stmt.(*syntax.Instr); ok && in.Opcode != "call" {
			uses.note(in)
		}
	}
	return uses
}

func (uses parameterUses) of(name string) *parameterUse {
	if uses[name] == nil {
		uses[name] = &parameterUse{}
	}
	return uses[name]
}

func (uses parameterUses) note(node *syntax.Instr) {
	in := &instr{node: node}
	space, _ := chosen(in, spaces)
	isAccess := space == ssa.Parameter && (node.Opcode == "ld" || node.Opcode == "st")
	for _, operand := range node.Operands {
		_, isAddress := operand.(*syntax.Address)
		syntax.VisitRefs(operand, func(ref *syntax.Ref) {
			if isAccess && isAddress {
				uses.of(ref.Name).noteAccess(in, ref.Offset)
			} else {
				uses.of(ref.Name).addressed = true
			}
		})
	}
}

func (use *parameterUse) noteAccess(in *instr, offset int64) {
	t, ok := chosen(in, typeNamed)
	if !ok || t.bits < 64 {
		return
	}
	if use.wide == nil {
		use.wide = map[int64]bool{}
	}
	for at := 0; at < t.size()*in.vectorLength(); at += 8 {
		use.wide[offset+int64(at)] = true
	}
}

// formal is the shape of a parameter or a result of a device function, or of a .param variable that a caller declares.
type formal struct {
	decl      *syntax.Var
	size      int
	pieces    []piece
	addressed bool
}

// piece is a part of a formal that travels as one SSA value. A narrow one is zero-extended.
type piece struct {
	offset int
	typ    *scalarType
}

func (f *formal) isRegister() bool { return f.decl.Space.Text == "reg" }

func (m *module) newFormal(decl *syntax.Var, uses parameterUses) *formal {
	if decl.IsRange {
		panic(invalid(decl.Pos, "the parameter %s cannot be a range", decl.Name))
	}
	f, t := &formal{decl: decl, size: newVariable(decl).size}, declaredType(decl)
	use := uses[decl.Name]
	if use == nil || f.isRegister() {
		use = &parameterUse{}
	}
	f.addressed = use.addressed
	switch {
	case f.size > MaxParamSize:
		panic(unsupported(decl.Pos, "the parameter %s is larger than %d KiB", decl.Name, MaxParamSize>>10))
	case len(decl.Dims) > 0 && f.isRegister():
		panic(invalid(decl.Pos, "the register %s cannot be an array", decl.Name))
	case len(decl.Dims) > 0:
		f.cutArray(use)
		m.spend(decl.Pos, len(f.pieces))
	case t == b128:
		f.pieces = []piece{{0, b64}, {8, b64}}
	default:
		for i := range max(decl.Vector, 1) {
			f.pieces = append(f.pieces, piece{i * t.size(), either(t.isInteger(), bitsType(t.bits), t)})
		}
	}
	return f
}

// cutArray keeps whole what is accessed as 8 bytes, so that the analyses can follow a pointer in a struct.
func (f *formal) cutArray(use *parameterUse) {
	for offset := 0; offset < f.size; {
		t := either(offset%8 == 0 && use.wide[int64(offset)], b64, b32)
		f.pieces = append(f.pieces, piece{offset, t})
		offset += t.size()
	}
}

// signature is what a device function takes and returns.
type signature struct {
	params, results []*formal
}

func (m *module) newSignature(decl syntax.Signature, uses parameterUses) *signature {
	return &signature{m.newFormals(decl.Params, uses), m.newFormals(decl.Results, uses)}
}

func (m *module) newFormals(decls []*syntax.Var, uses parameterUses) (formals []*formal) {
	size := 0
	for _, decl := range decls {
		f := m.newFormal(decl, uses)
		if size += f.size; size > MaxParamSize {
			panic(unsupported(decl.Pos, "%s takes the parameters past %d KiB", decl.Name, MaxParamSize>>10))
		}
		formals = append(formals, f)
	}
	return formals
}

// matches reports whether a call that suits s also suits other.
func (s *signature) matches(other *signature) bool {
	sameSize := func(a, b *formal) bool { return a.size == b.size }
	return slices.EqualFunc(s.params, other.params, sameSize) && slices.EqualFunc(s.results, other.results, sameSize)
}

// describe gives fn a parameter or a result for each piece of s.
func (s *signature) describe(fn *ssa.Func) {
	for _, f := range s.params {
		for _, p := range f.pieces {
			fn.NewParam(p.typ.ssaType(), f.decl.Name)
		}
	}
	for _, f := range s.results {
		for _, p := range f.pieces {
			fn.Results = append(fn.Results, p.typ.ssaType())
		}
	}
}

// parameter is a .param variable other than a kernel's parameter.
type parameter struct {
	*formal
	cells map[int]*ssa.Variable // by the offset of a piece
	home  *variable             // instead of cells, if its address is taken
}

func (b *body) declareParameter(f *formal) *parameter {
	p := &parameter{formal: f, cells: map[int]*ssa.Variable{}}
	if f.addressed {
		p.home = newVariable(f.decl)
		// Any way to cut it into pieces must be aligned and in bounds.
		p.home.space, p.home.size, p.home.align = ssa.Local, alignUp(f.size, 8), max(p.home.align, 8)
		b.allocateLocal(p.home)
	}
	b.scope.declare(f.decl.Pos, f.decl.Name, p)
	return p
}

func (p *parameter) cell(at piece) *ssa.Variable {
	if p.cells[at.offset] == nil {
		p.cells[at.offset] = &ssa.Variable{Type: at.typ.ssaType()}
	}
	return p.cells[at.offset]
}

func (p piece) end() int { return p.offset + p.typ.size() }

// overlapping returns the pieces of p that share bytes with span.
func (p *parameter) overlapping(span piece) []piece {
	first, _ := slices.BinarySearchFunc(p.pieces, span.offset+1, func(at piece, end int) int { return at.end() - end })
	last := first
	for last < len(p.pieces) && p.pieces[last].offset < span.end() {
		last++
	}
	return p.pieces[first:last]
}

// moveBytes shifts x, which holds the piece from, to where its bytes are in the piece to.
func moveBytes(x value, from, to piece) value {
	distance := 8 * (from.offset - to.offset)
	return x.shr(max(-distance, 0)).resize(integerType(to.typ.bits), false).shl(max(distance, 0))
}

func (b *body) loadParameter(p *parameter, span piece) value {
	if p.home != nil {
		access := &ssa.Access{Space: ssa.Local, Elem: span.typ.elem(), Count: 1}
		return b.load(access, b.addressOf(p.home).plus(int64(span.offset)))[0]
	}
	var bits value
	for _, at := range p.overlapping(span) {
		bits = orIfAny(bits, moveBytes(b.wrap(b.build.Read(p.cell(at))).bits(), at, span))
	}
	if !bits.exists() {
		bits = b.word(0)
	}
	return bits.as(span.typ)
}

func (b *body) storeParameter(p *parameter, span piece, v value) {
	if p.home != nil {
		access := &ssa.Access{Space: ssa.Local, Elem: span.typ.elem(), Count: 1}
		b.build.Store(access, b.addressOf(p.home).plus(int64(span.offset)).Value, v.Value)
		return
	}
	v = v.bits().field(0, span.typ.bits, false)
	for _, at := range p.overlapping(span) {
		cell, bits := p.cell(at), moveBytes(v, span, at)
		if span.offset > at.offset || span.end() < at.end() {
			first, last := max(span.offset-at.offset, 0), span.end()-at.offset
			replaced := int64(1)<<(8*last) - int64(1)<<(8*first)
			bits = b.wrap(b.build.Read(cell)).bits().mask(^replaced).or(bits)
		}
		b.build.Write(cell, bits.as(at.typ).Value)
	}
}

// gather reads p as the pieces of f.
func (b *body) gather(p *parameter, f *formal) (values []value) {
	for _, at := range f.pieces {
		values = append(values, b.loadParameter(p, at))
	}
	return values
}

// scatter is the reverse of gather.
func (b *body) scatter(p *parameter, f *formal, values []value) {
	for i, at := range f.pieces {
		b.storeParameter(p, at, values[i])
	}
}
