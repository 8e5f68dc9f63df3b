package golang

import (
	"cmp"
	"maps"
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// field returns "name: value", or nil for the zero value.
func field[T bool | int | string](name string, value T) jen.Code {
	var zero T
	if value == zero {
		return nil
	}
	return codeField(name, jen.Lit(value))
}

func wideField(name string, value int64) jen.Code {
	if value == 0 {
		return nil
	}
	return codeField(name, number(value).code)
}

func codeField(name string, value jen.Code) jen.Code { return jen.Id(name).Op(":").Add(value) }

// lines is a composite literal with a line for each item.
func lines(items ...jen.Code) *jen.Statement {
	return jen.Custom(jen.Options{Open: "{", Close: "}", Separator: ",", Multi: true}, items...)
}

// listField returns "name: []abi.elem{...}", or nil if there are no items.
func listField[T any](name, elem string, items []T, describe func(T) jen.Code) jen.Code {
	if len(items) == 0 {
		return nil
	}
	return codeField(name, list(elem, items, describe))
}

func list[T any](elem string, items []T, describe func(T) jen.Code) jen.Code {
	return listOf(jen.Qual(abiPath, elem), items, describe)
}

func listOf[T any](elem jen.Code, items []T, describe func(T) jen.Code) jen.Code {
	described := make([]jen.Code, len(items))
	for i, item := range items {
		described[i] = describe(item)
	}
	return jen.Index().Add(elem, lines(described...))
}

func (m *Module) descriptor() jen.Code {
	return jen.Qual(abiPath, "Module").Add(lines(
		field("File", m.source.File),
		listField("Linked", "LinkedFile", m.source.Linked, func(f ssa.LinkedFile) jen.Code {
			return jen.Values(field("Name", f.Name), field("LinesBefore", f.LinesBefore))
		}),
		field("AddressBits", m.source.AddressBits),
		field("ConstSize", m.source.ConstSize),
		listField("Variables", "Variable", m.source.Vars, describeVariable),
		listField("Kernels", "Kernel", m.source.Kernels, m.describeKernel),
		listField("Sources", "Source", sourceChanges(m.source.SourceLines), func(line int) jen.Code {
			return jen.Values(field("Line", line), field("Place", m.source.SourceLines[line]))
		}),
	))
}

// sourceChanges returns the PTX lines whose source differs from that of the last line listed before.
func sourceChanges(places map[int]string) []int {
	return slices.CompactFunc(slices.Sorted(maps.Keys(places)), func(a, b int) bool { return places[a] == places[b] })
}

func describeVariable(v *ssa.Var) jen.Code {
	return jen.Values(
		field("Name", v.Name), field("Constant", v.Space == ssa.Constant), field("Offset", v.Offset),
		field("Size", v.Size), field("Align", v.Align), field("Reference", v.Reference),
		listField("Init", "Chunk", v.Init, func(c ssa.Chunk) jen.Code { return jen.Values(field("At", c.At), field("Bytes", string(c.Bytes))) }),
		listField("Relocations", "Relocation", v.Relocs, describeRelocation),
	)
}

func describeRelocation(r ssa.Reloc) jen.Code {
	return jen.Values(
		field("At", r.At), field("Size", r.Size), field("Variable", r.Var),
		wideField("Addend", r.Addend), field("Generic", r.Generic), field("Shift", r.Shift),
	)
}

func (m *Module) describeKernel(k *ssa.Kernel) jen.Code {
	return lines(
		field("Name", k.Name),
		field("GoName", m.aliases[k].Name),
		listField("Params", "Param", m.renamedParams(k), describeParam),
		field("ParamSize", k.ParamSize),
		wideField("Address", k.Address),
		field("SharedSize", k.SharedSize),
		field("LocalSize", k.LocalSize),
		field("UsesStack", k.UsesStack),
		shapeField("RequiredBlock", k.RequiredBlock),
		field("MaxThreads", k.MaxThreads),
		clusterField(k.Cluster),
		field("Windows", k.Windows),
		codeField("Run", jen.Id(m.kernels[k].symbol)),
		field("Loops", k.Go.Plan == ssa.Loops),
		field("Frame", k.Go.Frame),
		field("Synchronises", k.Go.Synchronises),
		field("Spins", k.Go.Spins),
		field("Pauses", k.Go.Pauses),
		field("Pause", k.Go.Pause),
		m.watchField(k),
	)
}

func (m *Module) renamedParams(k *ssa.Kernel) []ssa.Param {
	params := slices.Clone(k.Params)
	for i, name := range m.aliases[k].Params {
		params[i].Name = cmp.Or(name, params[i].Name)
	}
	return params
}

func clusterField(rules ssa.ClusterRules) jen.Code {
	if rules == (ssa.ClusterRules{}) {
		return nil
	}
	return codeField("Cluster", jen.Qual(abiPath, "ClusterRules").Values(
		shapeField("Required", rules.Required), field("MaxBlocks", rules.MaxBlocks), field("Explicit", rules.Explicit), field("AsBlocks", rules.AsBlocks),
	))
}

func describeParam(p ssa.Param) jen.Code {
	isFloat := !p.Array && (p.Type == "f32" || p.Type == "f64")
	return jen.Values(field("Name", p.Name), field("Offset", p.Offset), field("Size", p.Size), field("Float", isFloat))
}

func shapeField(name string, shape [3]int) jen.Code {
	if shape == [3]int{} {
		return nil
	}
	return codeField(name, jen.Index(jen.Lit(3)).Int().Values(jen.Lit(shape[0]), jen.Lit(shape[1]), jen.Lit(shape[2])))
}
