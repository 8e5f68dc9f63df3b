package golang

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// A helper is a Go function that the assembly of a plan relies on.
type helper struct {
	fn              *ssa.Func
	suffix, purpose string
}

// helpers returns those of one of a kernel's versions.
func helpers(plan *ssa.LanesPlan) []helper {
	all := []helper{{plan.Setup, "_setup", "fills the frame for a launch"}, {plan.Begin, "_begin", "fills the frame for a block"}}
	return slices.DeleteFunc(all, func(h helper) bool { return h.fn == nil })
}

// nameLanes names the functions of each version after the blocks that it suits, so that a change to one renames nothing in another.
func (m *Module) nameLanes(kernel *ssa.Kernel) {
	for _, plan := range kernel.Lanes {
		version := "_lanes"
		if plan.Multiple > 1 {
			version += fmt.Sprint(plan.Multiple)
		}
		if plan.Unit.Optional {
			version += "_" + plan.Unit.Name
		}
		m.name(plan.Func, m.kernelName(kernel), version)
		for _, h := range helpers(plan) {
			m.name(h.fn, m.kernelName(kernel), version+h.suffix)
		}
	}
	for _, fn := range kernel.Callees() {
		m.name(fn, m.kernelName(kernel), "_callout")
	}
}

// Lanes adds to f the Go side of the assembly, and an init function that offers it to the runtime.
// The file must end with [Module.Spills], and be built exactly when the assembly is.
func (m *Module) Lanes(f *jen.File) {
	importNames(f)
	f.Func().Id("init").Params().BlockFunc(func(g *jen.Group) {
		for i, kernel := range m.source.Kernels {
			if len(kernel.Lanes) > 0 {
				g.Id(m.Descriptor()).Dot("Kernels").Index(jen.Lit(i)).Dot("Lanes").Op("=").Add(list("Lanes", kernel.Lanes, m.describeLanes))
			}
		}
	}).Line()
	for _, kernel := range m.source.Kernels {
		for _, plan := range kernel.Lanes {
			m.declareLanes(f, kernel, plan)
		}
		for _, fn := range kernel.Callees() {
			m.declare(f, fn, blockFunction, "does work that the assembly leaves to Go")
		}
	}
}

// Spills declares the bytes that each plan's assembly needs below its frame.
// It stands apart so that the rest of the file can be printed while the assembly is being compiled.
func (m *Module) Spills(spills map[*ssa.LanesPlan]int) *jen.Statement {
	return jen.Comment("The bytes that each function in assembly needs below its frame.").Line().Const().DefsFunc(func(g *jen.Group) {
		for _, kernel := range m.source.Kernels {
			for _, plan := range kernel.Lanes {
				g.Add(m.spillName(plan)).Op("=").Lit(spills[plan])
			}
		}
	})
}

// spillName cannot be the name of a function, since all those start with the descriptor's.
func (m *Module) spillName(plan *ssa.LanesPlan) jen.Code {
	return jen.Id("_spill" + m.names[plan.Func])
}

func (m *Module) declareLanes(f *jen.File, kernel *ssa.Kernel, plan *ssa.LanesPlan) {
	block := "any width"
	if plan.Multiple > 1 {
		block = fmt.Sprintf("a width that is a multiple of %d", plan.Multiple)
	}
	f.Commentf("%s runs the kernel at line %d in %d-bit vectors, for one block of %s.", m.names[plan.Func], kernel.Pos.Line, 8*plan.Unit.VectorBytes, block)
	f.Func().Id(m.names[plan.Func]).Params(jen.Id("frame").Add(goType(ssa.Ptr)), jen.Id("resume").Uint32()).Uint32().Line()
	for _, h := range helpers(plan) {
		m.declare(f, h.fn, blockFunction, h.purpose)
	}
}

func (m *Module) describeLanes(plan *ssa.LanesPlan) jen.Code {
	return lines(
		codeField("Needs", jen.Qual(abiPath, strings.ToUpper(plan.Unit.Name))),
		field("Multiple", plan.Multiple),
		codeField("Spill", m.spillName(plan)),
		field("Frame", plan.Frame),
		field("Locals", plan.Locals),
		field("LocalsPersist", plan.LocalsPersist),
		m.funcField("Setup", plan.Setup),
		m.funcField("Begin", plan.Begin),
		m.funcField("Run", plan.Func),
		listField("CallOuts", "CallOut", plan.CallOuts, func(c ssa.CallOut) jen.Code {
			return jen.Values(m.funcField("Do", c.Func), field("Line", int(c.Pos.Line)))
		}),
	)
}

func (m *Module) funcField(name string, fn *ssa.Func) jen.Code {
	if fn == nil {
		return nil
	}
	return codeField(name, jen.Id(m.names[fn]))
}
