package api

// This file gives Go types to what CUDA source declares.

import (
	"cmp"
	"fmt"
	"go/token"
	"slices"
	"strings"

	"github.com/ptxgo/ptxgo/compiler/ssa"
	"github.com/ptxgo/ptxgo/gen/cuda"
)

// A translator turns the types of one unit into Go's.
type translator struct {
	*cuda.Unit
	types       map[cuda.TypeID]Type
	definitions []*definition // in order of first use
}

// typedefs are the aliases that say more than what they stand for.
var typedefs = map[string]Type{
	"cudaTextureObject_t": textureType, "CUtexObject": textureType,
	"cudaSurfaceObject_t": surfaceType, "CUsurfObject": surfaceType, "CUtensorMap": tensorMapType, "CUtensorMap_st": tensorMapType,
	"cuFloatComplex": complex64Type, "cuDoubleComplex": complex128Type,
}

// useSource gives the kernels and variables of m the names and types that they have in one unit of its source.
func (m *Module) useSource(u *cuda.Unit) {
	t := &translator{Unit: u, types: map[cuda.TypeID]Type{}}
	kernels := map[string]cuda.Kernel{}
	for _, k := range t.Kernels {
		kernels[k.Symbol] = k
	}
	for _, k := range m.Kernels {
		if source, ok := kernels[k.Name]; ok && !k.fromSource && len(source.Params) == len(k.Params) {
			t.kernel(k, source)
		}
	}
	m.variables = append(m.variables, t.variables(m)...)
	for i := 0; i < len(t.definitions); i++ { // Laying one out may find more.
		t.layOut(t.definitions[i])
	}
	m.definitions = append(m.definitions, t.definitions...)
}

func (t *translator) kernel(k *Kernel, source cuda.Kernel) {
	k.comment, k.fromSource = source.Doc, true
	for i, name := range paramNames(source.Params) {
		k.Args[i].Name = name
		if typ := t.paramType(source.Params[i].Type, k.GoName+" "+name); k.fits(typ, k.Params[i]) {
			k.Args[i].Type = typ
			k.ranges[i] = integerOf(typ)
		}
	}
}

// paramNames returns distinct names that Go accepts. The parameters of a pack are numbered.
func paramNames(params []cuda.Param) []string {
	total, seen := map[string]int{}, map[string]int{}
	for _, p := range params {
		total[p.Name]++
	}
	names, taken := make([]string, len(params)), nameSet{}
	for i, p := range params {
		name := p.Name
		switch {
		case token.IsKeyword(name):
			name += "_"
		case !token.IsIdentifier(name) || name == "_":
			name = fmt.Sprint("p", i)
		case total[name] > 1:
			name = fmt.Sprint(name, seen[name])
		}
		seen[p.Name]++
		names[i] = taken.fresh(name)
	}
	return names
}

// paramType is like valueType, but makes a slice of a pointer.
func (t *translator) paramType(id cuda.TypeID, context string) Type {
	if p, _ := t.Underlying(id); p.Kind == cuda.Pointer {
		_, isConst := t.Underlying(p.Elem)
		if elem := t.valueType(p.Elem, context); elem != nil {
			return slice{elem, isConst}
		}
		return untyped{}
	}
	return cmp.Or[Type](t.valueType(id, context), untyped{})
}

// valueType returns the Go type that is laid out as id is, or nil if it has no size.
// If it needs a name and has none, it is named after the context.
func (t *translator) valueType(id cuda.TypeID, context string) Type {
	typ, known := t.types[id]
	if !known {
		t.types[id] = nil // in case it points to itself
		typ = t.translate(&t.Types[id], context)
		t.types[id] = typ
	}
	return typ
}

func (t *translator) translate(c *cuda.Type, context string) Type {
	if c.Size == 0 {
		return nil
	}
	if known := cmp.Or(typedefs[c.Name], cxxNamedType(c.Name)); known != nil && known.size(8) == c.Size {
		return known
	}
	switch c.Kind {
	case cuda.Const, cuda.Typedef:
		return t.valueType(c.Elem, context)
	case cuda.Pointer:
		if c.Size == 8 { // as a ptx.Ptr is
			return pointer{cmp.Or[Type](t.valueType(c.Elem, context), byteType)}
		}
	case cuda.Array:
		if elem := t.valueType(c.Elem, context); elem != nil {
			return array{c.Size / t.Types[c.Elem].Size, elem}
		}
	case cuda.Signed, cuda.Unsigned:
		if typ, ok := integerType(c.Size, c.Kind == cuda.Unsigned).(basic); ok {
			return typ
		}
	case cuda.Enum, cuda.Struct, cuda.Union:
		d := &definition{source: c}
		if name := unqualified(c.Name); !strings.HasPrefix(name, "{") { // as in {unnamed type#1}
			d.cxxName = name
		}
		d.name = shortened(Exported(cmp.Or(d.cxxName, context)), d.cxxName)
		t.definitions = append(t.definitions, d)
		return d
	}
	return storage(c.Size, 8)
}

// storage returns a type that has size bytes and nothing to say of them. It is aligned to no more than align.
func storage(size, align int) Type {
	for size%align != 0 {
		align /= 2
	}
	switch word := integerType(align, true); align {
	case size:
		return word
	case 1:
		return array{size, byteType}
	default:
		return array{size / align, word}
	}
}

// A variable is a module variable that has a method.
type variable struct {
	cuda.Variable
	name       string
	typ        Type
	isArray    bool // in C++, as a float4 is not
	isConstant bool // it is in constant memory
}

func (t *translator) variables(m *Module) (variables []variable) {
	vars := map[string]*ssa.Var{}
	for _, v := range m.Vars {
		vars[v.Name] = v
	}
	for _, v := range m.variables {
		delete(vars, v.Symbol) // An earlier unit has it.
	}
	for _, source := range t.Variables {
		if v := vars[source.Symbol]; v != nil && v.Size > 0 && v.Size == t.Types[source.Type].Size {
			name := m.demangled(v.Name).goName()
			c, _ := t.Underlying(source.Type)
			variables = append(variables, variable{source, name, t.valueType(source.Type, name+" type"), c.Kind == cuda.Array, v.Space == ssa.Constant})
		}
	}
	return slices.DeleteFunc(variables, func(v variable) bool { return v.typ == nil })
}
