// Package gen turns CUDA source and build products into the files of a Go package. The ptxgo command is a thin user of it.
//
// [Generate] finds the PTX in each input, compiles it with package compiler, and prints for each module
//
//	NAME_ptx.go        the typed API, and the kernels in portable Go
//	NAME_ptx_amd64.s   the kernels with their threads in vector lanes
//	NAME_ptx_amd64.go  the Go side of the assembly
//	NAME_ptx_arm64.s   the same two for arm64
//	NAME_ptx_arm64.go
//	NAME.ptx           if the input is CUDA source, its PTX and what it declares
//
// The same inputs and options give the same bytes on every run. The packages below gen are not public API.
package gen

import (
	"cmp"
	"errors"
	"fmt"
	"go/token"

	"github.com/ptxgo/ptxgo/compiler/container"
)

// Options controls generation. The zero value generates every kernel into a package called kernels.
type Options struct {
	// Package is the name of the Go package.
	Package string
	// Dir is the folder that the package is for. If it is set, generated files say where their input lies from there,
	// which helps [Package.Write] to tell inputs of the same name apart. It is also where the PTX of CUDA source
	// is looked for, and the types that earlier runs have declared.
	Dir string
	// Name replaces the input's name in the names of files and of the module's type. It needs a single input, or linked ones.
	Name string
	// Arch picks the PTX for one architecture from a fatbin: 80 for sm_80.
	// If it is 0, the newest that can be translated is taken. CUDA source is compiled for it, or else for sm_80.
	Arch int
	// Variant completes Arch, for sm_90a and the like.
	Variant container.Variant
	// Kernels picks kernels by their PTX, C++ or Go names, in which * stands for any text and ? for one character.
	// If it is empty, all are generated.
	Kernels []string
	// AllVariables keeps the variables that only the kernels which are left out could use.
	AllVariables bool
	// SkipRefused leaves out the kernels that cannot be translated, where they would be an error.
	SkipRefused bool
	// Link joins all the inputs into one module. Without it, only those are joined of which one uses what another defines.
	Link bool
	// Signatures name kernels and type their parameters, as in "saxpy(n int32, a float32, x, y []float32)".
	Signatures []string
	// SignatureFiles are the paths of files with a signature on each line.
	SignatureFiles []string
	// Untyped leaves out the function and methods of each kernel, which can still be launched by name.
	Untyped bool

	// Compiler is the nvcc or clang that compiles CUDA source. If it is empty, one is looked for.
	Compiler string
	// CompilerFlags are passed to that.
	CompilerFlags []string
	// Warn, if it is not nil, is given that compiler's warnings. Its calls do not overlap.
	Warn func(text string)

	// Sanitize adds NAME_ptx_sanitize.go, with code that looks for races and other mistakes as it runs.
	// The build tag [SanitizeTag] selects it.
	Sanitize bool

	// Plan is the fastest plan that a kernel may get. If it is 0, any is allowed.
	Plan Plan
	// Targets are the vector units to write assembly for, by the names that [Targets] gives. If it is nil, all are.
	// A CPU that has none of them, or a block that suits none, runs the portable Go.
	Targets []string
	// NoOptimise runs only the passes that are required.
	NoOptimise bool
	// Packed keeps the Go and assembly files out of [Package.Files]. [Package.Write] and [Package.Stale] work as usual,
	// and memory then follows the largest kernel, and not the size of the output.
	Packed bool
	// Verify checks the compiler's intermediate code after each pass, which helps to place a bug in ptxgo.
	Verify bool
	// Keep is a folder in which to save the extracted PTX, and the intermediate code after each pass.
	Keep string
	// Progress, if it is not nil, is told of each step as the work goes on. Its calls do not overlap.
	Progress func(step string)

	survey  bool // kernels are to be described, and need no code
	explain bool // their lines are
}

func (o *Options) progress(format string, args ...any) {
	if o.Progress != nil {
		o.Progress(fmt.Sprintf(format, args...))
	}
}

// A File is a generated file.
type File struct {
	Name string // without a folder
	Data []byte
}

// A Package is the generated part of a Go package.
type Package struct {
	Name  string // in its package clause
	Files []File // any PTX made from CUDA source; then those of each module in turn, in order of name

	packed   []output // the files that Options.Packed keeps out of Files
	modules  []*module
	declared map[string]string // what each exported name stands for
}

// Generate compiles the inputs and prints their files, which [Package.Write] can then save.
// It writes nothing itself, except under [Options.Keep].
func Generate(inputs []Input, opts Options) (*Package, error) {
	name := cmp.Or(opts.Package, "kernels")
	if !isPackageName(name) {
		return nil, fmt.Errorf("%q cannot be the name of a Go package", name)
	}
	p, err := load(inputs, &opts)
	if err != nil {
		return nil, err
	}
	p.Name, p.declared = name, map[string]string{}
	if err := p.declare(); err != nil {
		return nil, err
	}
	for _, m := range p.modules {
		files, err := m.generate(p.Name, &opts)
		if err != nil {
			return nil, err
		}
		if opts.Sanitize {
			checked, err := m.generateChecked(p.Name, &opts)
			if err != nil {
				return nil, err
			}
			files = append(files, checked)
		}
		for _, f := range files {
			if opts.Packed {
				p.packed = append(p.packed, f)
			} else {
				p.Files = append(p.Files, f.file())
			}
		}
	}
	return p, nil
}

func isPackageName(name string) bool { return token.IsIdentifier(name) && name != "_" }

// declare claims the exported names of the modules, and reports each kernel or module whose name is taken.
func (p *Package) declare() error {
	var clashes []error
	reported := map[string]bool{}
	for _, m := range p.modules {
		for _, d := range m.Declarations() {
			if other, taken := p.declared[d.Name]; !taken {
				p.declared[d.Name] = d.What
			} else if !reported[d.Remedy] {
				reported[d.Remedy] = true
				clashes = append(clashes, fmt.Errorf("%s and %s are both called %s in Go; %s", other, d.What, d.Name, d.Remedy))
			}
		}
	}
	return errors.Join(clashes...)
}

// Loaders returns the names of the generated functions that load each module on a device, such as LoadSaxpyModule.
// They are for a program that generates a caller too.
func (p *Package) Loaders() []string {
	var names []string
	for _, m := range p.modules {
		names = append(names, m.LoaderName())
	}
	return names
}
