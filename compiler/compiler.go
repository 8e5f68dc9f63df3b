// Package compiler turns the text of a PTX module into planned SSA, which package gen prints as Go.
// It knows PTX, and nothing of Go source or of any processor.
//
// # What is promised
//
// A program may use this package to check a module, and to ask what its kernels are and how they would run.
// For that, these stay compatible from release to release:
//
//   - [Compile], and all of [Options] but Targets, Survey, Explain and Trace
//   - [Module], [Kernel], [Plan], and the constants
//   - what the comment on [Error] lists
//
// The rest is the intermediate code, which is exported for package gen and may change in any release.
// So may the packages below this one, which a program never needs to import.
package compiler

import (
	"runtime/debug"

	"github.com/ptxgo/ptxgo/compiler/diag"
	"github.com/ptxgo/ptxgo/compiler/ssa"
	"github.com/ptxgo/ptxgo/compiler/syntax"
)

// A Module describes a module that compiles.
type Module struct {
	File        string // the name that Compile was given
	Version     string // as in .version
	Target      string // the sm_ of .target
	AddressBits int    // 32 or 64
	Kernels     []*Kernel
}

// A Kernel describes an entry point of a [Module].
type Kernel struct {
	Name       string // in the PTX
	ParamSize  int    // bytes
	SharedSize int    // bytes of static shared memory
	Obstacle   string // why its best plan is not Lanes, in words that may change

	best Plan
}

// Best returns the fastest plan that the kernel has.
func (k *Kernel) Best() Plan { return k.best }

// A Plan is a way to run a block of threads. Its String method gives its name in lower case.
type Plan = ssa.Plan

// The plans, from the slowest and most general to the fastest.
const (
	Threads = ssa.Threads // a coroutine for each thread
	Loops   = ssa.Loops   // loops over the threads, between barriers
	Lanes   = ssa.Lanes   // threads in vector lanes
)

// An Error is one problem with a module. A pointer to it is an error, and its promised fields are:
//
//	Kind           // Invalid, Unsupported or Bug
//	Pos            // with Line and Column, which count from 1, or are 0 if it has no place
//	Message string
//	Hint    string // what to do about it; may be empty
type Error = diag.Error

// The kinds of [Error].
const (
	Invalid     = diag.Invalid     // the input breaks the rules of PTX
	Unsupported = diag.Unsupported // the input may be valid, but cannot be translated or passes a limit
	Bug         = diag.Bug         // ptxgo is at fault
)

// Options adjusts a compilation. The zero value gives the fastest code.
type Options struct {
	// Plan is the fastest plan that a kernel may get, or 0 for no limit.
	Plan Plan

	// Targets are the vector units to compile for, from package target. If it is nil, all are. It is not promised.
	Targets []ssa.Unit

	// Survey stops once each kernel's versions have been chosen, and leaves them without code. It is not promised.
	Survey bool

	// Explain describes each line of a kernel in its Lines. It is not promised.
	Explain bool

	// NoOptimise runs only the required passes.
	NoOptimise bool

	// Kernels chooses kernels by their PTX names. If it is nil, all are compiled.
	// The kernels that those may launch come with them. Only what they reach has to be translatable.
	Kernels func(name string) bool

	// AllVariables keeps the variables that only the kernels which are left out could use.
	AllVariables bool

	// SkipRefused leaves out the kernels that cannot be translated, where they would be an error.
	SkipRefused bool
	// Sanitize adds the checks of the sanitizer, and allows no faster plan than Loops.
	Sanitize bool
	// Verify checks the SSA after each pass.
	Verify bool

	// Trace is shown each function after each pass, if it is not nil.
	// It may be called from several goroutines at once. It is for debugging ptxgo, and not promised.
	Trace func(pass string, f *ssa.Func)
}

// Compile checks a PTX module and plans its kernels. The name is for messages.
// The error, if any, joins an *[Error] for each problem found.
func Compile(name string, src []byte, opts Options) (*Module, error) {
	file, err := syntax.ParseOutline(name, src)
	if err != nil {
		return nil, err
	}
	program, err := Prepare(file, opts)
	if err != nil {
		return nil, err
	}
	if err := program.PlanEach(func(*ssa.Kernel) {}); err != nil {
		return nil, err
	}
	return describe(program.Module), nil
}

func describe(m *ssa.Module) *Module {
	module := &Module{File: m.File, Version: m.Version, Target: m.Target, AddressBits: m.AddressBits}
	for _, k := range m.Kernels {
		module.Kernels = append(module.Kernels, &Kernel{Name: k.Name, ParamSize: k.ParamSize, SharedSize: k.SharedSize, Obstacle: k.Obstacle, best: k.Best()})
	}
	return module
}

// placeBug ties an error whose line is one of the module's to the file that has the line.
func placeBug(bug *diag.Error, module *ssa.Module, file *syntax.File) {
	name, line := module.Place(int(bug.Pos.Line))
	bug.Source, bug.Pos.Line = file.Source, int32(line)
	for _, unit := range file.Units {
		if unit.Source.Name == name {
			bug.Source = unit.Source
		}
	}
}

// bug returns the error for a panic that is under way. Whoever asked to verify will want its stack.
func (c *compilation) bug(pos diag.Pos, message string) *diag.Error {
	bug := diag.Errorf(diag.Bug, pos, "%s", message)
	if c.Verify {
		bug.Stack = string(debug.Stack())
	}
	return bug
}
