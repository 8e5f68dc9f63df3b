// Package api decides how Go calls the kernels of a module, and prints that typed API.
//
// A kernel's name and parameter types come from its signature if the user gave one, else from its mangled
// C++ name, else from how it uses each parameter. Other packages import the result, so the rules
// in this package must give the same answers in every version of ptxgo.
package api

import (
	"fmt"
	"go/constant"
	"strings"

	"github.com/ptxgo/ptxgo/compiler/ssa"
	"github.com/ptxgo/ptxgo/compiler/syntax"
)

// A Kernel is the Go view of a kernel.
type Kernel struct {
	*ssa.Kernel
	GoName string
	// PlainName is the GoName that an overloaded kernel would have if it were the only one, and else empty.
	PlainName string
	// Declaration is the C++ declaration, if the kernel's name is mangled.
	Declaration string
	// Args has an entry for each of the kernel's parameters.
	Args []Param
	// Shared is the dynamic shared memory of every launch, or nil if the caller chooses it.
	Shared *int

	signature   *Signature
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
func Aliases(symbol string) []string {
	cxx := demangled(symbol)
	template, _, _ := strings.Cut(cxx.name, "<")
	aliases := []string{symbol, Normalize(cxx.name), template, kernelName(cxx.name)}
	if cxx.declaration != "" {
		aliases = append(aliases, kernelName(cxx.name)+cxx.overloadSuffix())
	}
	return aliases
}

// SourceName returns the name that the kernel with the given PTX name had in its source, without spaces.
func SourceName(symbol string) string { return Normalize(demangled(symbol).name) }

// Normalize returns a name that a user wrote in the form that [Aliases] has.
func Normalize(name string) string { return strings.ReplaceAll(name, " ", "") }

// A Module is the Go view of a compiled module.
type Module struct {
	*ssa.Module
	Name    string // what its exported type is named after
	Kernels []*Kernel
	Untyped bool // it has no functions or methods for its kernels
}

// Describe fills m.Kernels, given the file that m was compiled from.
// Overloads are counted in the file, so that a name does not depend on which kernels were picked.
func (m *Module) Describe(file *syntax.File) {
	entries := map[string]*syntax.Func{}
	overloads := map[string]int{}
	for _, decl := range file.Decls {
		if f, ok := decl.(*syntax.Func); ok && f.Entry && f.Body != nil {
			entries[f.Name] = f
			overloads[demangled(f.Name).name]++
		}
	}
	for _, k := range m.Module.Kernels {
		cxx := demangled(k.Name)
		kernel := &Kernel{Kernel: k, GoName: kernelName(cxx.name), Declaration: cxx.declaration, aliases: Aliases(k.Name)}
		if overloads[cxx.name] > 1 && cxx.declaration != "" {
			kernel.PlainName, kernel.GoName = kernel.GoName, kernel.GoName+cxx.overloadSuffix()
		}
		kernel.infer(cxx, findUses(entries[k.Name]), m.AddressBits/8)
		m.Kernels = append(m.Kernels, kernel)
	}
}

func (k *Kernel) infer(cxx cxxFunc, uses []use, addressSize int) {
	k.uses, k.addressSize = uses, addressSize
	for i, p := range k.Params {
		var t Type
		// Numba mangles names too, but passes an array as several parameters.
		if len(cxx.params) == len(k.Params) {
			t = cxxParamType(cxx.params[i], addressSize)
		}
		// In C++ a texture is an unsigned long long.
		if t == nil || !k.fits(t, p) || t == uint64Type && uses[i].texture {
			t = uses[i].goType(p, addressSize)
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
