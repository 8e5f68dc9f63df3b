package released

import (
	"go/importer"
	"go/token"
	"go/types"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/ptxgo/ptxgo/internal/golden"
)

const (
	runtime = "github.com/ptxgo/ptxgo/runtime/"
	list    = "testdata/runtime.txt"
)

// TestRuntimeOnlyGrows covers what the frozen package does not happen to use.
func TestRuntimeOnlyGrows(t *testing.T) {
	text, err := os.ReadFile(list)
	if err != nil {
		t.Fatal(err)
	}
	released, current := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' || r == '\r' }), features(t)
	for _, feature := range released {
		if !slices.Contains(current, feature) {
			t.Errorf("this has changed or gone, which breaks code that uses it: %s", feature)
		}
	}
	if !t.Failed() { // so that -update can only add
		golden.File(t, list, strings.Join(current, "\n")+"\n")
	}
}

// features returns a line for each exported name, field and method, in order.
func features(t *testing.T) (lines []string) {
	source := importer.ForCompiler(token.NewFileSet(), "source", nil)
	for _, base := range []string{"abi", "arith", "ptx"} {
		p, err := source.Import(runtime + base)
		if err != nil {
			t.Fatal(err)
		}
		for _, name := range p.Scope().Names() {
			lines = append(lines, describe(base+".", p.Scope().Lookup(name))...)
		}
	}
	slices.Sort(lines)
	return lines
}

func describe(prefix string, object types.Object) []string {
	if !object.Exported() {
		return nil
	}
	name := prefix + object.Name()
	if _, isType := object.(*types.TypeName); !isType {
		return []string{name + " " + types.TypeString(object.Type(), func(*types.Package) string { return "" })}
	}
	lines := []string{name + " type"}
	if fields, ok := object.Type().Underlying().(*types.Struct); ok {
		for field := range fields.Fields() {
			lines = append(lines, describe(name+".", field)...)
		}
	}
	for method := range types.NewMethodSet(types.NewPointer(object.Type())).Methods() {
		lines = append(lines, describe(name+".", method.Obj())...)
	}
	return lines
}
