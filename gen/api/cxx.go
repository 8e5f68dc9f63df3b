package api

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/ianlancetaylor/demangle"
)

// This file reads a kernel's name and parameter types out of its mangled C++ name.

// A cxxFunc is what a mangled name says.
type cxxFunc struct {
	declaration string // void ns::scale<float>(float*, int)
	name        string // ns::scale<float>
	params      []demangle.AST
}

// maxDemangled bounds the text of a demangled name, as a power of two: substitutions can double it at each step.
const maxDemangled = 13

// decorations are parts of a name that a compiler adds, and that may change when the source does not.
var decorations = regexp.MustCompile(`\[abi:[^\]]*\]|(\(anonymous namespace\)|_INTERNAL_\w+)::`)

// demangled parses symbol. For a symbol that is not mangled, it returns that as the name.
func demangled(symbol string) cxxFunc {
	tree, err := demangle.ToAST(symbol, demangle.NoClones)
	if err != nil {
		return cxxFunc{name: symbol}
	}
	f := cxxFunc{declaration: cxxText(tree), name: cxxText(tree)}
	if typed, ok := tree.(*demangle.Typed); ok {
		f.name = cxxText(typed.Name)
		if signature, ok := typed.Type.(*demangle.FunctionType); ok {
			f.params = flatten(signature.Args)
		}
	}
	return f
}

func cxxText(tree demangle.AST) string {
	return decorations.ReplaceAllString(demangle.ASTToString(tree, demangle.MaxLength(maxDemangled)), "")
}

// flatten expands parameter packs.
func flatten(params []demangle.AST) []demangle.AST {
	var flat []demangle.AST
	for _, p := range params {
		switch p := p.(type) {
		case *demangle.ExprList:
			flat = append(flat, flatten(p.Exprs)...)
		case *demangle.ArgumentPack:
			flat = append(flat, flatten(p.Args)...)
		default:
			flat = append(flat, p)
		}
	}
	return flat
}

// overloadSuffix spells the parameter types as words, which tell f from its overloads.
func (f cxxFunc) overloadSuffix() string {
	words := []string{"Of"}
	for _, p := range f.params {
		words = append(words, strings.NewReplacer("*", " ptr", "&", " ref").Replace(cxxText(p)))
	}
	if len(f.params) == 0 {
		words = append(words, "void")
	}
	return Exported(strings.Join(words, " "))
}

// cxxParamType returns the Go type for a parameter, or nil if its C++ type does not settle it.
func cxxParamType(t demangle.AST, addressSize int) Type {
	if target := cxxTarget(t); target != nil {
		return sliceOf(cxxValueType(target, addressSize))
	}
	return cxxValueType(t, addressSize)
}

// cxxTarget returns what a pointer or a reference points to, and nil for any other type.
func cxxTarget(t demangle.AST) demangle.AST {
	switch t := t.(type) {
	case *demangle.TypeWithQualifiers:
		return cxxTarget(t.Base)
	case *demangle.PointerType:
		return t.Base
	case *demangle.ReferenceType:
		return t.Base
	}
	return nil
}

// cxxValueType returns the Go type that is laid out as t is, or nil if none is known to be.
func cxxValueType(t demangle.AST, addressSize int) Type {
	if qualified, ok := t.(*demangle.TypeWithQualifiers); ok {
		return cxxValueType(qualified.Base, addressSize)
	}
	if target := cxxTarget(t); target != nil {
		// A ptx.Ptr takes 8 bytes, so it cannot stand for a stored 32-bit address.
		if elem := cxxValueType(target, addressSize); elem != nil && addressSize == 8 {
			return pointer{elem}
		}
		return nil
	}
	name := cxxText(t)
	if known := cxxTypes[name]; known != nil {
		return known
	}
	if vector := cudaVector.FindStringSubmatch(name); vector != nil && vectorElems[vector[1]] != nil {
		n, _ := strconv.Atoi(vector[2])
		return array{n, vectorElems[vector[1]]}
	}
	return nil
}

// cxxTypes takes long to be 64 bits wide, as it is outside Windows.
// Where a scalar's size then differs from its parameter's, use decides.
var cxxTypes = map[string]Type{
	"bool": boolType, "char": basic{"", "byte", 1}, "signed char": int8Type, "unsigned char": uint8Type,
	"short": int16Type, "unsigned short": uint16Type, "int": int32Type, "unsigned int": uint32Type,
	"long": int64Type, "unsigned long": uint64Type, "long long": int64Type, "unsigned long long": uint64Type,
	"float": float32Type, "double": float64Type,
	"half": float16Type, "_Float16": float16Type, "__half": float16Type, "__half2": array{2, float16Type},
	"__nv_bfloat16": bfloat16Type, "__nv_bfloat162": array{2, bfloat16Type},
	"dim3": array{3, uint32Type},
}

var (
	cudaVector  = regexp.MustCompile(`^([a-z]+)([1-4])$`)
	vectorElems = map[string]Type{
		"char": int8Type, "uchar": uint8Type, "short": int16Type, "ushort": uint16Type,
		"int": int32Type, "uint": uint32Type, "long": int64Type, "ulong": uint64Type,
		"longlong": int64Type, "ulonglong": uint64Type, "float": float32Type, "double": float64Type,
	}
)
