package gen

import (
	"cmp"
	"io"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/ptxgo/ptxgo/compiler"
	"github.com/ptxgo/ptxgo/compiler/container"
	"github.com/ptxgo/ptxgo/compiler/ssa"
	"github.com/ptxgo/ptxgo/compiler/syntax"
	"github.com/ptxgo/ptxgo/gen/api"
	"github.com/ptxgo/ptxgo/internal/text"
)

// An Input is PTX text, or a build product that holds some: a fatbin, an ELF file, an archive or a C array.
type Input struct {
	// Name is what messages call the input. Generated names come from its last element.
	Name string
	// Data is the contents, by which the kind of input is recognised.
	Data []byte

	onDisk bool
}

// ReadInput reads the file at path. If that is a C header which only declares an array,
// the .c file beside it is read when the input is compiled.
func ReadInput(path string) (Input, error) {
	data, err := readInputFile(path)
	return Input{Name: path, Data: data, onDisk: true}, err
}

// ReadInputFrom reads the input called name from a stream. Like [ReadInput], it refuses more than 1 GiB.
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
	source Input
	unit   string // which of the input's modules it is
	origin origin // regenerating replaces the files with this origin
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
		m := &module{input: filepath.Base(in.Name), source: in, unit: unit.Unit, origin: origin{path: in.pathFrom(opts.Dir)}}
		m.Name, m.Untyped = fileSafe(cmp.Or(opts.Name, stem(m.input))+" "+stem(unit.Unit)), opts.Untyped
		if opts.Name != "" {
			m.origin.name = fileSafe(opts.Name)
		}
		if err := m.compileNewest(unit.Targets, opts, picker); err != nil {
			return nil, err
		}
		modules = append(modules, m)
	}
	return modules, nil
}

var (
	extensions = regexp.MustCompile(`(?i)(\.(cu|fatbin|so)\b)?(\.\d+)*(\.[A-Za-z]+)?$`)
	unsafeRuns = regexp.MustCompile(`[^A-Za-z0-9-]+`)
)

// stem removes the extensions from names such as k.ptx, k.fatbin.c and libk.so.1.
func stem(name string) string {
	if ext := filepath.Ext(name); strings.EqualFold(ext, ".ptx") {
		return strings.TrimSuffix(name, ext)
	}
	return extensions.ReplaceAllString(name, "")
}

// fileSafe returns name as the start of a file name that the go command accepts and does not skip.
func fileSafe(name string) string {
	return cmp.Or(strings.Trim(unsafeRuns.ReplaceAllString(name, "_"), "_-"), "kernels")
}

func (m *module) compile(target container.Target, opts *Options, picker *picker) (err error) {
	src, err := target.Text()
	if err != nil {
		return err
	}
	name := filepath.Base(target.Name)
	stages := newStages(opts, name, m.Name, src)
	if m.syntax, err = syntax.Parse(target.Name, src); err != nil {
		return err
	}
	picked := picker.pick(m.syntax)
	m.Module.Module, err = compiler.CompileParsed(m.syntax, compiler.Options{
		Plan:       ssa.Plan(opts.Plan),
		NoOptimise: opts.NoOptimise,
		Verify:     opts.Verify,
		Kernels:    func(name string) bool { return picked[name] },
		Trace:      stages.trace,
	})
	if err := cmp.Or(err, stages.err); err != nil {
		return err
	}
	m.File = name // Generated code must not depend on where the input lies.
	m.Describe(m.syntax)
	return nil
}
