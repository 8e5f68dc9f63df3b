package compiler

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/diag"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// A Refusal is the error for a valid module in which some of the chosen kernels cannot be translated.
// It wraps an *[Error] for each cause.
type Refusal struct {
	Kernels []string // the PTX names of those that cannot be translated
	Others  int      // how many of the chosen can
	causes  error
}

func (r *Refusal) Error() string { return r.causes.Error() }

// Unwrap returns the causes.
func (r *Refusal) Unwrap() []error { return r.causes.(interface{ Unwrap() []error }).Unwrap() }

// choose leaves in module the kernels that are wanted and can be translated, and those that they may launch.
func choose(module *ssa.Module, opts Options) error {
	needed := map[*ssa.Kernel]bool{}
	for _, k := range module.Kernels {
		switch {
		case opts.Kernels != nil && !opts.Kernels(k.Name):
		case k.Refusals != nil:
			module.Refused = append(module.Refused, k)
		default:
			needed[k] = true
			for _, child := range k.Children {
				needed[child] = true
			}
		}
	}
	module.Kernels = slices.DeleteFunc(module.Kernels, func(k *ssa.Kernel) bool { return !needed[k] })
	if module.Refused == nil || opts.SkipRefused {
		return nil
	}
	return refusalOf(module)
}

func refusalOf(module *ssa.Module) *Refusal {
	refusal, causes := &Refusal{Others: len(module.Kernels)}, &diag.Log{}
	for _, k := range module.Refused {
		refusal.Kernels = append(refusal.Kernels, k.Name)
		for _, cause := range k.Refusals {
			if !slices.Contains(causes.Errors(), cause) {
				causes.Add(cause)
			}
		}
	}
	refusal.causes = causes.Err()
	return refusal
}
