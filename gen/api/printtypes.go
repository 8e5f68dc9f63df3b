package api

// This file prints the types and the accessors of variables that come from CUDA source.

import (
	"fmt"
	"strconv"

	"github.com/dave/jennifer/jen"

	"github.com/ptxgo/ptxgo/gen/cuda"
)

func (m *Module) typedDefinitions() []*definition {
	if m.Untyped {
		return nil
	}
	return m.definitions
}

// cxx returns words such as "the struct Span".
func (d *definition) cxx() string {
	if d.cxxName == "" {
		return fmt.Sprintf("an unnamed %s", d.source.Kind)
	}
	return fmt.Sprintf("the %s %s", d.source.Kind, clipped(d.cxxName))
}

func (m *Module) typeDeclarations() (all []Declaration) {
	const remedy = "rename one of them, or generate into a package of its own with -o; if both come from CUDA source, give ptxgo both files at once"
	for _, d := range m.typedDefinitions() {
		if d.elsewhere {
			continue
		}
		what := d.cxx() + " in " + m.File
		all = append(all, Declaration{Name: d.name, What: what, Remedy: remedy})
		for _, v := range d.values {
			all = append(all, Declaration{Name: v.name, What: "a value of " + what, Remedy: remedy})
		}
	}
	return all
}

// mark tells later runs what the declaration that follows means, so that their modules can use it.
func (s shared) mark(f *jen.File, name string) {
	if s.fingerprint != "" {
		f.Comment("//")
		f.Comment(sharedMark + name + " " + s.fingerprint)
	}
}

func (m *Module) printTypes(f *jen.File) {
	definitions := m.typedDefinitions()
	for _, d := range definitions {
		if !d.elsewhere {
			d.print(f)
		}
	}
	if len(definitions) == 0 {
		return
	}
	comment(f, "These do not compile unless each type has the size that the kernels expect.")
	f.Var().DefsFunc(func(g *jen.Group) {
		for _, d := range definitions {
			size := jen.Qual("unsafe", "Sizeof").Call(jen.Op("*").New(d.code()))
			g.Id("_").Index(jen.Lit(d.source.Size)).Struct().Op("=").Index(size).Struct().Values()
		}
	}).Line()
}

func (d *definition) print(f *jen.File) {
	summary := d.name + " is " + d.cxx() + "."
	if d.source.Kind == cuda.Union {
		summary += " Its methods give the address of each member."
	}
	comment(f, withSourceComment([]string{summary}, d.source.Doc)...)
	d.mark(f, d.name)
	if d.source.Kind == cuda.Struct {
		f.Type().Id(d.name).StructFunc(func(g *jen.Group) {
			for _, field := range d.fields {
				comment(g, commentLines(field.comment)...)
				g.Id(field.name).Add(field.typ.code())
			}
		}).Line()
		return
	}
	f.Type().Id(d.name).Add(d.underlying.code()).Line()
	for _, member := range d.fields {
		comment(f, withSourceComment([]string{member.name + " returns u as that member."}, member.comment)...)
		address := jen.Op("*").Add(member.typ.code())
		f.Func().Params(jen.Id("u").Op("*").Id(d.name)).Id(member.name).Params().Add(address).Block(
			jen.Return(jen.Parens(address).Call(jen.Qual("unsafe", "Pointer").Call(jen.Id("u")))),
		).Line()
	}
	if len(d.values) > 0 {
		comment(f, "The values of ["+d.name+"].")
		f.Const().DefsFunc(func(g *jen.Group) {
			for _, v := range d.values {
				g.Id(v.name).Id(d.name).Op("=").Id(strconv.FormatInt(v.value, 10))
			}
		}).Line()
	}
}

func (m *Module) printVariables(f *jen.File) {
	if m.Untyped {
		return
	}
	for _, v := range m.variables {
		handle, elem, qualifier := "Var", v.typ, "__device__"
		if a, ok := v.typ.(array); ok && v.isArray {
			handle, elem = "ArrayVar", a.elem
		}
		if v.isConstant {
			qualifier = "__constant__"
		}
		summary := fmt.Sprintf("%s returns the %s variable %s.", v.name, qualifier, clipped(m.demangled(v.Symbol).name))
		comment(f, withSourceComment([]string{summary}, v.Doc)...)
		f.Func().Params(jen.Id("module").Id(m.typeName())).Id(v.name).Params().Qual(ptxPath, handle).Types(elem.code()).Block(
			jen.Return(jen.Qual(ptxPath, handle+"Of").Types(elem.code()).Call(jen.Id("module").Dot("Module"), jen.Lit(v.Symbol))),
		).Line()
	}
}
