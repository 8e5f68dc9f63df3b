package gen

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/ptxgo/ptxgo/gen/api"
)

// A folder is what the output folder holds before anything is written.
type folder struct {
	path  string
	files []oldFile
}

// An oldFile is a source file that the go command would build, under some build tags.
type oldFile struct {
	name   string
	data   []byte    // if it is generated, only as far as its first kernel's code
	syntax *ast.File // nil if it is not Go
}

var (
	cExtensions = []string{".c", ".cc", ".cpp", ".cxx", ".m"}
	ignoreTag   = regexp.MustCompile(`(?m)^//go:build ignore\s*$`)
)

// readFolder reads the folder at path, which need not exist.
func readFolder(path string) (*folder, error) {
	entries, err := os.ReadDir(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	dir := &folder{path: path}
	for _, entry := range entries {
		f, ext := oldFile{name: entry.Name()}, filepath.Ext(entry.Name())
		isSource := ext == ".go" || ext == ".s" || slices.Contains(cExtensions, ext)
		if entry.IsDir() || !isSource || strings.ContainsAny(f.name[:1], "._") {
			continue
		}
		if f.data, err = readSource(filepath.Join(path, f.name)); err != nil {
			return nil, err
		}
		if ignoreTag.Match(f.data) {
			continue
		}
		if ext == ".go" {
			// What a file with errors declares is still of use, and the go command will report them.
			f.syntax, _ = parser.ParseFile(token.NewFileSet(), f.name, f.data, parser.SkipObjectResolution)
		}
		dir.files = append(dir.files, f)
	}
	return dir, nil
}

// readSource reads a file. Of one that ptxgo generated, it leaves out the kernels' code, which is huge and tells nothing.
func readSource(path string) (data []byte, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }() // Nothing was written.
	for lines := bufio.NewReader(file); ; {
		line, err := lines.ReadBytes('\n')
		if isGenerated(data) && (bytes.HasPrefix(line, []byte("func _")) || bytes.HasPrefix(line, []byte("TEXT "))) {
			return data, nil
		}
		if data = append(data, line...); err == io.EOF {
			return data, nil
		} else if err != nil {
			return nil, err
		}
	}
}

// packageName returns the package that f belongs to, or "" if it is a test or says nothing.
func (f oldFile) packageName() string {
	if f.syntax == nil || strings.HasSuffix(f.name, "_test.go") {
		return ""
	}
	return f.syntax.Name.Name
}

// checkBuilds reports if f keeps Go from building assembly beside it.
func (f oldFile) checkBuilds(dir string) error {
	const advice = "generate into a package of its own, with -o DIR"
	if slices.Contains(cExtensions, filepath.Ext(f.name)) {
		return fmt.Errorf("%s is C, which Go does not allow beside Go assembly; %s", filepath.Join(dir, f.name), advice)
	}
	if f.syntax != nil && slices.ContainsFunc(f.syntax.Imports, func(i *ast.ImportSpec) bool { return i.Path.Value == `"C"` }) {
		return fmt.Errorf("%s uses cgo, which Go does not allow beside Go assembly; %s", filepath.Join(dir, f.name), advice)
	}
	return nil
}

// declarations returns the package-level names in f.
func (f oldFile) declarations() map[string]bool {
	names := map[string]bool{}
	if f.syntax == nil || strings.HasSuffix(f.syntax.Name.Name, "_test") {
		return names
	}
	ast.Inspect(f.syntax, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.File, *ast.GenDecl:
			return true
		case *ast.FuncDecl:
			if n.Recv == nil {
				names[n.Name.Name] = true
			}
		case *ast.TypeSpec:
			names[n.Name.Name] = true
		case *ast.ValueSpec:
			for _, name := range n.Names {
				names[name.Name] = true
			}
		}
		return false
	})
	return names
}

// openingSize is how much of a file isGenerated needs.
const openingSize = len("// " + generatedMark)

func isGenerated(data []byte) bool { return bytes.HasPrefix(data, []byte("// "+generatedMark)) }

// PackageName returns the name for a package in the folder dir: the one that its Go files have, or else the folder's.
func PackageName(dir string) (string, error) {
	folder, err := readFolder(dir)
	if err != nil {
		return "", err
	}
	for _, f := range folder.files {
		if name := f.packageName(); name != "" {
			return name, nil
		}
	}
	dir, err = filepath.Abs(dir)
	name := strings.ToLower(api.Exported(filepath.Base(dir)))
	if !isPackageName(name) {
		name += "ptx"
	}
	return name, err
}
