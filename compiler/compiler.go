// Package compiler turns the text of a PTX module into planned SSA, which package gen prints as Go.
// It knows PTX, and nothing of Go source or of any processor.
//
// The packages below it are not public API. A program may read the exported fields of the
// [ssa.Module] and the [diag.Error] that it gets, but the operations inside may change in any release.
package compiler

import (
	"fmt"
	"runtime/debug"
	"slices"

	"github.com/ptxgo/ptxgo/compiler/diag"
	"github.com/ptxgo/ptxgo/compiler/lower"
	"github.com/ptxgo/ptxgo/compiler/ssa"
	"github.com/ptxgo/ptxgo/compiler/syntax"
)

// Options adjusts a compilation. The zero value gives the fastest code.
type Options struct {
	// Plan is the fastest plan that a kernel may get, or 0 for no limit.
	Plan ssa.Plan

	// NoOptimise runs only the required passes.
	NoOptimise bool

	// Kernels chooses kernels by their PTX names. If it is nil, all are compiled.
	Kernels func(name string) bool

	// Verify checks the SSA after each pass.
	Verify bool

	// Trace is shown each function after each pass, if it is not nil.
	// It may be called from several goroutines at once.
	Trace func(pass string, f *ssa.Func)
}

// Compile checks a PTX module and plans its kernels. The name is for messages.
// The error, if any, joins a *diag.Error for each problem found.
func Compile(name string, src []byte, opts Options) (*ssa.Module, error) {
	file, err := syntax.Parse(name, src)
	if err != nil {
		return nil, err
	}
	return CompileParsed(file, opts)
}

// CompileParsed is [Compile] for a caller that needs the syntax tree too.
func CompileParsed(file *syntax.File, opts Options) (module *ssa.Module, err error) {
	if module, err = lower.Module(file); err != nil {
		return nil, err
	}
	if opts.Kernels != nil {
		module.Kernels = slices.DeleteFunc(module.Kernels, func(k *ssa.Kernel) bool { return !opts.Kernels(k.Name) })
	}
	if opts.Plan == 0 {
		opts.Plan = ssa.Lanes
	}
	c := &compilation{Options: opts, module: module}
	defer func() {
		if failure := recover(); failure != nil {
			bug, placed := failure.(*diag.Error)
			if !placed {
				bug = c.bug(diag.Pos{}, fmt.Sprint(failure))
			}
			bug.Source = file.Source
			module, err = nil, bug
		}
	}()
	c.run()
	return module, nil
}

// bug returns the error for a panic that is under way. Whoever asked to verify will want its stack.
func (c *compilation) bug(pos diag.Pos, message string) *diag.Error {
	if c.Verify {
		message += "\n" + string(debug.Stack())
	}
	return diag.Errorf(diag.Bug, pos, "%s", message)
}
