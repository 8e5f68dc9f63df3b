package gen

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/ptxgo/ptxgo/compiler/container"
	"github.com/ptxgo/ptxgo/compiler/link"
	"github.com/ptxgo/ptxgo/compiler/syntax"
	"github.com/ptxgo/ptxgo/gen/cuda"
)

// A source is one translation unit of an input, before it is linked.
type source struct {
	input   Input
	given   string // the name that the options give its input, if any
	unit    string // which of the input's it is
	units   int    // how many the input has
	targets []container.Target
	advice  string       // what to try if none of the targets can be translated
	newest  *syntax.File // the first of the targets, parsed
	record  *cuda.Unit   // what its CUDA source declares, if ptxgo made its PTX
}

// sources returns the translation units in the input.
func (in Input) sources(given string, opts *Options) ([]*source, error) {
	var readSibling func(string) ([]byte, error)
	if in.onDisk {
		readSibling = readInputFile
	}
	units, err := container.Extract(in.Name, in.Data, readSibling)
	if err != nil {
		return nil, err
	}
	var sources []*source
	for _, unit := range units {
		s := &source{input: in, given: given, unit: unit.Unit}
		if err := s.chooseTargets(unit.Targets, opts); err != nil {
			return nil, err
		}
		if err := s.parseNewest(opts); err != nil {
			return nil, err
		}
		if !link.IsDeviceRuntime(s.newest) {
			sources = append(sources, s)
		}
	}
	for _, s := range sources {
		s.units = len(sources)
	}
	return sources, nil
}

// parseNewest drops the targets before the first that parses.
func (s *source) parseNewest(opts *Options) (first error) {
	for ; len(s.targets) > 0; s.targets = s.targets[1:] {
		var err error
		if s.newest, err = s.parse(0, opts); err == nil {
			return nil
		}
		first = cmp.Or(first, err)
	}
	return withHint(first, s.advice)
}

// parse returns target i, or the oldest if there are fewer.
func (s *source) parse(i int, opts *Options) (*syntax.File, error) {
	if i = min(i, len(s.targets)-1); i == 0 && s.newest != nil {
		return s.newest, nil
	}
	target := s.targets[i]
	src, err := target.Text()
	if err != nil {
		return nil, err
	}
	opts.progress("%s: parsing", filepath.Base(target.Name))
	if opts.Keep != "" {
		if err := keep(opts, s.name(s.unit)+".ptx", src); err != nil {
			return nil, err
		}
	}
	if s.record, err = cuda.Read(target.Name, src); err != nil {
		return nil, err
	}
	return syntax.ParseOutline(target.Name, src)
}

func (s *source) name(unit string) string {
	return fileSafe(cmp.Or(s.given, stem(filepath.Base(s.input.Name))) + " " + stem(unit))
}

func withHint(err error, hint string) error {
	if hint == "" {
		return err
	}
	return fmt.Errorf("%w\nhint: %s", err, hint)
}

// linkSources makes a module of each set of sources that need each other.
func linkSources(sources []*source, opts *Options) (modules []*module, err error) {
	groups := [][]*source{sources}
	if !opts.Link || len(sources) == 0 {
		groups = dependentGroups(sources)
	}
	for _, group := range groups {
		if opts.Name != "" && group[0].given == "" {
			return nil, errors.New("one name cannot serve several inputs, unless they are linked")
		}
		modules = append(modules, newModule(group, opts))
	}
	return modules, nil
}

func dependentGroups(sources []*source) (groups [][]*source) {
	var files []*syntax.File
	for _, s := range sources {
		files = append(files, s.newest)
	}
	for _, indices := range link.Groups(files) {
		var group []*source
		for _, i := range indices {
			group = append(group, sources[i])
		}
		groups = append(groups, group)
	}
	return groups
}

// newModule names a module after its first source, or after that one's input if it links all that the input holds.
func newModule(sources []*source, opts *Options) *module {
	first := sources[0]
	m := &module{sources: sources, source: first.input, unit: first.unit, origin: origin{path: first.input.pathFrom(opts.Dir)}}
	if n := first.units; n > 1 && n <= len(sources) && sources[n-1].input.Name == first.input.Name {
		m.unit = ""
	}
	m.Name, m.Untyped = first.name(m.unit), opts.Untyped
	if opts.Name != "" && first.input.madeFrom == "" { // PTX that ptxgo made has the name already.
		m.origin.name = fileSafe(opts.Name)
	}
	return m
}

// comesFrom reports whether m was made from an input of that name, in any folder.
func (m *module) comesFrom(name string) bool {
	return slices.ContainsFunc(m.sources, func(s *source) bool {
		return filepath.Base(s.input.Name) == filepath.Base(name) || s.record != nil && s.record.Files[0].Path == filepath.Base(name)
	})
}
