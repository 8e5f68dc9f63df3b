package golang

// This file prints a module that was compiled for the sanitizer.

import (
	"github.com/dave/jennifer/jen"

	"github.com/ptxgo/ptxgo/compiler/ssa"
	"github.com/ptxgo/ptxgo/runtime/sanitizer/site"
)

const (
	sanitizerPath = "github.com/ptxgo/ptxgo/runtime/sanitizer"
	sitePath      = sanitizerPath + "/site"
)

// Checks returns the table of checks, and an init function that puts the module in the place of the plain one, whose descriptor is named.
func (m *Module) Checks(plain string) Source {
	return Render(func(f *jen.File) {
		f.Func().Id("init").Params().Block(jen.Id(plain).Op("=").Id(m.Descriptor())).Line()
		m.declareSites(f)
	})
}

func (m *Module) declareSites(f *jen.File) {
	table := m.source.Notes.Table
	f.Commentf("%s describes the checks to the sanitizer.", m.sitesName())
	f.Var().Id(m.sitesName()).Op("=").Qual(sitePath, "Table").Add(lines(
		codeField("Sites", listOf(jen.Qual(sitePath, "Site"), table.Sites, describeSite)),
		codeField("Variables", listOf(jen.Qual(sitePath, "Variable"), table.Variables, func(v site.Variable) jen.Code {
			return jen.Values(field("Name", v.Name), field("Constant", v.Constant), field("Dynamic", v.Dynamic), field("Start", int(v.Start)), field("Size", int(v.Size)))
		})),
	))
}

func (m *Module) sitesName() string { return "_sites" + m.Descriptor() }

func describeSite(s site.Site) jen.Code {
	return jen.Values(
		field("Line", s.Line), field("Kind", int(s.Kind)), field("Size", int(s.Size)), field("Scope", int(s.Scope)), field("Queue", int(s.Queue)),
		field("Volatile", s.Volatile), field("Acquires", s.Acquires), field("Releases", s.Releases), field("Blind", s.Blind),
	)
}

func (m *Module) watchField(k *ssa.Kernel) jen.Code {
	if m.source.Notes == nil {
		return nil
	}
	checks := m.source.Notes.Kernels[k]
	variables := jen.Index().Int().ValuesFunc(func(g *jen.Group) {
		for _, i := range checks.Variables {
			g.Lit(i)
		}
	})
	kernel := jen.Qual(sitePath, "Kernel").Values(codeField("Variables", variables), field("Irregular", int(checks.Irregular)))
	return codeField("Watch", jen.Qual(sanitizerPath, "For").Call(jen.Op("&").Id(m.sitesName()), kernel))
}

// ownValues estimates how many of a function's values are the program's. Shadows must not count against the
// stack that a thread is allowed, and that allowance is far enough below Go's limit to leave room for them.
func (m *Module) ownValues(fn *ssa.Func) int {
	const withShadows = 8
	if m.source.Notes == nil {
		return fn.ValueCount()
	}
	return fn.ValueCount() / withShadows
}
