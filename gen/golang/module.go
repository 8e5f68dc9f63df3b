package golang

import (
	"cmp"
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

const (
	abiPath   = "github.com/ptxgo/ptxgo/runtime/abi"
	arithPath = "github.com/ptxgo/ptxgo/runtime/arith"
)

// Module prints one module, a kernel at a time. Like any pass, its methods panic if that breaks the rules of package ssa.
// They may be called at the same time.
type Module struct {
	source  *ssa.Module
	prefix  string
	aliases map[*ssa.Kernel]Alias
	kernels map[*ssa.Kernel]kernelPlace
	names   map[*ssa.Func]string // of the device functions
	exits   map[*ssa.Func]bool
	anchors []*anchor // in order of line
}

// kernelPlace is where a kernel is in the generated package.
type kernelPlace struct {
	index  int    // in the descriptor
	symbol string // of its portable function, with which those of all its others start
}

// An Alias is how Go's side knows a kernel. What it leaves empty keeps its name from the PTX.
type Alias struct {
	Name   string   // for its faults, and for its functions, which profiles show
	Params []string // for its faults
}

// New returns the printer of a module, whose device functions must have been planned. Every name that it declares starts with prefix
// and "PTX", so that several modules can share a package. If prefix starts with an underscore, no local variable can hide one of those.
func New(source *ssa.Module, prefix string, aliases map[*ssa.Kernel]Alias) *Module {
	m := &Module{
		source: source, prefix: prefix, aliases: aliases,
		kernels: map[*ssa.Kernel]kernelPlace{}, names: map[*ssa.Func]string{}, exits: exiting(source.Planned),
	}
	taken := newNamer()
	symbol := func(name string) string {
		return m.Descriptor() + "_" + taken.fresh(clearOfSuffixes.Replace(identifier(name)), "function")
	}
	for i, kernel := range source.Kernels {
		m.kernels[kernel] = kernelPlace{i, symbol(m.kernelName(kernel))}
	}
	for _, fn := range source.Planned {
		m.names[fn] = symbol(fn.Name)
	}
	m.placeAnchors()
	return m
}

// clearOfSuffixes keeps a name from being that of another kernel's function in lanes, so each kernel can name those alone.
var clearOfSuffixes = strings.NewReplacer(lanesSuffix, "_Lanes", callOutSuffix, "_Callout")

func (m *Module) kernelName(k *ssa.Kernel) string { return cmp.Or(m.aliases[k].Name, k.Name) }

// Descriptor returns the name of the module's abi.Module variable.
func (m *Module) Descriptor() string { return m.prefix + "PTX" }

// Portable returns the function that runs a planned kernel on every GOARCH.
func (m *Module) Portable(k *ssa.Kernel) Source {
	if k.Go.Plan == ssa.Loops {
		return m.declare(m.kernels[k].symbol, k.Go.Func, k, blockFunction, "runs one block of the kernel")
	}
	return m.declare(m.kernels[k].symbol, k.Go.Func, k, threadFunction, "runs one thread of the kernel")
}

// DeviceFunction returns one of the module's planned functions.
func (m *Module) DeviceFunction(fn *ssa.Func) Source {
	return m.declare(m.names[fn], fn, nil, deviceFunction, "is a device function")
}

// Tables returns the descriptor and the table of lines. All code must have been printed, and kernels need no longer have any.
func (m *Module) Tables() Source {
	return Render(func(f *jen.File) {
		f.Commentf("%s describes the module to the runtime.", m.Descriptor())
		f.Var().Id(m.Descriptor()).Op("=").Add(m.descriptor()).Line()
		m.declareAnchors(f)
	})
}

// declare prints fn, which is part of a kernel unless that is nil.
func (m *Module) declare(name string, fn *ssa.Func, kernel *ssa.Kernel, role role, purpose string) Source {
	start := fn.Pos
	if kernel != nil {
		start = kernel.Pos
	}
	return Render(func(f *jen.File) {
		f.Commentf("%s %s.", name, purpose)
		f.Add(m.function(name, fn, role, m.linesFrom(start.Line)))
	})
}
