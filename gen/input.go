package gen

import (
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/ptxgo/ptxgo/compiler"
	"github.com/ptxgo/ptxgo/compiler/container"
	"github.com/ptxgo/ptxgo/compiler/syntax"
	"github.com/ptxgo/ptxgo/gen/api"
	"github.com/ptxgo/ptxgo/internal/text"
)

// An Input is PTX text, or a build product that holds some: a fatbin, an ELF file, an archive or a C array.
type Input struct {
	// Name is what messages call the input. Generated names come from its last element.
	Name string
	Data []byte

	onDisk bool
}

// ReadInput reads the file at path. If that is a C header which only declares an array,
// the .c file beside it is read when the input is compiled.
func ReadInput(path string) (Input, error) {
	data, err := readInputFile(path)
	return Input{Name: path, Data: data, onDisk: true}, err
}

// ReadInputFrom reads an input from a stream.
func ReadInputFrom(name string, r io.Reader) (Input, error) {
	data, err := text.ReadAll(name, r, container.MaxInputSize)
	return Input{Name: name, Data: data}, err
}

func readInputFile(path string) ([]byte, error) { return text.ReadFile(path, container.MaxInputSize) }

// A module is one translation unit, compiled.
type module struct {
	api.Module
	syntax *syntax.File
	input  string // the input's name, without its folder
	origin string // the input and any name given to it: regenerating replaces the files with this origin
}

// compile compiles each module in the input.
func (in Input) compile(opts *Options, picker *picker) ([]*module, error) {
	var readSibling func(string) ([]byte, error)
	if in.onDisk {
		readSibling = readInputFile
	}
	units, err := container.Extract(in.Name, in.Data, readSibling)
	if err != nil {
		return nil, err
	}
	var modules []*module
	for _, unit := range units {
		m := &module{input: filepath.Base(in.Name), origin: api.Printable(filepath.Base(in.Name))}
		m.Name, m.Untyped = fileSafe(cmp.Or(opts.Name, stem(m.input))+" "+stem(unit.Unit)), opts.Untyped
		if opts.Name != "" {
			m.origin += " as " + fileSafe(opts.Name)
		}
		if err := m.compileNewest(unit.Targets, opts, picker); err != nil {
			return nil, err
		}
		modules = append(modules, m)
	}
	return modules, nil
}

var (
	extensions = regexp.MustCompile(`(\.(cu|fatbin|so)\b)?(\.\d+)*(\.[A-Za-z]+)?$`)
	unsafeRuns = regexp.MustCompile(`[^A-Za-z0-9-]+`)
)

// stem removes the extensions from names such as k.ptx, k.fatbin.c and libk.so.1.
func stem(name string) string {
	if strings.HasSuffix(name, ".ptx") {
		return strings.TrimSuffix(name, ".ptx")
	}
	return extensions.ReplaceAllString(name, "")
}

// fileSafe returns name as the start of a file name that the go command accepts and does not skip.
func fileSafe(name string) string {
	return cmp.Or(strings.Trim(unsafeRuns.ReplaceAllString(name, "_"), "_-"), "kernels")
}

// compileNewest compiles the newest target that can be translated. If none can, it returns the error of the newest.
func (m *module) compileNewest(targets []container.Target, opts *Options, picker *picker) error {
	var first error
	var archs []string
	for _, target := range targets {
		archs = append(archs, fmt.Sprint("sm_", target.Arch))
		if opts.Arch != 0 && target.Arch != 0 && target.Arch != opts.Arch {
			continue
		}
		err := m.compile(target, opts, picker)
		if err == nil {
			return nil
		}
		first = cmp.Or(first, err)
	}
	return cmp.Or(first, fmt.Errorf("%s: no PTX for sm_%d, only for %s", m.input, opts.Arch, strings.Join(archs, ", ")))
}

func (m *module) compile(target container.Target, opts *Options, picker *picker) (err error) {
	src, err := target.Text()
	if err != nil {
		return err
	}
	name := filepath.Base(target.Name)
	stages := newStages(opts, name, m.Name, src)
	m.Module.Module, err = compiler.Compile(target.Name, src, compiler.Options{
		Plan:       opts.Plan,
		NoOptimise: opts.NoOptimise,
		Verify:     opts.Verify,
		Kernels:    picker.picks,
		Trace:      stages.trace,
	})
	if err := cmp.Or(err, stages.err); err != nil {
		return err
	}
	m.File = name // Generated code must not depend on where the input lies.
	if m.syntax, err = syntax.Parse(target.Name, src); err != nil {
		return err
	}
	m.Describe(m.syntax)
	return nil
}

// A picker picks kernels by name, and remembers which names found one.
type picker struct {
	names  []string
	wanted map[string]bool // whether a kernel has matched the name
	seen   []string
}

func newPicker(names []string) *picker {
	p := &picker{names: names, wanted: map[string]bool{}}
	for _, name := range names {
		p.wanted[api.Normalize(name)] = false
	}
	return p
}

func (p *picker) picks(symbol string) bool {
	if len(p.names) == 0 {
		return true
	}
	p.seen = append(p.seen, symbol)
	picked := false
	for _, alias := range api.Aliases(symbol) {
		if _, ok := p.wanted[alias]; ok {
			p.wanted[alias], picked = true, true
		}
	}
	return picked
}

// check reports a name that picked nothing.
func (p *picker) check() error {
	const maxListed = 8
	for _, name := range p.names {
		if p.wanted[api.Normalize(name)] {
			continue
		}
		kernels := slices.Compact(slices.Sorted(slices.Values(p.seen)))
		if len(kernels) > maxListed {
			kernels = append(kernels[:maxListed], "...")
		}
		return fmt.Errorf("there is no kernel %q; the kernels are %v", name, kernels)
	}
	return nil
}
