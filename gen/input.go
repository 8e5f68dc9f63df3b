package gen

import (
	"cmp"
	"io"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/ptxgo/ptxgo/compiler"
	"github.com/ptxgo/ptxgo/compiler/container"
	"github.com/ptxgo/ptxgo/compiler/link"
	"github.com/ptxgo/ptxgo/compiler/ssa"
	"github.com/ptxgo/ptxgo/compiler/syntax"
	"github.com/ptxgo/ptxgo/gen/api"
	"github.com/ptxgo/ptxgo/internal/text"
)

// An Input is a file of CUDA source, PTX text, or a build product that holds PTX: a fatbin, an ELF or Windows binary, an archive or a C array.
type Input struct {
	// Name is what messages call the input. Generated names come from its last element.
	Name string
	// Data is the contents, by which the kind of input is recognised. Only CUDA source goes by its name: see [IsCUDA].
	Data []byte

	onDisk   bool
	madeFrom string // the name of the CUDA source, if ptxgo made this PTX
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

// A module is one translation unit, or several that are linked.
type module struct {
	api.Module
	sources []*source
	syntax  *syntax.File
	program *compiler.Program
	stages  *stages
	source  Input  // that of the first of the sources
	unit    string // which of the input's modules it is
	origin  origin // regenerating replaces the files with this origin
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

// compile links the targets of the given age, where 0 is the newest, and readies their kernels for planning.
func (m *module) compile(age int, skipRefused bool, opts *Options, picker *picker) (err error) {
	files := make([]*syntax.File, len(m.sources))
	m.Units = nil
	for i, s := range m.sources {
		if files[i], err = s.parse(age, opts); err != nil {
			return err
		}
		if s.record != nil {
			m.Units = append(m.Units, s.record)
		}
	}
	if m.syntax, err = link.Files(files); err != nil {
		return err
	}
	name := filepath.Base(m.syntax.Source.Name)
	m.stages = newStages(opts, name, m.Name)
	picked := picker.pick(m.syntax, m.Aliases)
	units, err := opts.units()
	if err != nil {
		return err
	}
	m.program, err = compiler.Prepare(m.syntax, compiler.Options{
		Targets:      units,
		Survey:       opts.survey,
		Explain:      opts.explain,
		Plan:         ssa.Plan(opts.Plan),
		NoOptimise:   opts.NoOptimise,
		Verify:       opts.Verify,
		Kernels:      func(name string) bool { return picked[name] },
		AllVariables: opts.AllVariables,
		SkipRefused:  skipRefused,
		Trace:        m.stages.trace,
	})
	if err := cmp.Or(err, m.stages.err); err != nil {
		return err
	}
	m.Module.Module = m.program.Module
	m.File = name // Generated code must not depend on where the input lies.
	for i, file := range m.Linked {
		m.Linked[i].Name = filepath.Base(file.Name)
	}
	for _, k := range m.Refused {
		picker.pass(m.Aliases(k.Name))
	}
	m.Describe(m.syntax)
	return nil
}
