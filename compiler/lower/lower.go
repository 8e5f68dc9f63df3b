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
	"sync"

	"github.com/ptxgo/ptxgo/compiler/diag"
	"github.com/ptxgo/ptxgo/compiler/ssa"
	"github.com/ptxgo/ptxgo/compiler/syntax"
)

// Module checks and lowers file. The error joins a [diag.Error] for each breach of PTX's rules.
// What is valid but cannot be translated is no error: it is in the Refusals of each kernel that reaches it.
func Module(file *syntax.File) (*ssa.Module, error) { return Chosen(file, Choice{}) }

// A Choice says what is wanted of a module.
type Choice struct {
	Kernels      func(name string) bool // nil for all
	AllVariables bool                   // even those that only the other kernels could use
}

// Chosen is [Module], but keeps the code only of the kernels that are chosen and those whose address is taken. The rest are checked,
// and then have no Func. Unless choice.Kernels is nil, even a chosen kernel may have its code only from [ssa.Kernel.Lower].
func Chosen(file *syntax.File, choice Choice) (*ssa.Module, error) {
	return lowerChosen(file, choice, nil)
}

// WithNotes is [Chosen] for package sanitize, which must then take the result.
func WithNotes(file *syntax.File, choice Choice) (*ssa.Module, error) {
	return lowerChosen(file, choice, &ssa.Notes{Instructions: map[diag.Pos]ssa.Note{}})
}

func lowerChosen(file *syntax.File, choice Choice, notes *ssa.Notes) (*ssa.Module, error) {
	m := lowerModule(file, choice.Kernels, notes)
	if err := m.fatalErrors(); err != nil {
		return nil, err
	}
	if choice.Kernels != nil && !choice.AllVariables {
		m.pruneVariables(choice.Kernels)
	}
	return m.out, nil
}

// module is the state of lowering one file, or several that are linked.
type module struct {
	*unit         // that of the current part
	current *part // what is being lowered
	out     *ssa.Module

	units []*unit
	parts []*part

	reachesPeers       bool // an address may be in the shared memory of another block
	impliedAddressBits int  // for a module that has no .address_size

	functions    []*function            // in source order
	callTargets  []*function            // the device functions whose address is taken
	dispatchers  map[string]*dispatcher // by their targets
	shared       sharedLayout
	scratch      *variable
	errorStrings *variable // nil until cudaGetErrorString is called
	budget       int64     // operations that may still be made

	renumbered []int      // the new index of each variable, if some have been pruned
	again      sync.Mutex // held while a kernel is lowered again
}

func lowerModule(file *syntax.File, wanted func(kernel string) bool, notes *ssa.Notes) *module {
	m := &module{
		out:                &ssa.Module{File: file.Source.Name, SourceLines: map[int]string{}, Notes: notes},
		dispatchers:        map[string]*dispatcher{},
		budget:             MaxOperations,
		impliedAddressBits: 32,
		scratch:            &variable{name: "%reserved_smem_offset_1", space: ssa.Shared, size: scratchSize},
	}
	m.addUnits(file)
	m.eachUnit(func() { m.budget += MaxOperationsPerByte * int64(len(m.file.Source.Text)) })
	m.eachUnit(m.readHeader)
	m.eachUnit(m.declareAll)
	m.bindExterns()
	m.eachUnit(m.initialiseGlobals)
	m.findCallTargets()
	// Kernels come last, because their shared variables go after those of the functions that they call.
	for _, kernels := range []bool{false, true} {
		for _, fn := range m.functions {
			if fn.decl.Entry == kernels && fn.decl.Body != nil {
				m.enter(fn.part)
				m.try(func() { m.lowerBody(fn) })
				if kernels && wanted != nil && !wanted(fn.decl.Name) && !fn.isTaken {
					fn.kernel.Func, *fn.ssa = nil, ssa.Func{}
				} else if kernels && wanted != nil {
					m.shed(fn)
				}
			}
		}
	}
	m.judgeKernels()
	m.out.AddressBits = cmp.Or(file.AddressSize, m.impliedAddressBits)
	return m
}

func invalid(pos diag.Pos, format string, args ...any) *diag.Error {
	return diag.Errorf(diag.Invalid, pos, format, args...)
}

func unsupported(pos diag.Pos, format string, args ...any) *diag.Error {
	return diag.Errorf(diag.Unsupported, pos, format, args...)
}
