package gen

// Two inputs, such as a/k.ptx and b/k.ptx, can have output of the same name. So the first line of a generated
// file says where its input lies, and one input may not replace the output of another.

import (
	"bytes"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"

	"github.com/ptxgo/ptxgo/compiler/syntax"
	"github.com/ptxgo/ptxgo/gen/api"
)

// An origin is what a generated file says that it came from.
type origin struct {
	path string // of the input, with slashes, from the package's folder; or just its name
	name string // that was given to it, or empty
}

func (o origin) header() string {
	text := api.Printable(o.path)
	if o.name != "" {
		text += " as " + o.name
	}
	return fmt.Sprintf("%s from %s. DO NOT EDIT.", generatedMark, text)
}

var headerPattern = regexp.MustCompile(`\A// ` + generatedMark + ` from (.*?)(?: as ([\w-]+))?\. DO NOT EDIT\.`)

// origin reads the header of f, which is the zero origin if f is not generated.
func (f oldFile) origin() origin {
	match := headerPattern.FindSubmatch(f.data)
	if match == nil {
		return origin{}
	}
	path, _ := strconv.Unquote(`"` + string(match[1]) + `"`) // A damaged one names no file.
	return origin{path, string(match[2])}
}

// namesake reports whether the output of the two would have the same names.
func (o origin) namesake(other origin) bool {
	return origin{path.Base(o.path), o.name}.header() == origin{path.Base(other.path), other.name}.header()
}

// pathFrom returns the way from the folder dir to the input, if that is the same in every checkout, and otherwise the input's name.
func (in Input) pathFrom(dir string) string {
	from, errFrom := filepath.Abs(dir)
	to, errTo := filepath.Abs(in.Name)
	way, err := filepath.Rel(from, to)
	if !in.onDisk || dir == "" || errFrom != nil || errTo != nil || err != nil {
		return filepath.Base(in.Name)
	}
	if (filepath.IsAbs(dir) || filepath.IsAbs(in.Name)) && !isWithin(moduleRoot(from), to) {
		return filepath.Base(in.Name)
	}
	return filepath.ToSlash(way)
}

// moduleRoot returns the top of the Go module that the folder dir is in, or dir itself if there is none.
func moduleRoot(dir string) string {
	for at := dir; at != filepath.Dir(at); at = filepath.Dir(at) {
		if _, err := os.Stat(filepath.Join(at, "go.mod")); err == nil {
			return at
		}
	}
	return dir
}

func isWithin(dir, path string) bool {
	way, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(way)
}

// checkReplaces reports if old, in the folder dir, is the output of an input other than m's.
func (m *module) checkReplaces(dir string, old oldFile) error {
	if was := old.origin().path; m.source.onDisk && m.isOtherThan(filepath.Join(dir, filepath.FromSlash(was)), old) {
		return errOtherInput(filepath.Join(dir, old.name), was, m.source.Name)
	}
	return nil
}

func errOtherInput(file, was, input string) error {
	return fmt.Errorf("%s was generated from another input, %s; give %s another name with -name, or delete that file to replace it", file, was, input)
}

// isOtherThan reports whether m comes from another input than old, which names the one at path.
// If that is not there, since it has moved or lies outside the Go module, only the kernels can tell.
func (m *module) isOtherThan(path string, old oldFile) bool {
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
		data, err := readInputFile(path)
		return err == nil && !bytes.Equal(data, m.source.Data)
	}
	var kernels []string
	for _, decl := range m.syntax.Decls {
		if f, ok := decl.(*syntax.Func); ok && f.Entry {
			kernels = append(kernels, strconv.Quote(f.Name))
		}
	}
	isKept := func(kernel string) bool { return bytes.Contains(old.data, []byte(kernel)) }
	return m.unit == "" && m.origin.name == "" && len(kernels) > 0 && !slices.ContainsFunc(kernels, isKept)
}
