package gen

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler"
	"github.com/ptxgo/ptxgo/compiler/ssa"
	"github.com/ptxgo/ptxgo/gen/golang"
	"github.com/ptxgo/ptxgo/internal/parallel"
)

// SanitizeTag is the build tag that selects the code which [Options.Sanitize] adds.
const SanitizeTag = "ptxsanitize"

const checkedSuffix = "_ptx_sanitize.go"

// generateChecked compiles the module's kernels again, with the sanitizer's checks.
func (m *module) generateChecked(pkg string, opts *Options) (_ File, err error) {
	opts.progress("%s: adding checks", m.File)
	plain := m.Module.Module
	program, err := compiler.Prepare(m.syntax, compiler.Options{
		Plan: ssa.Plan(opts.Plan), NoOptimise: opts.NoOptimise, Verify: opts.Verify, Sanitize: true,
		Kernels: func(name string) bool {
			return slices.ContainsFunc(plain.Kernels, func(k *ssa.Kernel) bool { return k.Name == name })
		},
	})
	if err != nil {
		return File{}, err
	}
	defer program.Catch(&err)
	checked, aliases := program.Module, m.aliases()
	checked.File, checked.Linked = plain.File, plain.Linked
	for i, k := range checked.Kernels {
		aliases[k], k.RequiredBlock = aliases[plain.Kernels[i]], plain.Kernels[i].RequiredBlock
	}
	p := golang.New(checked, "_checked"+m.Prefix(), aliases)
	code := make([]golang.Source, len(checked.Kernels))
	if err := program.PlanEach(func(k *ssa.Kernel) {
		code[slices.Index(checked.Kernels, k)] = p.Portable(k)
		k.DropCode()
	}); err != nil {
		return File{}, err
	}
	code = append(code, parallel.Map(checked.Planned, p.DeviceFunction)...)
	head := []golang.Source{p.Checks(golang.New(plain, m.Prefix(), nil).Descriptor()), p.Tables()}
	return File{m.Name + checkedSuffix, golang.File(m.origin.header(), SanitizeTag, pkg, append(head, code...)...)}, nil
}
