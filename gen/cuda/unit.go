// Package cuda makes PTX from CUDA source, and finds out what the source declares.
//
// It parses no C++. [Compile] runs nvcc or clang twice: once for the code, and once for debug information,
// which has the names and types. The result is one PTX file that ends in a record of those, in comments.
// [Read] gets the record back, so whoever has that file needs no CUDA compiler.
package cuda

// A Unit is what is known of a translation unit, besides its code.
type Unit struct {
	Build
	Inline    []string // the names of its inline namespaces
	Kernels   []Kernel
	Variables []Variable
	Types     []Type // each comes after those that it holds by value
}

// A Build says how a unit was compiled.
type Build struct {
	Compiler string   `json:"compiler"` // the program's name
	Flags    []string `json:"flags"`    // those that were not ptxgo's own
	Files    []File   `json:"-"`        // the source, and then the headers that are not the system's or the toolkit's
}

// A File is one that the compiler read.
type File struct {
	Path   string `json:"path"` // with slashes, from the source's folder
	Digest string `json:"sha256"`
}

// A Kernel is a __global__ function.
type Kernel struct {
	Symbol string  `json:"symbol"`
	Params []Param `json:"params,omitempty"`
	Doc    string  `json:"doc,omitempty"`
}

// A Param is a kernel's parameter. Its name may be empty, and the parameters of a pack share one.
type Param struct {
	Name string `json:"name,omitempty"`
	Type TypeID `json:"type"`
}

// A Variable is a __device__ or __constant__ variable outside any function.
type Variable struct {
	Symbol string `json:"symbol"`
	Type   TypeID `json:"type"`
	Doc    string `json:"doc,omitempty"`
}

// A TypeID is an index into [Unit.Types].
type TypeID int

// A Kind is a kind of [Type].
type Kind string

// The kinds of type.
const (
	Opaque   Kind = "opaque" // void, a function, an incomplete type, or anything else whose parts are not known
	Bool     Kind = "bool"
	Signed   Kind = "signed"
	Unsigned Kind = "unsigned"
	Float    Kind = "float"
	Enum     Kind = "enum"
	Struct   Kind = "struct"
	Union    Kind = "union"
	Pointer  Kind = "pointer" // or a reference
	Array    Kind = "array"
	Const    Kind = "const"
	Typedef  Kind = "typedef"
)

// A Type is a C++ type.
type Type struct {
	ID     TypeID       `json:"id"`
	Kind   Kind         `json:"kind"`
	Name   string       `json:"name,omitempty"` // without its namespace; nvcc mangles some
	Size   int          `json:"size,omitempty"` // in bytes, or 0 if it has none
	Elem   TypeID       `json:"elem,omitempty"` // of a Pointer, Array, Const or Typedef
	Fields []Field      `json:"fields,omitempty"`
	Values []Enumerator `json:"values,omitempty"`
	Doc    string       `json:"doc,omitempty"`
}

// A Field is a member of a struct or a union. A base class has no name, and nor has an anonymous struct or union.
type Field struct {
	Name   string `json:"name,omitempty"`
	Type   TypeID `json:"type"`
	Offset int    `json:"offset"`         // in bytes
	Bit    int    `json:"bit,omitempty"`  // the lowest bit of a bit field in the byte at Offset
	Bits   int    `json:"bits,omitempty"` // the width of a bit field
	Doc    string `json:"doc,omitempty"`
}

// An Enumerator is a named value of an enum.
type Enumerator struct {
	Name  string `json:"name"`
	Value int64  `json:"value"`
}

// Underlying returns the type that id stands for without typedefs and const, and whether it is const.
// An array of constants is const too.
func (u *Unit) Underlying(id TypeID) (t *Type, isConst bool) {
	for t = &u.Types[id]; t.Kind == Const || t.Kind == Typedef; t = &u.Types[t.Elem] {
		isConst = isConst || t.Kind == Const
	}
	if t.Kind == Array && !isConst {
		_, isConst = u.Underlying(t.Elem)
	}
	return t, isConst
}
