package released

import (
	"flag"
	"go/importer"
	"go/token"
	"go/types"
	"os"
	"slices"
	"strings"
	"testing"
)

const (
	runtime = "github.com/ptxgo/ptxgo/runtime/"
	list    = "testdata/runtime.txt"
)

// frozen names the packages of the runtime whose names are promised: those that programs and generated code import.
var frozen = []string{"ptx", "abi", "arith", "sanitizer", "sanitizer/site"}

var record = flag.Bool("release", false, "add the runtime's new names to the list, after which they can never be taken back")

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
	if *record && !t.Failed() {
		if err := os.WriteFile(list, []byte(strings.Join(current, "\n")+"\n"), 0o666); err != nil {
			t.Fatal(err)
		}
	}
}

// features returns a line for each exported name, field and method, in order.
func features(t *testing.T) (lines []string) {
	source := importer.ForCompiler(token.NewFileSet(), "source", nil)
	for _, base := range frozen {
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
