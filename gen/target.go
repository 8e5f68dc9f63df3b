package gen

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ptxgo/ptxgo/compiler/container"
)

// compileNewest compiles the newest target that can be translated. If none can, it returns the error of the newest.
//
// Beside the PTX for sm_90a, nvcc embeds PTX for sm_90, in which the kernels that need sm_90a are often empty.
// So that one never stands in for the other, unless it is asked for.
func (m *module) compileNewest(targets []container.Target, opts *Options, picker *picker) error {
	candidates := candidates(targets, opts)
	if len(candidates) == 0 {
		var names []string
		for _, t := range targets {
			names = append(names, container.ArchName(t.Arch, t.Variant))
		}
		return fmt.Errorf("%s: no PTX for %s, only for %s", m.input, container.ArchName(opts.Arch, opts.Variant), strings.Join(names, ", "))
	}
	var first, passedOver error
	for i, t := range candidates {
		if t.Variant == container.Baseline && i > 0 && candidates[i-1].Arch == t.Arch && candidates[i-1].Variant != t.Variant {
			passedOver = cmp.Or(passedOver, fmt.Errorf("%w\nhint: -arch sm_%d takes the PTX without the features of %s, whose kernels may be empty",
				first, t.Arch, container.ArchName(t.Arch, candidates[i-1].Variant)))
			continue
		}
		err := m.compile(t, opts, picker)
		if err == nil {
			return nil
		}
		first = cmp.Or(first, err)
	}
	return cmp.Or(passedOver, first)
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
