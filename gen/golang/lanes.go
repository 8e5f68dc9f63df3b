package golang

import (
	"fmt"

	"github.com/dave/jennifer/jen"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// What the names of a kernel's other functions add to that of its portable one.
const (
	lanesSuffix   = "_lanes"
	callOutSuffix = "_callout"
)

// Symbol returns the name of a version's function in assembly. It tells the blocks that it suits, so that a change to one renames no other.
func (m *Module) Symbol(k *ssa.Kernel, version *ssa.LanesPlan) string {
	name := m.kernels[k].symbol + lanesSuffix
	if version.Retiled != 0 {
		name += version.Retiled.String()
	} else if version.Multiple > 1 {
		name += fmt.Sprint(version.Multiple)
	}
	if version.Unit.Optional {
		name += "_" + version.Unit.Name
	}
	return name
}

// Assembled is a version of a kernel that has been compiled.
type Assembled struct {
	*ssa.LanesPlan
	Spill    int // the bytes that it needs below its frame
	Sites    []ssa.Site
	Flushes  bool     // it has the CPU flush subnormals
	Features []string // that it needs of the CPU
}

// stub prints the Go side of the versions of one kernel.
type stub struct {
	*Module
	kernel  *ssa.Kernel
	lines   *lineCounter
	helpers map[*ssa.Func]string
	sources []Source // of those
	names   map[string]int
	work    []jen.Code
	numbers map[string]int // of that work, by its text
}

// Lanes returns the Go side of some versions of a kernel, with an init function that offers them to the runtime.
// It must be built exactly when their assembly is.
func (m *Module) Lanes(k *ssa.Kernel, versions []Assembled) Source {
	s := &stub{Module: m, kernel: k, lines: m.linesFrom(k.Pos.Line), helpers: map[*ssa.Func]string{}, names: map[string]int{}, numbers: map[string]int{}}
	head := Render(func(f *jen.File) {
		table := list("Lanes", versions, s.describe)
		f.Func().Id("init").Params().Block(
			s.lines.declaration(),
			jen.Id("kernel").Op(":=").Op("&").Id(m.Descriptor()).Dot("Kernels").Index(jen.Lit(m.kernels[k].index)),
			jen.Id("kernel").Dot("Lanes").Op("=").Add(table),
			s.assignWork(),
		).Line()
		for _, version := range versions {
			s.declareAssembly(f, version.LanesPlan)
		}
	})
	return Join(head, Join(s.sources...))
}

func (s *stub) declareAssembly(f *jen.File, version *ssa.LanesPlan) {
	name := s.Symbol(s.kernel, version)
	f.Commentf("%s runs one block of %s, in %d-bit vectors.", name, version.Blocks(), 8*version.Unit.VectorBytes)
	f.Func().Id(name).Params(jen.Id("frame").Add(goType(ssa.Ptr))).Line()
}

func (s *stub) describe(version Assembled) jen.Code {
	blocks := field("Multiple", version.Multiple)
	if version.Retiled != 0 {
		blocks = codeField("Retiled", jen.Qual(abiPath, "Along"+version.Retiled.String()))
	}
	needs := jen.Qual(abiPath, version.Features[0])
	for _, feature := range version.Features[1:] {
		needs.Op("|").Qual(abiPath, feature)
	}
	return jen.Values(
		codeField("Needs", needs),
		blocks,
		field("Threads", version.Threads),
		field("OneRow", version.OneRow),
		field("Flushes", version.Flushes),
		field("Spill", version.Spill),
		field("Frame", version.Frame),
		field("Locals", version.Locals),
		field("LocalsPersist", version.LocalsPersist),
		field("Given", version.Given),
		jen.Line().Add(s.helperField("Setup", version.Setup, lanesSuffix+"_setup", "fills the frame for a launch")),
		codeField("Run", jen.Id(s.Symbol(s.kernel, version.LanesPlan))),
		s.sitesField(version),
	)
}

// helperField returns a field that holds fn, which it prints unless it has already.
func (s *stub) helperField(field string, fn *ssa.Func, suffix, purpose string) jen.Code {
	if s.helpers[fn] == "" {
		name := s.kernels[s.kernel].symbol + suffix
		if s.names[suffix]++; s.names[suffix] > 1 {
			name += fmt.Sprint(s.names[suffix])
		}
		s.helpers[fn], s.sources = name, append(s.sources, s.declare(name, fn, s.kernel, blockFunction, purpose))
	}
	return codeField(field, jen.Id(s.helpers[fn]))
}
