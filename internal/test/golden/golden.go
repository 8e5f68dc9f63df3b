// Package golden holds a test's output against text that is checked in. With -update, it rewrites that text instead.
package golden

import (
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/tools/txtar"
)

var update = flag.Bool("update", false, "rewrite the expected output that is checked in")

// File checks that the file at path holds got.
func File(t testing.TB, path, got string) {
	t.Helper()
	if *update {
		write(t, path, []byte(got))
		return
	}
	compare(t, path, read(t, path), got)
}

// Archive is a txtar file, whose parts are the inputs of a test and its expected outputs.
type Archive struct {
	*txtar.Archive
	Path string
}

// Read returns the archive at path.
func Read(t testing.TB, path string) Archive {
	t.Helper()
	return Archive{txtar.Parse([]byte(read(t, path))), path}
}

// Glob returns the archives that match a pattern. There must be at least one.
func Glob(t testing.TB, pattern string) (archives []Archive) {
	t.Helper()
	paths, _ := filepath.Glob(pattern)
	if len(paths) == 0 {
		t.Fatalf("no files match %s", pattern)
	}
	for _, path := range paths {
		archives = append(archives, Read(t, path))
	}
	return archives
}

// Each runs a subtest for each archive that matches a pattern.
func Each(t *testing.T, pattern string, test func(*testing.T, Archive)) {
	t.Helper()
	for _, a := range Glob(t, pattern) {
		t.Run(filepath.Base(a.Path), func(t *testing.T) { test(t, a) })
	}
}

// Part checks that the named part of a holds got. A part that is missing counts as empty, and -update adds it at the end.
func (a Archive) Part(t testing.TB, name, got string) {
	t.Helper()
	i := slices.IndexFunc(a.Files, func(f txtar.File) bool { return f.Name == name })
	if i < 0 {
		i, a.Files = len(a.Files), append(a.Files, txtar.File{Name: name})
	}
	if *update {
		a.Files[i].Data = []byte(got)
		write(t, a.Path, txtar.Format(a.Archive))
		return
	}
	compare(t, name+" in "+a.Path, string(a.Files[i].Data), got)
}

func compare(t testing.TB, what, want, got string) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s differs; if that is meant, run the test with -update (-want +got):\n%s", what, diff)
	}
}

// read undoes the line endings that git may have given a file.
func read(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(data), "\r\n", "\n")
}

func write(t testing.TB, path string, data []byte) {
	t.Helper()
	if err := os.WriteFile(path, data, 0o666); err != nil {
		t.Fatal(err)
	}
}
