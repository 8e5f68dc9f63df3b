// Package api decides how Go calls the kernels of a module, and prints that typed API.
//
// A kernel's name and parameter types come from its signature if the user gave one, else from its CUDA source, else from
// its mangled C++ name, else from how it uses each parameter. Other packages import the result,
// so the rules in this package must give the same answers in every version of ptxgo.
package api

import (
	"fmt"
	"go/constant"
	"strings"

	"github.com/ptxgo/ptxgo/compiler/ssa"
	"github.com/ptxgo/ptxgo/compiler/syntax"
	"github.com/ptxgo/ptxgo/gen/cuda"
)

// A Kernel is the Go view of a kernel.
type Kernel struct {
	*ssa.Kernel
	GoName string
	// PlainName is the GoName that a kernel would have without its overloads or namesakes. It is empty if it has none.
	PlainName string
	// Declaration is the C++ declaration, if the kernel's name is mangled.
	Declaration string
	// Args has an entry for each of the kernel's parameters.
	Args []Param
	// Shared is the dynamic shared memory of every launch, or nil if the caller chooses it.
	Shared *int

	shared
	signature   *Signature
	comment     string // from the source
	fromSource  bool
	isStatic    bool // it is private to its file, as C++ has it
	isTemplate  bool
	ranges      []basic // for each parameter, the integer type that C++ gives it, if any
	aliases     []string
	uses        []use
	addressSize int
}

// A Param is a parameter of a Go function, or a constant that is passed in place of one.
type Param struct {
	Name     string
	Type     Type           // nil for a constant
	Constant constant.Value // in a Kernel, the argument's bits as an unsigned integer
}

// Aliases returns the names by which a user may refer to the kernel with the given PTX name: that name,
// the C++ name with and without its template arguments, and the Go names that it has alone and among overloads.
// The C++ name may also be written with its inline namespaces.
func (m *Module) Aliases(symbol string) []string {
	cxx := m.demangled(symbol)
	aliases := []string{symbol, unreserved(cxx.goName(), "Kernel")}
	for _, name := range []string{cxx.name, cxx.fullName} {
		template, _, _ := strings.Cut(name, "<")
		aliases = append(aliases, Normalize(name), template, Exported(name))
	}
	if cxx.declaration != "" {
		aliases = append(aliases, cxx.overloadName())
	}
	return aliases
}

func (m *Module) demangled(symbol string) cxxFunc {
	var inline []string
	for _, u := range m.Units {
		inline = append(inline, u.Inline...)
	}
	return demangled(symbol, inline)
}

// SourceName returns the name that the kernel with the given PTX name had in its source, without spaces.
func SourceName(symbol string) string { return Normalize(demangled(symbol, nil).name) }

// Normalize returns a name that a user wrote in the form that [Module.Aliases] has.
func Normalize(name string) string { return strings.ReplaceAll(name, " ", "") }

// A Module is the Go view of a compiled module.
type Module struct {
	*ssa.Module
	Name    string // what its exported type is named after
	Kernels []*Kernel
	Untyped bool         // it has no functions or methods for its kernels
	Units   []*cuda.Unit // what its CUDA source declares, where that is known

	definitions []*definition
	variables   []variable
}

// Describe fills m.Kernels, given the file that m was compiled from.
// Overloads are counted in the file, so that a name does not depend on which kernels were picked.
func (m *Module) Describe(file *syntax.File) {
	entries := map[string]*syntax.Func{}
	overloads := map[string]int{}
	for _, decl := range file.Decls {
		if f, ok := decl.(*syntax.Func); ok && f.Entry && f.Body != nil {
			entries[f.Name] = f
			overloads[m.demangled(f.Name).name]++
		}
	}
	for _, k := range m.Module.Kernels {
		cxx := m.demangled(k.Name)
		kernel := &Kernel{Kernel: k, GoName: unreserved(cxx.goName(), "Kernel"), Declaration: cxx.declaration, aliases: m.Aliases(k.Name)}
		kernel.isStatic = cxx.isPrivate || cxx.declaration != "" && entries[k.Name].Linkage == syntax.Internal
		kernel.isTemplate = strings.HasSuffix(cxx.name, ">")
		if overloads[cxx.name] > 1 && cxx.declaration != "" {
			kernel.PlainName, kernel.GoName = kernel.GoName, cxx.overloadName()
		}
		kernel.infer(cxx, findUses(entries[k.Name]), m.AddressBits/8)
		m.Kernels = append(m.Kernels, kernel)
	}
	for _, u := range m.Units {
		m.useSource(u)
	}
}

// isInstance reports whether k is one that a header gives to every file that uses it. A linker would keep one copy.
func (k *Kernel) isInstance() bool { return k.isTemplate && !k.isStatic }

func (k *Kernel) isSameInstance(other *Kernel) bool {
	return k.isInstance() && other.isInstance() && k.Declaration == other.Declaration
}

func (k *Kernel) infer(cxx cxxFunc, uses []use, addressSize int) {
	k.uses, k.addressSize, k.ranges = uses, addressSize, make([]basic, len(k.Params))
	for i, p := range k.Params {
		var t Type
		// Numba mangles names too, but passes an array as several parameters.
		if len(cxx.params) == len(k.Params) {
			t = cxxParamType(cxx.params[i], addressSize)
		}
		// In C++ a texture or a surface is an unsigned long long.
		if t == nil || !k.fits(t, p) || t == uint64Type && uses[i].handle != nil {
			t = uses[i].goType(p, addressSize)
		} else {
			k.ranges[i] = integerOf(t)
		}
		k.Args = append(k.Args, Param{Name: fmt.Sprint("p", i), Type: t})
	}
}

// fits reports whether a value of type t may be passed for p, as far as is known before the package is built.
func (k *Kernel) fits(t Type, p ssa.Param) bool {
	size := t.size(k.addressSize)
	return size == 0 || size == p.Size
}

// PTXType returns the type that p is declared with, such as ".u64" or ".b8[24]".
func PTXType(p ssa.Param) string {
	if p.Array {
		return fmt.Sprintf(".b8[%d]", p.Size)
	}
	return "." + p.Type
}
