// Package lower checks a parsed PTX module and translates it to SSA.
//
// One table drives both jobs. A [row] gives the modifiers, types and operands that a form of an
// instruction takes, and its expansion into SSA operations; each file of instructions adds its rows.
// Expansions avoid branches and calls where they can, since threads run in vector lanes.
//
// The awkward parts of PTX end here. Guards become selects or branches, vector registers and the
// .param variables of calls become scalars, indirect calls and branches become comparisons, and every
// variable outside global memory gets a fixed offset.
//
// Checks give up on a statement by panicking with a *diag.Error, which module.try catches.
package lower

//go:generate go test -run TestInstructionsPageIsCurrent -update

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/ptxgo/ptxgo/compiler/diag"
	"github.com/ptxgo/ptxgo/compiler/ssa"
	"github.com/ptxgo/ptxgo/compiler/syntax"
)

// Module checks and lowers file. The error joins a [diag.Error] for each problem found.
func Module(file *syntax.File) (*ssa.Module, error) {
	m := &module{
		file:    file,
		log:     &diag.Log{Source: file.Source},
		out:     &ssa.Module{File: file.Source.Name, SourceLines: map[int]string{}},
		budget:  MaxOperations + MaxOperationsPerByte*int64(len(file.Source.Text)),
		globals: newScope(nil),
		places:  map[syntax.Loc]string{},
		scratch: &variable{name: "%reserved_smem_offset_1", space: ssa.Shared, size: scratchSize},
	}
	m.try(m.readHeader)
	m.declareAll()
	m.findCallTargets()
	// Kernels come last, because their shared variables go after those of the functions that they call.
	for _, kernels := range []bool{false, true} {
		for _, fn := range m.functions {
			if fn.decl.Entry == kernels && fn.decl.Body != nil {
				m.try(func() { m.lowerBody(fn) })
			}
		}
	}
	if err := m.log.Err(); err != nil {
		return nil, err
	}
	m.out.AddressBits = cmp.Or(file.AddressSize, m.impliedAddressBits)
	return m.out, nil
}

// module is the state of lowering one file.
type module struct {
	file *syntax.File
	log  *diag.Log
	out  *ssa.Module

	arch               int  // 80 for sm_80
	mapsF64            bool // .target has map_f64_to_f32
	reachesPeers       bool // an address may be in the shared memory of another block
	impliedAddressBits int  // for a module that has no .address_size

	globals     *scope
	functions   []*function   // in source order
	perThread   []*syntax.Var // .reg and .local variables at the top level
	callTargets []*function   // those whose address is taken
	shared      sharedLayout
	scratch     *variable
	budget      int64 // operations that may still be made
	places      map[syntax.Loc]string
}

func invalid(pos diag.Pos, format string, args ...any) *diag.Error {
	return diag.Errorf(diag.Invalid, pos, format, args...)
}

func unsupported(pos diag.Pos, format string, args ...any) *diag.Error {
	return diag.Errorf(diag.Unsupported, pos, format, args...)
}

// try takes one step and logs its error, unless the module is past saving.
func (m *module) try(step func()) {
	if !m.log.Full() && m.budget >= 0 {
		m.log.Try(step)
	}
}

func (m *module) readHeader() {
	m.out.Version = fmt.Sprintf("%d.%d", m.file.Version.Major, m.file.Version.Minor)
	m.impliedAddressBits = 32
	for _, word := range m.file.Target {
		switch word.Text {
		case "map_f64_to_f32":
			m.mapsF64 = true
		case "debug", "texmode_unified", "texmode_independent":
		default:
			m.arch = architecture(word)
			m.out.Target = word.Text
		}
	}
	if m.out.Target == "" {
		panic(invalid(m.file.Target[0].Pos, ".target names no architecture").WithHint("add one, such as sm_80"))
	}
}

// isOld reports whether the module dates from when PTX was laxer.
func (m *module) isOld() bool { return m.file.Version.Major < 4 }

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
	var variables []*variable
	for _, decl := range m.file.Decls {
		m.try(func() {
			switch decl := decl.(type) {
			case *syntax.Func:
				m.declareFunction(decl)
				m.reachesPeers = m.reachesPeers || mapsAddresses(decl.Body)
			case *syntax.Var:
				variables = append(variables, m.declareGlobals(decl)...)
			}
		})
	}
	for _, decl := range m.file.Decls {
		if alias, ok := decl.(*syntax.Alias); ok {
			m.try(func() { m.declareAlias(alias) })
		}
	}
	for _, v := range variables {
		m.try(func() { m.initialise(m.globals, v) })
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
	m.out.SourceLines[int(in.Pos.Line)] = m.places[in.Loc]
}
