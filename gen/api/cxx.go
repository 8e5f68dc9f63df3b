package api

import (
	"regexp"
	"slices"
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

	inline    []string // the namespaces that the source declares inline
	fullName  string   // the name with its inline namespaces, or the symbol if that has a hash in it
	isPrivate bool     // the symbol has a hash that keeps it apart from those of other files
}

// maxDemangled bounds the text of a demangled name, as a power of two: substitutions can double it at each step.
const maxDemangled = 16

var (
	// decorations are parts of a name that a compiler adds, and that may change when the source does not.
	decorations = regexp.MustCompile(`\[abi:[^\]]*\]|(\(anonymous namespace\)|_INTERNAL_\w+)::`)
	qualifier   = regexp.MustCompile(`\w+::`)
	// A symbol does not say which of its namespaces are inline. These are the ones in which CUB, Thrust
	// and the standard libraries put their versions and architectures.
	versionNamespace = regexp.MustCompile(`^((CUB|THRUST|_V)_\d+_\w+|__(v|cxx|ndk)?\d+)$`)
	// With relocatable device code, nvcc puts a hash of the file's path before a static name, and clang puts one after.
	nvccStatic  = regexp.MustCompile(`^__nv_static_(\d+)_`)
	clangStatic = regexp.MustCompile(`__(intern|static)__[0-9a-f]*$`)
)

// demangled parses symbol. For a symbol that is not mangled, it returns that as the name.
func demangled(symbol string, inline []string) cxxFunc {
	bare := withoutHash(symbol)
	f := cxxFunc{name: bare, fullName: symbol, inline: inline, isPrivate: bare != symbol}
	tree, err := demangle.ToAST(bare, demangle.NoClones)
	if err != nil {
		return f
	}
	name := tree
	if typed, ok := tree.(*demangle.Typed); ok {
		name = typed.Name
		if signature, ok := typed.Type.(*demangle.FunctionType); ok {
			f.params = flatten(signature.Args)
		}
	}
	f.declaration, f.name = f.text(tree), f.text(name)
	if !f.isPrivate {
		f.fullName = cxxText(name)
	}
	return f
}

func withoutHash(symbol string) string {
	if match := nvccStatic.FindStringSubmatch(symbol); match != nil {
		if n, err := strconv.Atoi(match[1]); err == nil && n < len(symbol)-len(match[0])-1 {
			return symbol[len(match[0])+n+1:]
		}
	}
	return clangStatic.ReplaceAllString(symbol, "")
}

func cxxText(tree demangle.AST) string {
	return decorations.ReplaceAllString(demangle.ASTToString(tree, demangle.MaxLength(maxDemangled)), "")
}

// text returns tree as the source would spell it, which is without inline namespaces.
func (f cxxFunc) text(tree demangle.AST) string {
	return qualifier.ReplaceAllStringFunc(cxxText(tree), func(q string) string {
		if name := strings.TrimSuffix(q, "::"); versionNamespace.MatchString(name) || slices.Contains(f.inline, name) {
			return ""
		}
		return q
	})
}

// goName returns the Go name that f has unless it is overloaded.
func (f cxxFunc) goName() string { return shortened(Exported(f.name), f.name) }

// overloadName returns the Go name that f has among overloads, with its parameter types spelt as words.
func (f cxxFunc) overloadName() string {
	words := []string{"Of"}
	for _, p := range f.params {
		words = append(words, strings.NewReplacer("*", " ptr", "&", " ref").Replace(f.text(p)))
	}
	if len(f.params) == 0 {
		words = append(words, "void")
	}
	return shortened(unreserved(Exported(f.name), "Kernel")+Exported(strings.Join(words, " ")), f.name)
}

// unqualified returns the name that a type or an enumerator has within its scope, given one that may be mangled.
func unqualified(name string) string { return lastElement(demangled(name, nil).name) }

// lastElement returns "c<a::b>" for "a::b::c<a::b>".
func lastElement(name string) string {
	depth := 0
	for i := len(name) - 1; i > 0; i-- {
		switch {
		case strings.IndexByte(">)}", name[i]) >= 0:
			depth++
		case strings.IndexByte("<({", name[i]) >= 0:
			depth--
		case depth == 0 && name[i-1:i+1] == "::":
			return name[i+1:]
		}
	}
	return name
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
	return cxxNamedType(cxxText(t))
}

// cxxNamedType returns the Go type for a type of C++ or of CUDA's headers, or nil for any other name.
func cxxNamedType(name string) Type {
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
	"bool": boolType, "char": byteType, "signed char": int8Type, "unsigned char": uint8Type,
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
