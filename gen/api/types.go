package api

import (
	"fmt"

	"github.com/dave/jennifer/jen"
)

const (
	ptxPath = "github.com/ptxgo/ptxgo/runtime/ptx"
	abiPath = "github.com/ptxgo/ptxgo/runtime/abi"
)

// A Type is the Go type of a parameter. Its String method gives it as a signature spells it.
type Type interface {
	fmt.Stringer
	code() *jen.Statement
	// size returns the bytes that the kernel receives, or 0 if ptxgo cannot know.
	size(addressSize int) int
}

type (
	// basic is a predeclared type, or one of package ptx.
	basic struct {
		pkg, name string
		bytes     int
	}
	// declared is a type that the user declares in the generated package.
	declared string
	// array is passed by value.
	array struct {
		len  int
		elem Type
	}
	// slice is passed as the address of its first element.
	slice struct {
		elem     Type
		readOnly bool
	}
	// pointer is ptx.Ptr[elem].
	pointer struct{ elem Type }
	// machineInt is int or uint, which is checked at each launch against the range of the type that it is passed as.
	machineInt struct {
		unsigned bool
		passedAs basic
	}
	// untyped is any: a slice, a ptx.Ptr or a value of the right size, checked at each launch.
	untyped struct{}
)

var (
	boolType     = basic{"", "bool", 1}
	byteType     = basic{"", "byte", 1}
	int8Type     = basic{"", "int8", 1}
	int16Type    = basic{"", "int16", 2}
	int32Type    = basic{"", "int32", 4}
	int64Type    = basic{"", "int64", 8}
	uint8Type    = basic{"", "uint8", 1}
	uint16Type   = basic{"", "uint16", 2}
	uint32Type   = basic{"", "uint32", 4}
	uint64Type   = basic{"", "uint64", 8}
	float32Type  = basic{"", "float32", 4}
	float64Type  = basic{"", "float64", 8}
	float16Type  = basic{ptxPath, "Float16", 2}
	bfloat16Type = basic{ptxPath, "BFloat16", 2}

	textureType   = basic{ptxPath, "Texture", 8}
	surfaceType   = basic{ptxPath, "Surface", 8}
	tensorMapType = basic{ptxPath, "TensorMap", 128}

	complex64Type  = basic{"", "complex64", 8}
	complex128Type = basic{"", "complex128", 16}

	basicTypes = []basic{
		boolType, int8Type, int16Type, int32Type, int64Type, uint8Type, uint16Type, uint32Type, uint64Type,
		float32Type, float64Type, float16Type, bfloat16Type, complex64Type, complex128Type,
		byteType, {"", "rune", 4}, textureType, surfaceType, tensorMapType,
	}
)

func (t basic) String() string {
	if t.pkg != "" {
		return "ptx." + t.name
	}
	return t.name
}

func (t slice) String() string {
	if t.readOnly {
		return "const []" + t.elem.String()
	}
	return "[]" + t.elem.String()
}

func (t machineInt) String() string {
	if t.unsigned {
		return "uint"
	}
	return "int"
}

func (t declared) String() string { return string(t) }
func (t array) String() string    { return fmt.Sprintf("[%d]%s", t.len, t.elem) }
func (t pointer) String() string  { return "ptx.Ptr[" + t.elem.String() + "]" }
func (untyped) String() string    { return "any" }

func (t basic) code() *jen.Statement {
	if t.pkg != "" {
		return jen.Qual(t.pkg, t.name)
	}
	return jen.Id(t.name)
}
func (t machineInt) code() *jen.Statement { return jen.Id(t.String()) }
func (t declared) code() *jen.Statement   { return jen.Id(string(t)) }
func (t array) code() *jen.Statement      { return jen.Index(jen.Lit(t.len)).Add(t.elem.code()) }
func (t slice) code() *jen.Statement      { return jen.Index().Add(t.elem.code()) }
func (t pointer) code() *jen.Statement    { return jen.Qual(ptxPath, "Ptr").Types(t.elem.code()) }
func (untyped) code() *jen.Statement      { return jen.Any() }

func (t basic) size(int) int             { return t.bytes }
func (t machineInt) size(int) int        { return t.passedAs.bytes }
func (declared) size(int) int            { return 0 }
func (t array) size(addressSize int) int { return t.len * t.elem.size(addressSize) }
func (slice) size(addressSize int) int   { return addressSize }
func (pointer) size(addressSize int) int { return addressSize }
func (untyped) size(int) int             { return 0 }

// integerOf returns t if it is an integer type of a fixed size, and else the zero basic.
func integerOf(t Type) basic {
	if b, ok := t.(basic); ok && (b == integerType(b.bytes, false) || b == integerType(b.bytes, true)) {
		return b
	}
	return basic{}
}

// sliceOf returns the type for a pointer to elem, which is nil if it is not known.
func sliceOf(elem Type) Type {
	if elem == nil {
		return untyped{}
	}
	return slice{elem: elem}
}
