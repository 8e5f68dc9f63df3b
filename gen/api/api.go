// Package api decides how Go calls the kernels of a module, and prints that typed API.
//
// A kernel's name and parameter types come from its signature if the user gave one, else from its mangled
// C++ name, else from how it uses each parameter. Other packages import the result, so the rules
// in this package must give the same answers in every version of ptxgo.
package api

import (
	"errors"
	"fmt"
	"go/constant"
	"math"
	"slices"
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

// Aliases returns the names by which a user may refer to the kernel with the given PTX name:
// that name, the C++ name with and without its template arguments, and the Go name made from it.
func Aliases(symbol string) []string {
	source := demangled(symbol).name
	template, _, _ := strings.Cut(source, "<")
	return []string{symbol, Normalize(source), template, kernelName(source)}
}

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
		kernel := &Kernel{Kernel: k, GoName: kernelName(cxx.name), Declaration: cxx.declaration}
		if overloads[cxx.name] > 1 && cxx.declaration != "" {
			kernel.PlainName, kernel.GoName = kernel.GoName, kernel.GoName+cxx.overloadSuffix()
		}
		kernel.aliases = append(Aliases(k.Name), kernel.GoName)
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

// Apply gives a signature to the one kernel that it names among candidates.
func (s *Signature) Apply(candidates []*Kernel) error {
	matches := slices.DeleteFunc(slices.Clone(candidates), func(k *Kernel) bool {
		return !slices.Contains(k.aliases, Normalize(s.Kernel))
	})
	if exact := slices.DeleteFunc(slices.Clone(matches), func(k *Kernel) bool { return k.Name != s.Kernel }); len(exact) > 0 {
		matches = exact
	}
	switch {
	case len(matches) == 0:
		return s.errorf("there is no kernel %s; `ptxgo info` lists them", s.Kernel)
	case len(matches) > 1:
		return s.errorf("%s could be %s or %s; write the PTX name, or put the input's file name and a colon before it",
			s.Kernel, matches[0].Name, matches[1].Name)
	case matches[0].signature != nil:
		return s.errorf("%s already has the signature %q", matches[0].Name, matches[0].signature)
	}
	if err := matches[0].apply(s); err != nil {
		return s.errorf("%w", err)
	}
	return nil
}

func (k *Kernel) apply(s *Signature) error {
	k.signature, k.Shared = s, s.shared
	if s.goName != "" {
		k.GoName, k.PlainName = s.goName, ""
	}
	if s.params == nil {
		return nil
	}
	if len(s.params) > len(k.Params) {
		return fmt.Errorf("%s has only %d parameters", k.Name, len(k.Params))
	}
	for i, p := range k.Params {
		given := Param{Constant: constant.MakeInt64(0)}
		if i < len(s.params) {
			given = s.params[i]
		} else if k.uses[i].read {
			return fmt.Errorf("%s has %d parameters, and only trailing ones that it never reads may be left out", k.Name, len(k.Params))
		}
		var err error
		if k.Args[i], err = k.bind(given, p, k.Args[i].Type); err != nil {
			return fmt.Errorf("parameter %d is %s: %w", i+1, PTXType(p), err)
		}
	}
	return nil
}

// bind checks what a signature gives for p, whose type would otherwise be inferred.
func (k *Kernel) bind(given Param, p ssa.Param, inferred Type) (Param, error) {
	if given.Constant != nil {
		bits, err := constantBits(given.Constant, p, inferred == float32Type || inferred == float64Type)
		return Param{Constant: constant.MakeUint64(bits)}, err
	}
	if !k.fits(given.Type, p) {
		return given, fmt.Errorf("%s %s takes %d bytes, not %d", given.Name, given.Type, given.Type.size(k.addressSize), p.Size)
	}
	// Bits of the right size but the wrong kind would be misread in silence.
	_, isSlice := given.Type.(slice)
	_, isBasic := given.Type.(basic)
	givenFloat := given.Type == float32Type || given.Type == float64Type
	if !p.Array && p.Type[0] != 'b' && (isBasic || isSlice) && givenFloat != isFloat(p.Type) {
		return given, fmt.Errorf("%s cannot be %s", given.Name, given.Type)
	}
	return given, nil
}

// constantBits returns the bits that pass value for p.
func constantBits(value constant.Value, p ssa.Param, float bool) (uint64, error) {
	if float || value.Kind() == constant.Float && (p.Type == "b32" || p.Type == "b64") {
		f, _ := constant.Float64Val(value)
		if p.Size == 8 {
			return math.Float64bits(f), nil
		}
		if math.Abs(f) <= math.MaxFloat32 {
			return uint64(math.Float32bits(float32(f))), nil
		}
	} else if value.Kind() == constant.Int && (p.Size <= 8 && !strings.HasPrefix(p.Type, "f") || constant.Sign(value) == 0) {
		mask := uint64(math.MaxUint64) >> max(64-8*p.Size, 0)
		if n, ok := constant.Uint64Val(value); ok && n <= mask {
			return n, nil
		}
		if n, ok := constant.Int64Val(value); ok && n < 0 && uint64(^n) <= mask>>1 {
			return uint64(n) & mask, nil
		}
	}
	return 0, errors.New("it cannot hold " + value.String())
}

// PTXType returns the type that p is declared with, such as ".u64" or ".b8[24]".
func PTXType(p ssa.Param) string {
	if p.Array {
		return fmt.Sprintf(".b8[%d]", p.Size)
	}
	return "." + p.Type
}
