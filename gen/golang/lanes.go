package golang

import (
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// Assembler compiles a plan's lanes function under the given symbol, and returns the bytes that it spills.
type Assembler func(symbol string, plan *ssa.LanesPlan) (spill int)

// HasLanes reports whether any kernel has a version in assembly.
func (m *Module) HasLanes() bool {
	return slices.ContainsFunc(m.source.Kernels, func(k *ssa.Kernel) bool { return len(k.Lanes) > 0 })
}

// Lanes adds to f the Go side of the assembly, and an init function that offers it to the runtime.
// The file must be built exactly when the assembly is.
func (m *Module) Lanes(f *jen.File, assemble Assembler) {
	importNames(f)
	var offers *jen.Group
	f.Func().Id("init").Params().BlockFunc(func(g *jen.Group) { offers = g }).Line()
	for i, kernel := range m.source.Kernels {
		if len(kernel.Lanes) == 0 {
			continue
		}
		versions := list("Lanes", kernel.Lanes, func(plan *ssa.LanesPlan) jen.Code { return m.version(f, kernel, plan, assemble) })
		offers.Id(m.Descriptor()).Dot("Kernels").Index(jen.Lit(i)).Dot("Lanes").Op("=").Add(versions)
	}
}

// version declares the functions of one plan, and returns its descriptor.
func (m *Module) version(f *jen.File, kernel *ssa.Kernel, plan *ssa.LanesPlan, assemble Assembler) jen.Code {
	helper := func(name string, fn *ssa.Func, suffix, purpose string) jen.Code {
		if fn == nil {
			return nil
		}
		if m.names[fn] == "" {
			m.names[fn] = m.name(kernel.Name, suffix)
			m.declare(f, fn, blockFunction, purpose)
		}
		return codeField(name, jen.Id(m.names[fn]))
	}
	symbol := m.name(kernel.Name, "_lanes")
	f.Commentf("%s runs one block of the kernel at line %d in vector lanes.", symbol, kernel.Pos.Line)
	f.Func().Id(symbol).Params(jen.Id("frame").Add(goType(ssa.Ptr)), jen.Id("resume").Uint32()).Uint32().Line()
	return lines(
		field("Multiple", plan.Multiple),
		field("Spill", assemble(symbol, plan)),
		field("Frame", plan.Frame),
		helper("Setup", plan.Setup, "_setup", "fills the frame for a launch"),
		helper("Begin", plan.Begin, "_begin", "fills the frame for a block"),
		codeField("Run", jen.Id(symbol)),
		listField("CallOuts", "CallOut", plan.CallOuts, func(c ssa.CallOut) jen.Code {
			return jen.Values(helper("Do", c.Func, "_callout", "does work that the assembly leaves to Go"), field("Line", int(c.Pos.Line)))
		}),
	)
}
