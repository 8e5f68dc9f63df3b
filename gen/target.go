package gen

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ptxgo/ptxgo/compiler"
	"github.com/ptxgo/ptxgo/compiler/container"
)

// chooseTargets keeps the targets that may be tried, newest first.
//
// Beside the PTX for sm_90a, nvcc embeds PTX for sm_90, in which the kernels that need sm_90a are often empty.
// So that one never stands in for the other, unless it is asked for.
func (s *source) chooseTargets(targets []container.Target, opts *Options) error {
	candidates := candidates(targets, opts)
	if len(candidates) == 0 {
		var names []string
		for _, t := range targets {
			names = append(names, container.ArchName(t.Arch, t.Variant))
		}
		return fmt.Errorf("%s: no PTX for %s, only for %s", filepath.Base(s.input.Name), container.ArchName(opts.Arch, opts.Variant), strings.Join(names, ", "))
	}
	for i, t := range candidates {
		if t.Variant == container.Baseline && i > 0 && candidates[i-1].Arch == t.Arch && candidates[i-1].Variant != t.Variant {
			s.advice = cmp.Or(s.advice, fmt.Sprintf("-arch sm_%d takes the PTX without the features of %s, whose kernels may be empty",
				t.Arch, container.ArchName(t.Arch, candidates[i-1].Variant)))
			continue
		}
		s.targets = append(s.targets, t)
	}
	return nil
}

// compileNewest compiles the newest targets that can be translated. If none can, it returns the error of the newest,
// or leaves out the kernels that are refused there if the options allow.
func (m *module) compileNewest(opts *Options, picker *picker) error {
	ages, advice := 0, ""
	for _, s := range m.sources {
		ages, advice = max(ages, len(s.targets)), cmp.Or(advice, s.advice)
	}
	var first error
	for age := range ages {
		err := m.compile(age, opts.SkipRefused && ages == 1, opts, picker)
		if err == nil {
			return nil
		}
		first = cmp.Or(first, err)
	}
	var refusal *compiler.Refusal
	if errors.As(first, &refusal) && opts.SkipRefused {
		return m.compile(0, true, opts, picker)
	}
	if refusal != nil && refusal.Others > 0 {
		first = withHint(first, fmt.Sprintf("that refuses %s; leave out what is refused with -skip-refused, or choose kernels with -kernel", listKernels(refusal.Kernels)))
	}
	return withHint(first, advice)
}

// candidates returns the targets that the options allow. A plain architecture stands for its variants if there are only those.
func candidates(targets []container.Target, opts *Options) []container.Target {
	if opts.Arch == 0 {
		return targets
	}
	ofArch := slices.DeleteFunc(slices.Clone(targets), func(t container.Target) bool { return t.Arch != 0 && t.Arch != opts.Arch })
	exact := slices.DeleteFunc(slices.Clone(ofArch), func(t container.Target) bool { return t.Arch != 0 && t.Variant != opts.Variant })
	if len(exact) == 0 && opts.Variant == container.Baseline {
		return ofArch
	}
	return exact
}
