package opt_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/ptxgo/ptxgo/compiler/lower"
	"github.com/ptxgo/ptxgo/compiler/opt"
	"github.com/ptxgo/ptxgo/compiler/ssa"
	"github.com/ptxgo/ptxgo/compiler/syntax"
	"github.com/ptxgo/ptxgo/internal/test/golden"
)

var passList = regexp.MustCompile(`(?m)^passes: (.*)$`)

// TestFiles runs the passes that each file in testdata names on the kernels of its first
// part, which is PTX without the module's header, and compares their SSA with its second.
func TestFiles(t *testing.T) {
	golden.Each(t, "testdata/*.txtar", func(t *testing.T, archive golden.Archive) {
		names := strings.Fields(string(passList.FindSubmatch(archive.Comment)[1]))
		archive.Part(t, "want", optimise(t, archive.Files[0].Data, names))
	})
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
