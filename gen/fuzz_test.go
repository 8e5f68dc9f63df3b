package gen_test

import (
	"bytes"
	"flag"
	"fmt"
	"go/ast"
	"go/format"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/ptxgo/ptxgo/compiler"
	"github.com/ptxgo/ptxgo/gen"
)

var rounds = flag.Uint64("rounds", 1, "how many edited forms of each small case FuzzGenerate starts with")

// FuzzGenerate checks that whatever the checker accepts gives Go that compiles.
// Few changes to the bytes of PTX get that far, so a seed also makes edits that follow its syntax.
func FuzzGenerate(f *testing.F) {
	const largest = 4000
	paths, _ := filepath.Glob("../testdata/cases/*/*/*.ptx")
	for i, path := range paths {
		if src, err := os.ReadFile(path); err == nil && len(src) <= largest {
			for round := range *rounds {
				f.Add(string(src), round<<32|uint64(i))
			}
		}
	}
	f.Add(source, uint64(0))
	// The first imports are slow enough to pass for a hang, so they are done here.
	if err := generateAndCheck(source, gen.Options{}); err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, src string, seed uint64) {
		if !isAccepted(src) {
			return
		}
		r := rand.New(rand.NewPCG(seed, 0))
		for range r.IntN(40) {
			if edited := edit(r, src); isAccepted(edited) {
				src = edited
			}
		}
		opts := gen.Options{Verify: true, NoOptimise: r.IntN(4) == 0}
		if r.IntN(4) == 0 {
			opts.Plan = gen.Threads
		}
		if err := generateAndCheck(src, opts); err != nil {
			t.Fatalf("%v\nwith %+v, from:\n%s", err, opts, src)
		}
	})
}

func generateAndCheck(src string, opts gen.Options) error {
	pkg, err := gen.Generate([]gen.Input{{Name: "fuzz.ptx", Data: []byte(src)}}, opts)
	switch {
	case err == nil:
		return typeCheck(pkg)
	case strings.Contains(err.Error(), "internal error"):
		return err
	}
	return nil // Two Go names may clash, or a kernel may outgrow a limit.
}

func isAccepted(src string) bool {
	_, err := compiler.Compile("fuzz.ptx", []byte(src), compiler.Options{Kernels: func(string) bool { return false }})
	return err == nil
}

var (
	operands  = regexp.MustCompile(`[%$]?\b[\w$]+`)
	modifiers = regexp.MustCompile(`\.\w+`)

	edgeValues = strings.Fields(`0 1 -1 31 32 33 63 64 255 65536 0x7fffffff 0x80000000 0xffffffff 0x7fffffffffffffff 0x8000000000000000
		0f00000000 0f80000000 0f7f800000 0f7fc00000 0f00000001 0d8000000000000000 0d7ff0000000000000 %tid.y %ntid.x %ctaid.x %laneid`)
	awkwardNames = strings.Fields(`t at abi arith math unsafe ptx context frame shared window sum call row thread tidX width
		func range nil true uint32 panic init main Module FuzzModule _FuzzPTX _1 $1 %1 __ SB g AX`)
)

// edit makes one random change to src, which need not leave it valid.
func edit(r *rand.Rand, src string) string {
	lines := strings.SplitAfter(src, "\n")
	i, j := r.IntN(len(lines)), r.IntN(len(lines))
	switch r.IntN(8) {
	case 0:
		lines[i] = ""
	case 1:
		lines[i] += lines[j]
	case 2:
		lines[i], lines[j] = lines[j], lines[i]
	case 3:
		lines[i] = replaceOne(r, lines[i], modifiers, modifiers.FindAllString(src, -1))
	case 4:
		lines[i] = replaceOne(r, lines[i], operands, edgeValues)
	case 5:
		if names := operands.FindAllString(lines[i], -1); names != nil {
			return strings.ReplaceAll(src, pick(r, names), pick(r, awkwardNames))
		}
	default:
		lines[i] = replaceOne(r, lines[i], operands, operands.FindAllString(lines[j], -1))
	}
	return strings.Join(lines, "")
}

func replaceOne(r *rand.Rand, line string, pattern *regexp.Regexp, choices []string) string {
	matches := pattern.FindAllStringIndex(line, -1)
	if matches == nil || choices == nil {
		return line
	}
	match := pick(r, matches)
	return line[:match[0]] + pick(r, choices) + line[match[1]:]
}

func pick[T any](r *rand.Rand, choices []T) T { return choices[r.IntN(len(choices))] }

// A cachedImporter spares the source importer from running the go command for each import.
type cachedImporter struct {
	source   types.Importer
	packages map[string]*types.Package
}

var imports = cachedImporter{importer.ForCompiler(token.NewFileSet(), "source", nil), map[string]*types.Package{}}

func (c cachedImporter) Import(path string) (_ *types.Package, err error) {
	if c.packages[path] == nil {
		c.packages[path], err = c.source.Import(path)
	}
	return c.packages[path], err
}

// typeCheck checks the Go files of pkg for each machine that has assembly, and the portable ones for a 32-bit machine too.
func typeCheck(pkg *gen.Package) error {
	fset, files := token.NewFileSet(), map[string][]*ast.File{}
	for _, file := range pkg.Files {
		if filepath.Ext(file.Name) != ".go" {
			continue
		}
		parsed, err := parser.ParseFile(fset, file.Name, file.Data, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		if formatted, _ := format.Source(file.Data); !bytes.Equal(formatted, file.Data) {
			return fmt.Errorf("gofmt would change %s", file.Name)
		}
		parsed.GoVersion = "" // A build tag asks for a newer assembler, and not for a newer language.
		for _, arch := range []string{"amd64", "arm64", "arm"} {
			if strings.HasSuffix(file.Name, "_ptx_"+arch+".go") || !strings.HasSuffix(file.Name, "64.go") {
				files[arch] = append(files[arch], parsed)
			}
		}
	}
	for arch, files := range files {
		config := types.Config{Importer: imports, Sizes: types.SizesFor("gc", arch)}
		if _, err := config.Check(pkg.Name, fset, files, nil); err != nil {
			return fmt.Errorf("on %s: %w", arch, err)
		}
	}
	return nil
}
