package api

import (
	"go/constant"
	"slices"
	"strings"

	"github.com/dave/jennifer/jen"
)

// runtimeVersion is the constant of package abi that marks the oldest runtime which can run what ptxgo generates.
const runtimeVersion = "UpgradePtxgoInGoModForVersion2"

// A Declaration is an exported name in the API.
type Declaration struct {
	Name   string
	Method bool   // it is only a method
	What   string // what it stands for
	Remedy string // how the user can change it
}

// Declarations returns the names that [Module.Print] declares.
func (m *Module) Declarations() []Declaration {
	var all []Declaration
	for _, name := range m.moduleNames() {
		all = append(all, Declaration{Name: name, What: "the module " + m.File, Remedy: "give the module another name with -name"})
	}
	for _, k := range m.typedKernels() {
		if k.elsewhere {
			continue
		}
		d := Declaration{Name: k.GoName, What: "the kernel " + k.Name + " in " + m.File}
		d.Remedy = "give it another name with -sig NewName=" + m.Name + ":" + k.Name
		all = append(all, d)
		if k.takesSlices() {
			d.Name, d.Method, d.What = k.ptrName(), true, "the ptx.Ptr form of "+d.What
			all = append(all, d)
		}
	}
	return append(all, m.typeDeclarations()...)
}

func (m *Module) moduleNames() []string {
	return []string{m.typeName(), m.LoaderName(), m.defaultName()}
}

// LoaderName returns the name of the function that loads m on a device.
func (m *Module) LoaderName() string { return "Load" + m.typeName() }

func (m *Module) typeName() string    { return Exported(m.Name) + "Module" }
func (m *Module) defaultName() string { return "Default" + m.typeName() }
func (k *Kernel) ptrName() string     { return k.GoName + "Ptr" }

func (m *Module) typedKernels() []*Kernel {
	if m.Untyped {
		return nil
	}
	return m.Kernels
}

func (k *Kernel) takesSlices() bool {
	return slices.ContainsFunc(k.Args, func(p Param) bool { _, ok := p.Type.(slice); return ok })
}

// Print adds the API to f. The variable called descriptor holds the module's abi.Module.
func (m *Module) Print(f *jen.File, descriptor string) {
	f.ImportNames(map[string]string{abiPath: "abi", ptxPath: "ptx"})
	comment(f, "If this does not compile, the runtime does not match the ptxgo that generated this file.")
	f.Const().Id("_").Op("=").Qual(abiPath, runtimeVersion).Line()
	for _, k := range m.typedKernels() {
		if !k.elsewhere {
			m.printFunction(f, k)
		}
	}
	m.printTypes(f)
	m.printModule(f, descriptor)
	m.printVariables(f)
	for i, k := range m.typedKernels() {
		comment(f, k.GoName+" is like the function ["+k.GoName+"], for this load of the module.")
		m.printMethod(f, k.GoName, i, k, k.params())
		if k.takesSlices() {
			comment(f, k.ptrName()+" is like ["+m.typeName()+"."+k.GoName+"], with device addresses in place of slices.")
			m.printMethod(f, k.ptrName(), i, k, withPointers(k.params()))
		}
	}
}

func comment(f interface{ Comment(string) *jen.Statement }, lines ...string) {
	for _, line := range lines {
		f.Comment("// " + line)
	}
}

func (m *Module) printModule(f *jen.File, descriptor string) {
	lazy := m.Prefix() + "Default"
	loader := func(name string, param jen.Code, load *jen.Statement) {
		f.Func().Id(name).Params(param).Params(jen.Id(m.typeName()), jen.Error()).Block(
			jen.List(jen.Id("module"), jen.Err()).Op(":=").Add(load).Call(jen.Op("&").Id(descriptor)),
			jen.Return(jen.Id(m.typeName()).Values(jen.Id("module")), jen.Err()),
		).Line()
	}
	comment(f, m.doc()...)
	f.Type().Id(m.typeName()).Struct(jen.Op("*").Qual(ptxPath, "Module")).Line()
	comment(f, m.LoaderName()+" loads the module on a device. Each load has variables of its own.")
	loader(m.LoaderName(), jen.Id("device").Op("*").Qual(ptxPath, "Device"), jen.Id("device").Dot("Load"))
	comment(f, m.defaultName()+" returns the load that the package's functions use, on [ptx.Default].")
	loader(m.defaultName(), nil, jen.Id(lazy).Dot("Get"))
	f.Var().Id(lazy).Qual(ptxPath, "LazyModule").Line()
}

func (m *Module) printFunction(f *jen.File, k *Kernel) {
	args := []jen.Code{jen.Id("ctx"), jen.Id("config")}
	for _, p := range named(k.params()) {
		args = append(args, jen.Id(p.Name))
	}
	comment(f, k.doc()...)
	k.mark(f, k.GoName)
	f.Func().Id(k.GoName).Add(paramList(k.params())).Error().Block(
		jen.List(jen.Id("module"), jen.Err()).Op(":=").Id(m.defaultName()).Call(),
		jen.If(jen.Err().Op("!=").Nil()).Block(jen.Return(jen.Err())),
		jen.Return(jen.Id("module").Dot(k.GoName).Call(args...)),
	).Line()
}

func (m *Module) printMethod(f *jen.File, name string, index int, k *Kernel, params []Param) {
	args := []jen.Code{jen.Id("ctx"), jen.Lit(index), jen.Id("config")}
	for i, p := range params {
		args = append(args, argument(p, k.Params[i].Size))
	}
	f.Func().Params(jen.Id("module").Id(m.typeName())).Id(name).Add(paramList(params)).Error().BlockFunc(func(g *jen.Group) {
		if k.Shared != nil {
			g.Id("config").Dot("Shared").Op("=").Lit(*k.Shared)
		}
		g.Return(jen.Id("module").Dot("Module").Dot("Call").Call(args...))
	}).Line()
}

// bodyNames are the names that a generated function needs to see, besides the one that gives it the default module.
var bodyNames = []string{
	"byte", "config", "ctx", "err", "module", "nil", "ptx", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64",
}

// params returns k.Args, renamed where they would hide something from the function's body.
func (k *Kernel) params() []Param {
	params := slices.Clone(k.Args)
	for i := range params {
		p := &params[i]
		if slices.Contains(bodyNames, p.Name) || strings.HasPrefix(p.Name, "Default") && strings.HasSuffix(p.Name, "Module") {
			for slices.ContainsFunc(k.Args, func(other Param) bool { return other.Name == p.Name }) {
				p.Name += "_"
			}
		}
	}
	return params
}

func withPointers(params []Param) []Param {
	for i, p := range params {
		if s, ok := p.Type.(slice); ok {
			params[i].Type = pointer{s.elem}
		}
	}
	return params
}

// named returns the parameters that are not constants.
func named(params []Param) []Param {
	return slices.DeleteFunc(slices.Clone(params), func(p Param) bool { return p.Constant != nil })
}

func paramList(params []Param) *jen.Statement {
	list := []jen.Code{jen.Id("ctx").Qual("context", "Context"), jen.Id("config").Qual(ptxPath, "Config")}
	params = named(params)
	for i, p := range params {
		param := jen.Id(p.Name)
		if i+1 == len(params) || inGo(params[i+1].Type) != inGo(p.Type) {
			param.Add(p.Type.code())
		}
		list = append(list, param)
	}
	return jen.Params(list...)
}

// inGo returns t without what only a signature can say.
func inGo(t Type) Type {
	switch t := t.(type) {
	case slice:
		return slice{elem: t.elem}
	case machineInt:
		return machineInt{unsigned: t.unsigned}
	}
	return t
}

// argument returns the ptx.Arg that passes p for a parameter of the given size.
func argument(p Param, size int) jen.Code {
	constructor := "Value"
	switch t := p.Type.(type) {
	case nil:
		return constantArgument(p.Constant, size)
	case pointer:
		return jen.Id(p.Name).Dot("Arg").Call()
	case machineInt:
		return jen.Qual(ptxPath, "Integer").Types(t.passedAs.code()).Call(jen.Id(p.Name))
	case untyped:
		constructor = "Any"
	case slice:
		if constructor = "Slice"; t.readOnly {
			constructor = "ReadOnly"
		}
	}
	return jen.Qual(ptxPath, constructor).Call(jen.Id(p.Name))
}

func constantArgument(bits constant.Value, size int) jen.Code {
	value := jen.Index(jen.Lit(size)).Byte().Values() // Only zero may be given for an aggregate.
	if t, ok := integerType(size, true).(basic); ok {
		value = t.code().Call(jen.Id(bits.ExactString()))
	}
	return jen.Qual(ptxPath, "Value").Call(value)
}
