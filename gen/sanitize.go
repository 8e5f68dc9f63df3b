package gen

import (
	"github.com/ptxgo/ptxgo/compiler"
	"github.com/ptxgo/ptxgo/compiler/ssa"
	"github.com/ptxgo/ptxgo/gen/golang"
)

// SanitizeTag is the build tag that selects the code which [Options.Sanitize] adds.
const SanitizeTag = "ptxsanitize"

const checkedSuffix = "_ptx_sanitize.go"

// generateChecked compiles the module's kernels again, with the sanitizer's checks.
func (m *module) generateChecked(pkg string, opts *Options) (_ output, err error) {
	opts.progress("%s: adding checks", m.File)
	plain := m.Module.Module
	code := make([]goPiece, len(plain.Kernels))
	places := map[string]*goPiece{}
	for i, k := range plain.Kernels {
		places[k.Name] = &code[i]
	}
	program, err := compiler.Prepare(m.syntax, compiler.Options{
		Plan: ssa.Plan(opts.Plan), NoOptimise: opts.NoOptimise, Verify: opts.Verify, Sanitize: true, AllVariables: opts.AllVariables,
		Kernels: func(name string) bool { return places[name] != nil },
	})
	if err != nil {
		return output{}, err
	}
	defer program.Catch(&err)
	checked, aliases := program.Module, m.aliases()
	checked.File, checked.Linked = plain.File, plain.Linked
	for i, k := range checked.Kernels {
		aliases[k], k.RequiredBlock = aliases[plain.Kernels[i]], plain.Kernels[i].RequiredBlock
	}
	p := golang.New(checked, "_checked"+m.Prefix(), aliases)
	if err := program.PlanEach(func(k *ssa.Kernel) {
		*places[k.Name] = pieceOf(p.Portable(k))
		k.DropCode()
	}); err != nil {
		return output{}, err
	}
	code = append(code, deviceFunctions(p, checked)...)
	head := []goPiece{pieceOf(p.Checks(golang.New(plain, m.Prefix(), nil).Descriptor())), pieceOf(p.Tables())}
	return m.goFile(checkedSuffix, SanitizeTag, pkg, append(head, code...)), nil
}
