package cuda

// The same source must give the same PTX in every folder and on every run. Compilers put in absolute paths,
// and nvcc makes private names from a hash of the path, and at times its process number.

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

// A unit's ID is like _dd770ee0_4_b_cu_771900bd: a hash, the file's name after its length, and a short tail.
// It is part of a longer name, which has its length before it as all mangled names do.
var (
	namespaceWithID = regexp.MustCompile(`(\d{2,3})(_GLOBAL__N_|_INTERNAL)_[0-9a-f]{8}_(\d+)_\w+`)
	staticWithID    = regexp.MustCompile(`__nv_static_(\d+)_(\w+)`)
)

// withoutID returns a function that takes the ID that nvcc gave to the unit in ptx out of names.
// What stays is the file's name, which keeps the private names of units apart.
func withoutID(ptx []byte) func(string) string {
	id := findID(ptx)
	if id == "" {
		return func(s string) string { return s }
	}
	stable := id[len("_01234567"):]
	if digits, rest, ok := strings.Cut(stable[1:], "_"); ok {
		stable = "_" + rest[:min(int(number(digits)), len(rest))]
	}
	mangled := func(name string) string { return fmt.Sprint(len(name), name) }
	return strings.NewReplacer(
		fmt.Sprintf("__nv_static_%d_%s_", len(id), id), "",
		mangled("_GLOBAL__N_"+id), mangled("_GLOBAL__N_"+stable),
		mangled("_INTERNAL"+id), mangled("_INTERNAL"+stable),
	).Replace
}

func findID(ptx []byte) string {
	const maxTail = 32
	if match := staticWithID.FindSubmatch(ptx); match != nil {
		if n := int(number(string(match[1]))); n > len("_01234567_") && n <= len(match[2]) {
			return string(match[2][:n])
		}
	}
	match := namespaceWithID.FindSubmatch(ptx)
	if match == nil {
		return ""
	}
	digits, word := string(match[1]), len(match[2])
	rest := match[0][len(digits)+word:]
	least := len("_01234567__") + len(match[3]) + int(number(string(match[3])))
	// The first digit may be the end of the name before.
	for _, length := range []string{digits, digits[1:]} {
		if n := int(number(length)) - word; n >= least && n <= min(least+maxTail, len(rest)) {
			return string(rest[:n])
		}
	}
	return ""
}

// withShortPaths returns ptx with each .file directive naming its file from the folder dir, or else by its name alone.
func withShortPaths(ptx []byte, dir string) []byte {
	return filePattern.ReplaceAllFunc(ptx, func(line []byte) []byte {
		match := filePattern.FindSubmatch(line)
		_, path := fileDirective(match)
		short, err := filepath.Rel(dir, path)
		if err != nil || !filepath.IsLocal(short) {
			short = filepath.Base(path)
		}
		return fmt.Appendf(nil, "%s%s", match[1], strconv.Quote(filepath.ToSlash(short)))
	})
}

// absolute returns the one name that the file at path has, whichever links lead to it.
func absolute(path string) string {
	if abs, err := filepath.Abs(path); err == nil {
		path = abs
	}
	if real, err := filepath.EvalSymlinks(filepath.Dir(path)); err == nil {
		path = filepath.Join(real, filepath.Base(path))
	}
	return path
}
