package api_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/dave/jennifer/jen"

	"github.com/ptxgo/ptxgo/compiler"
	"github.com/ptxgo/ptxgo/compiler/ssa"
	"github.com/ptxgo/ptxgo/compiler/syntax"
	"github.com/ptxgo/ptxgo/gen/api"
	"github.com/ptxgo/ptxgo/internal/test/golden"
)

// A compiled module makes a fresh Go view of itself on each call.
func compile(t testing.TB, src []byte) func() *api.Module {
	t.Helper()
	file, err := syntax.Parse("test.ptx", src)
	if err != nil {
		t.Fatal(err)
	}
	program, err := compiler.Prepare(file, compiler.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if err := program.PlanEach(func(*ssa.Kernel) {}); err != nil {
		t.Fatal(err)
	}
	return func() *api.Module {
		m := &api.Module{Module: program.Module, Name: "test"}
		m.Describe(file)
		return m
	}
}

// TestInference pins the names and types that ptxgo infers. Each archive holds a module and its signatures.
// Users' code depends on them, so -update may only add lines.
func TestInference(t *testing.T) {
	golden.Each(t, "testdata/*.txtar", func(t *testing.T, archive golden.Archive) {
		var got strings.Builder
		for _, k := range compile(t, archive.Files[0].Data)().Kernels {
			fmt.Fprintln(&got, k.Signature())
		}
		archive.Part(t, "signatures", got.String())
	})
}

const signatureModule = `.version 8.0
.target sm_80
.address_size 64
.entry k(.param .u64 a, .param .u32 b, .param .f32 c, .param .align 8 .b8 d[16], .param .u64 unused) {
	.reg .b64 %rd;
	ld.param.u64 %rd, [d];
}
.entry _Z1fIiEvv() {}
.entry _Z1fIfEvv() {}
`

// signatureTests maps a signature to its canonical text, or to a part of its error.
var signatureTests = map[string]string{
	"Run = k":                       "Run=k(p0 any, p1 int32, p2 float32, p3 any, p4 any)",
	"Ints=f< int >":                 "Ints=_Z1fIiEvv()",
	"test.ptx:FFloat() shared = 64": "FFloat=_Z1fIfEvv() shared=64",

	"k(x const []ptx.Float16, n uint32, a float32, v [2]ptx.Ptr[Node])": "K=k(x const []ptx.Float16, n uint32, a float32, v [2]ptx.Ptr[Node])",
	"k(nil, width = -1, 0.5, ctx, config Pair,)":                        "K=k(0, -1, 0.5, ctx Pair, config Pair)",
	"k(0, 0, 0.123456789, 0)":                                           "K=k(0, 0, 0.123456789, 0)",
	"k(a uint, n int, 0.5, 0)":                                          "K=k(a uint, n int, 0.5, 0)",
	"k(0, 0, 2.0, 0)":                                                   "K=k(0, 0, 2.0, 0)",

	"f":                          "could be _Z1fIiEvv or _Z1fIfEvv",
	"g()":                        "there is no kernel g",
	"k(":                         "want the form",
	"run=k":                      "starts with a capital",
	"k(x []float32)":             "only trailing ones that it never reads",
	"k(0, 0, 0, 0, 0, 0)":        "has only 5 parameters",
	"k(x, x any)":                "two parameters are named x",
	"k(type int32)":              "type cannot name a parameter",
	"k(x)":                       "must be a name and a type",
	"k(x []string)":              "cannot take string",
	"k(x []int)":                 "cannot take int; use a sized number",
	"k(0, 0, a int, 0)":          "a cannot be int",
	"k(0, 0, 0, d uint)":         "d cannot be uint",
	"k(0, n int64, 0, 0)":        "parameter 2 is .u32: n int64 takes 8 bytes, not 4",
	"k(0, n float32, 0, 0)":      "n cannot be float32",
	"k(0, 0, a int32, 0)":        "a cannot be int32",
	"k(0, 4294967296, 0, 0)":     "cannot hold 4294967296",
	"k(0, 1.5, 0, 0)":            "cannot hold 1.5",
	"k(0, 0, 0, 1)":              "parameter 4 is .b8[16]: it cannot hold 1",
	"k(0, 0, 0, x const uint64)": "const and a slice type",
}

func apply(m *api.Module, text string) error {
	s, err := api.ParseSignature(text)
	if err != nil {
		return err
	}
	return s.Apply(m.Kernels)
}

func TestSignatures(t *testing.T) {
	module := compile(t, []byte(signatureModule))
	for text, want := range signatureTests {
		m := module()
		got := fmt.Sprint(apply(m, text))
		for _, k := range m.Kernels {
			if got == "<nil>" && k.Signature() == want {
				got = want
			}
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

// FuzzSignature checks that whatever is accepted prints as valid Go.
func FuzzSignature(f *testing.F) {
	module := compile(f, []byte(signatureModule))
	for text := range signatureTests {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		m := module()
		if apply(m, text) != nil {
			return
		}
		file := jen.NewFile("p")
		m.Print(file, "descriptor")
		var out strings.Builder
		if err := file.Render(&out); err != nil {
			t.Error(err)
		}
		if strings.Contains(out.String(), "//go:") {
			t.Errorf("the signature made a directive:\n%s", &out)
		}
	})
}
