package golang

import (
	"cmp"
	"fmt"

	"github.com/dave/jennifer/jen"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

const (
	abiPath   = "github.com/ptxgo/ptxgo/runtime/abi"
	arithPath = "github.com/ptxgo/ptxgo/runtime/arith"
)

// Module prints one planned module. Like any pass, its methods panic if that breaks the rules of package ssa.
// They may be called at the same time.
type Module struct {
	source  *ssa.Module
	prefix  string
	aliases map[*ssa.Kernel]Alias
	taken   *namer
	names   map[*ssa.Func]string
	exits   map[*ssa.Func]bool
}

// An Alias is how Go's side knows a kernel. What it leaves empty keeps its name from the PTX.
type Alias struct {
	Name   string   // for its faults, and for its functions, which profiles show
	Params []string // for its faults
}

// New returns the printer of a module. Every name that it declares starts with prefix and "PTX", so that several
// modules can share a package. If prefix starts with an underscore, no local variable can hide one of those.
func New(source *ssa.Module, prefix string, aliases map[*ssa.Kernel]Alias) *Module {
	m := &Module{
		source: source, prefix: prefix, aliases: aliases,
		taken: newNamer(), names: map[*ssa.Func]string{}, exits: exiting(source.Planned),
	}
	for _, kernel := range source.Kernels {
		m.name(kernel.Go.Func, m.kernelName(kernel), "")
	}
	for _, fn := range source.Planned {
		m.name(fn, fn.Name, "")
	}
	for _, kernel := range source.Kernels {
		m.nameLanes(kernel)
	}
	return m
}

func (m *Module) kernelName(k *ssa.Kernel) string { return cmp.Or(m.aliases[k].Name, k.Name) }

// Symbol returns the name of a function in the generated package.
func (m *Module) Symbol(fn *ssa.Func) string { return m.names[fn] }

// Descriptor returns the name of the module's abi.Module variable.
func (m *Module) Descriptor() string { return m.prefix + "PTX" }

func (m *Module) name(fn *ssa.Func, base, suffix string) {
	m.names[fn] = m.Descriptor() + "_" + m.taken.fresh(identifier(base)+suffix, "function")
}

// Portable adds to f the descriptor, and the functions that run on every GOARCH.
func (m *Module) Portable(f *jen.File) {
	importNames(f)
	f.Commentf("%s describes the module to the runtime.", m.Descriptor())
	f.Var().Id(m.Descriptor()).Op("=").Add(m.descriptor()).Line()
	for _, kernel := range m.source.Kernels {
		if kernel.Go.Plan == ssa.Loops {
			m.declare(f, kernel.Go.Func, blockFunction, fmt.Sprintf("runs one block of the kernel at line %d", kernel.Pos.Line))
		} else {
			m.declare(f, kernel.Go.Func, threadFunction, fmt.Sprintf("runs one thread of the kernel at line %d", kernel.Pos.Line))
		}
	}
	for _, fn := range m.source.Planned {
		m.declare(f, fn, deviceFunction, fmt.Sprintf("is the device function at line %d", fn.Pos.Line))
	}
}

func importNames(f *jen.File) { f.ImportNames(map[string]string{abiPath: "abi", arithPath: "arith"}) }

func (m *Module) declare(f *jen.File, fn *ssa.Func, role role, purpose string) {
	f.Commentf("%s %s.", m.names[fn], purpose)
	f.Add(m.function(fn, role)).Line()
}
