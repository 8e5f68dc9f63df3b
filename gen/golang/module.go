package golang

import (
	"fmt"

	"github.com/dave/jennifer/jen"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

const (
	abiPath   = "github.com/ptxgo/ptxgo/runtime/abi"
	arithPath = "github.com/ptxgo/ptxgo/runtime/arith"
)

// Module prints one planned module. Like any pass, its methods panic if that breaks the rules of package ssa.
type Module struct {
	source *ssa.Module
	prefix string
	taken  namer
	names  map[*ssa.Func]string
	exits  map[*ssa.Func]bool
}

// New returns the printer of a module. Every name that it declares starts with prefix and "PTX",
// so that several modules can share a package.
func New(source *ssa.Module, prefix string) *Module {
	m := &Module{source: source, prefix: prefix, taken: newNamer(), names: map[*ssa.Func]string{}, exits: exiting(source.Planned)}
	for _, kernel := range source.Kernels {
		m.names[kernel.Go.Func] = m.name(kernel.Name, "")
	}
	for _, fn := range source.Planned {
		m.names[fn] = m.name(fn.Name, "")
	}
	return m
}

// Descriptor returns the name of the module's abi.Module variable.
func (m *Module) Descriptor() string { return m.prefix + "PTX" }

func (m *Module) name(ptxName, suffix string) string {
	return m.Descriptor() + "_" + m.taken.fresh(identifier(ptxName)+suffix, "function")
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
