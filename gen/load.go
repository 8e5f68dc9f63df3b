package gen

import (
	"errors"
	"fmt"
	"slices"

	"github.com/ptxgo/ptxgo/gen/api"
	"github.com/ptxgo/ptxgo/internal/text"
)

// load checks the inputs, and settles how Go calls each kernel.
func load(inputs []Input, opts *Options) (*Package, error) {
	if opts.Plan > Lanes {
		return nil, fmt.Errorf("%v is not a plan", opts.Plan)
	}
	signatures, err := parseSignatures(opts)
	if err != nil {
		return nil, err
	}
	if inputs, err = withPTX(inputs, opts); err != nil {
		return nil, err
	}
	picker := &picker{names: opts.Kernels, found: map[string]bool{}, passed: map[string]bool{}}
	modules, err := compileInputs(inputs, opts, picker)
	if err != nil {
		return nil, err
	}
	if err := picker.check(); err != nil {
		return nil, err
	}
	if len(opts.Kernels) > 0 {
		modules = slices.DeleteFunc(modules, func(m *module) bool { return len(m.Kernels)+len(m.Refused) == 0 })
	}
	for _, s := range signatures {
		// One file of signatures serves any choice of kernels.
		err := s.Apply(kernelsOf(modules, s.Input))
		if isSpare := errors.Is(err, api.ErrNoKernel) && picker.passed[api.Normalize(s.Kernel)]; err != nil && !isSpare {
			return nil, err
		}
	}
	p := &Package{Files: keptPTX(inputs), modules: modules}
	return p, p.settle(opts.Dir)
}

// settle names what the modules declare. They use what other generated files in the folder dir have declared already.
func (p *Package) settle(dir string) error {
	var neighbours [][]byte
	if dir != "" {
		folder, err := readFolder(dir)
		if err != nil {
			return err
		}
		replaced, err := p.replaced(folder)
		if err != nil {
			return err
		}
		for _, f := range folder.files {
			if isGenerated(f.data) && !replaced[f.name] {
				neighbours = append(neighbours, f.data)
			}
		}
	}
	var modules []*api.Module
	for _, m := range p.modules {
		modules = append(modules, &m.Module)
	}
	api.Settle(modules, neighbours)
	return nil
}

func compileInputs(inputs []Input, opts *Options, picker *picker) ([]*module, error) {
	var sources []*source
	given := opts.Name // which is for the first input, and whatever is linked with it
	for _, input := range inputs {
		found, err := input.sources(given, opts)
		if err != nil {
			return nil, err
		}
		sources, given = append(sources, found...), ""
	}
	modules, err := linkSources(sources, opts)
	if err != nil {
		return nil, err
	}
	for _, m := range modules {
		if err := m.compileNewest(opts, picker); err != nil {
			return nil, err
		}
	}
	return modules, nil
}

// kernelsOf returns the kernels that come from the named input or module, or all if the name is empty.
func kernelsOf(modules []*module, name string) []*api.Kernel {
	var kernels []*api.Kernel
	for _, m := range modules {
		if name == "" || m.comesFrom(name) || name == m.Name {
			kernels = append(kernels, m.Kernels...)
		}
	}
	return kernels
}

// maxSignatureFile is the limit on the size of a file of signatures, in bytes.
const maxSignatureFile = 16 << 20

func parseSignatures(opts *Options) ([]*api.Signature, error) {
	var signatures []*api.Signature
	for _, path := range opts.SignatureFiles {
		data, err := text.ReadFile(path, maxSignatureFile)
		if err != nil {
			return nil, err
		}
		parsed, err := api.ParseSignatures(path, data)
		if err != nil {
			return nil, err
		}
		signatures = append(signatures, parsed...)
	}
	for _, src := range opts.Signatures {
		s, err := api.ParseSignature(src)
		if err != nil {
			return nil, err
		}
		signatures = append(signatures, s)
	}
	return signatures, nil
}
