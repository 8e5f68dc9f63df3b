package lower

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/ptxgo/ptxgo/compiler/diag"
	"github.com/ptxgo/ptxgo/compiler/link"
	"github.com/ptxgo/ptxgo/compiler/ssa"
	"github.com/ptxgo/ptxgo/compiler/syntax"
)

// unit is one source file of a module. A linked module has several, each with its own names.
type unit struct {
	file        *syntax.File
	linesBefore int32 // in the units before it: SSA numbers the lines of all units in one sequence
	top         *part // what is outside its functions

	target  string
	arch    int  // 80 for sm_80
	mapsF64 bool // .target has map_f64_to_f32

	globals   *scope
	variables []*variable   // those at the top level
	perThread []*syntax.Var // .reg and .local variables at the top level
	places    map[syntax.Loc]string
}

func (m *module) addUnits(file *syntax.File) {
	files, lines := file.Units, 0
	if files == nil {
		files = []*syntax.File{file}
	}
	for _, file := range files {
		u := &unit{file: file, linesBefore: int32(lines), globals: newScope(nil), places: map[syntax.Loc]string{}}
		u.top = m.newPart(u)
		if m.units = append(m.units, u); lines > 0 {
			m.out.Linked = append(m.out.Linked, ssa.LinkedFile{Name: file.Source.Name, LinesBefore: lines})
		}
		lines += strings.Count(file.Source.Text, "\n") + 1
	}
}

// eachUnit takes a step at the top level of each unit.
func (m *module) eachUnit(step func()) {
	for _, u := range m.units {
		m.enter(u.top)
		m.try(step)
	}
}

// inModule returns the position that SSA has for one in u.
func (u *unit) inModule(pos diag.Pos) diag.Pos {
	pos.Line += u.linesBefore
	return pos
}

func (m *module) readHeader() {
	for _, word := range m.file.Target {
		switch word.Text {
		case "map_f64_to_f32":
			m.mapsF64 = true
		case "debug", "texmode_unified", "texmode_independent":
		default:
			m.target, m.arch = word.Text, architecture(word)
		}
	}
	if m.target == "" {
		panic(invalid(m.file.Target[0].Pos, ".target names no architecture").WithHint("add one, such as sm_80"))
	}
	m.out.Version = cmp.Or(m.out.Version, fmt.Sprintf("%d.%d", m.file.Version.Major, m.file.Version.Minor))
	m.out.Target = cmp.Or(m.out.Target, m.target)
}

// isOld reports whether u dates from when PTX was laxer.
func (u *unit) isOld() bool { return u.file.Version.Major < 4 }

// newestVersion is the last version of PTX whose instructions all have a row or a refusal.
var newestVersion = syntax.Version{Major: 9, Minor: 0}

// isNewer reports whether u may have valid instructions that are unknown here.
func (u *unit) isNewer() bool {
	return cmp.Or(u.file.Version.Major-newestVersion.Major, u.file.Version.Minor-newestVersion.Minor) > 0
}

// architecture returns the number in a target such as sm_90a.
func architecture(target syntax.Word) int {
	family, number, _ := strings.Cut(target.Text, "_")
	arch, err := strconv.Atoi(strings.TrimRight(number, "af"))
	if err != nil || family != "sm" && family != "compute" {
		panic(invalid(target.Pos, "unknown target %s", target.Text))
	}
	return arch
}

// declareAll enters the top-level names first, so that the order of declarations does not matter.
func (m *module) declareAll() {
	for _, decl := range m.file.Decls {
		m.try(func() {
			switch decl := decl.(type) {
			case *syntax.Func:
				m.declareFunction(decl)
				m.reachesPeers = m.reachesPeers || mapsAddresses(decl.Body)
			case *syntax.Var:
				m.variables = append(m.variables, m.declareGlobals(decl)...)
			}
		})
	}
	for _, decl := range m.file.Decls {
		if alias, ok := decl.(*syntax.Alias); ok {
			m.try(func() { m.declareAlias(alias) })
		}
	}
}

// bindExterns makes each name that a unit only declares stand for the definition in another.
func (m *module) bindExterns() {
	exports := map[string]symbol{}
	m.eachUnit(func() {
		for _, name := range link.Exports(m.file) {
			exports[name] = m.globals.symbols[name]
		}
	})
	kernels := map[string]*function{}
	m.eachUnit(func() {
		for _, decl := range m.file.Decls {
			m.try(func() {
				switch decl := decl.(type) {
				case *syntax.Func:
					m.bindFunction(decl, exports[decl.Name])
					m.claimKernelName(decl, kernels)
				case *syntax.Var:
					m.bindVariable(decl, exports[decl.Name])
				}
			})
		}
	})
	m.separateNames(exports)
}

func (m *module) bindFunction(decl *syntax.Func, export symbol) {
	own, ok := m.globals.symbols[decl.Name].(*function)
	if !ok || own.ssa != nil || export == nil {
		return
	}
	fn, ok := export.(*function)
	if !ok || fn.decl.Entry != decl.Entry || !decl.Entry && !fn.signature.matches(own.signature) {
		panic(linkMismatch(decl.Pos, decl.Name, export))
	}
	m.globals.symbols[decl.Name] = fn
}

func (m *module) bindVariable(decl *syntax.Var, export symbol) {
	own, ok := m.globals.symbols[decl.Name].(*variable)
	if !ok || !own.isExtern() || export == nil || own.space == ssa.Shared && own.size == 0 {
		return
	}
	v, ok := export.(*variable)
	if !ok || v.space != own.space || v.size < own.size {
		panic(linkMismatch(decl.Pos, decl.Name, export))
	}
	m.globals.symbols[decl.Name] = v
}

func linkMismatch(pos diag.Pos, name string, export symbol) *diag.Error {
	err := invalid(pos, "%s does not match its definition in another module", name)
	switch export := export.(type) {
	case *function:
		return err.WithHint("%s:%d defines it as a function, and its parameters and results must have the same sizes",
			export.unit.file.Source.Name, export.decl.Pos.Line)
	case *variable:
		return err.WithHint("%s:%d defines it as %s of %s", export.unit.file.Source.Name, export.decl.Pos.Line, export.kind(), count(export.size, "byte"))
	}
	return err
}

// claimKernelName refuses two private kernels of one name, since the name is how a program launches one.
func (m *module) claimKernelName(decl *syntax.Func, kernels map[string]*function) {
	fn, ok := m.globals.symbols[decl.Name].(*function)
	if !ok || !decl.Entry || decl.Body == nil {
		return
	}
	if other := kernels[decl.Name]; other != nil && other != fn {
		panic(invalid(decl.Pos, "two of the linked modules have a kernel called %s", decl.Name).
			WithHint("the other is at %s:%d", other.unit.file.Source.Name, other.decl.Pos.Line))
	}
	kernels[decl.Name] = fn
}

// separateNames renames each private variable whose name is exported, or is that of one in an earlier unit.
func (m *module) separateNames(exports map[string]symbol) {
	for _, u := range m.units {
		for _, v := range u.variables {
			switch owner := exports[v.name]; {
			case !v.isAllocated():
			case owner == nil:
				exports[v.name] = v
			case owner != v:
				m.out.Vars[v.index].Name = fmt.Sprintf("%s$%d", v.name, v.index)
			}
		}
	}
}

// noteSource records which line of high-level source an instruction came from.
func (m *module) noteSource(in *syntax.Instr) {
	name, known := m.file.SourceFiles[in.Loc.File]
	if !known || in.Loc.Line == 0 {
		return
	}
	if m.places[in.Loc] == "" {
		m.places[in.Loc] = fmt.Sprintf("%s:%d", name[max(0, len(name)-maxPathLength):], in.Loc.Line)
	}
	m.out.SourceLines[int(m.inModule(in.Pos).Line)] = m.places[in.Loc]
}
