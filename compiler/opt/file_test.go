package opt_test

import (
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/tools/txtar"

	"github.com/ptxgo/ptxgo/compiler/lower"
	"github.com/ptxgo/ptxgo/compiler/opt"
	"github.com/ptxgo/ptxgo/compiler/ssa"
	"github.com/ptxgo/ptxgo/compiler/syntax"
)

var update = flag.Bool("update", false, "rewrite the expected SSA in testdata")

var passList = regexp.MustCompile(`(?m)^passes: (.*)$`)

// TestFiles runs the passes that each file in testdata names on the kernels of its first
// part, which is PTX without the module's header, and compares their SSA with its second.
func TestFiles(t *testing.T) {
	paths, err := filepath.Glob("testdata/*.txtar")
	check(t, err)
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			archive, err := txtar.ParseFile(path)
			check(t, err)
			got := optimise(t, archive.Files[0].Data, strings.Fields(string(passList.FindSubmatch(archive.Comment)[1])))
			if *update {
				archive.Files = append(archive.Files[:1], txtar.File{Name: "want", Data: []byte(got)})
				check(t, os.WriteFile(path, txtar.Format(archive), 0o666))
			}
			if diff := cmp.Diff(string(archive.Files[1].Data), got); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

func optimise(t *testing.T, ptx []byte, names []string) string {
	file, err := syntax.Parse("input.ptx", append([]byte(".version 8.0\n.target sm_80\n.address_size 64\n"), ptx...))
	check(t, err)
	module, err := lower.Module(file)
	check(t, err)
	var text strings.Builder
	for _, kernel := range module.Kernels {
		for _, name := range names {
			if name == "specialise" {
				opt.Specialise(kernel.Func, kernel)
			} else {
				passes[name](kernel.Func)
			}
			check(t, ssa.Verify(kernel.Func))
		}
		text.WriteString(kernel.Func.Text())
	}
	return text.String()
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
