package gen

// CUDA source becomes an input like any other: a PTX file in the package's folder. That file is made again
// only when the source has changed, so a package can be regenerated and checked without a CUDA compiler.

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/ptxgo/ptxgo/compiler/container"
	"github.com/ptxgo/ptxgo/gen/cuda"
	"github.com/ptxgo/ptxgo/internal/parallel"
)

// IsCUDA reports whether the input called name is taken for CUDA source.
func IsCUDA(name string) bool { return strings.EqualFold(filepath.Ext(name), ".cu") }

// withPTX returns the inputs with PTX in place of each that is CUDA source.
func withPTX(inputs []Input, opts *Options) ([]Input, error) {
	if len(inputs) == 0 {
		return nil, nil
	}
	type result struct {
		input Input
		err   error
	}
	b := &cudaBuilder{opts: opts, first: inputs[0].Name}
	var compiled []Input
	from := map[string]string{}
	for _, r := range parallel.Map(inputs, func(in Input) (r result) {
		if r.input = in; IsCUDA(in.Name) {
			r.input, r.err = b.ptxOf(in)
		}
		return r
	}) {
		if r.err != nil {
			return nil, r.err
		}
		if other, taken := from[r.input.Name]; taken && other+r.input.madeFrom != "" {
			return nil, fmt.Errorf("%s and %s would both be %s; generate one of them apart, with -name",
				cmp.Or(other, r.input.Name), cmp.Or(r.input.madeFrom, r.input.Name), r.input.Name)
		}
		compiled, from[r.input.Name] = append(compiled, r.input), r.input.madeFrom
	}
	return compiled, nil
}

type cudaBuilder struct {
	opts      *Options
	first     string     // the input that Options.Name is for
	reporting sync.Mutex // the functions in opts are called one at a time
}

func (b *cudaBuilder) ptxOf(in Input) (Input, error) {
	if !in.onDisk {
		return in, fmt.Errorf("%s: CUDA source must be a file, for the compiler to read", in.Name)
	}
	name, dir := stem(filepath.Base(in.Name)), cmp.Or(b.opts.Dir, filepath.Dir(in.Name))
	if in.Name == b.first {
		name = cmp.Or(b.opts.Name, name)
	}
	kept := Input{Name: filepath.Join(dir, fileSafe(name)+".ptx"), madeFrom: in.Name}
	options := cuda.Options{Compiler: b.opts.Compiler, Flags: b.opts.CompilerFlags}
	if b.opts.Arch != 0 {
		options.Arch = container.ArchName(b.opts.Arch, b.opts.Variant)
	}

	old, _ := readInputFile(kept.Name) // Whatever is wrong with it, compiling mends it or writing reports it.
	old = bytes.ReplaceAll(old, []byte("\r\n"), []byte("\n"))
	why := ""
	if unit, _ := cuda.Read(kept.Name, old); unit != nil && isGenerated(old) {
		if why = unit.Stale(in.Name, options); why == "" {
			kept.Data = old
			return kept, nil
		}
		if err := in.checkReplacesPTX(kept.Name, old); err != nil {
			return in, err
		}
	}

	b.report(func() { b.opts.progress("%s: compiling", filepath.Base(in.Name)) })
	ptx, warnings, err := cuda.Compile(in.Name, options)
	if errors.Is(err, cuda.ErrNoCompiler) && why != "" {
		return in, fmt.Errorf("%s is out of date: %s, and %w", kept.Name, why, err)
	} else if err != nil {
		return in, fmt.Errorf("%s: %w", in.Name, err)
	}
	if warnings != "" && b.opts.Warn != nil {
		b.report(func() { b.opts.Warn(warnings) })
	}
	kept.Data = fmt.Appendf(nil, "// %s\n\n%s", origin{path: in.pathFrom(dir)}.header(), ptx)
	return kept, nil
}

func (b *cudaBuilder) report(tell func()) {
	b.reporting.Lock()
	defer b.reporting.Unlock()
	tell()
}

// checkReplacesPTX reports if old, the PTX at path, was made from other source that is still there.
func (in Input) checkReplacesPTX(path string, old []byte) error {
	was := filepath.Join(filepath.Dir(path), filepath.FromSlash(oldFile{data: old}.origin().path))
	if info, err := os.Stat(was); err == nil && info.Mode().IsRegular() {
		if data, err := readInputFile(was); err == nil && !bytes.Equal(data, in.Data) {
			return errOtherInput(path, was, in.Name)
		}
	}
	return nil
}

// keptPTX returns the PTX that was made from CUDA source for the modules, whether or not any kernel was picked from it.
func keptPTX(inputs []Input) (files []File) {
	for _, in := range inputs {
		if in.madeFrom != "" {
			files = append(files, File{filepath.Base(in.Name), in.Data})
		}
	}
	return files
}
