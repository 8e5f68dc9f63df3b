package lower

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/ptxgo/ptxgo/compiler/link"
	"github.com/ptxgo/ptxgo/compiler/ssa"
	"github.com/ptxgo/ptxgo/compiler/syntax"
	"github.com/ptxgo/ptxgo/internal/test/golden"
)

const header = ".version 8.3\n.target sm_90\n.address_size 64\n"

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func functionsOf(m *ssa.Module) []*ssa.Func {
	funcs := m.Funcs[:len(m.Funcs):len(m.Funcs)]
	for _, k := range m.Kernels {
		funcs = append(funcs, k.Func)
	}
	return funcs
}

// lowerText lowers a module, and fails the test if that crashes or gives malformed SSA.
func lowerText(t testing.TB, name, text string) (*ssa.Module, error) {
	t.Helper()
	file, err := syntax.Parse(name, []byte(text))
	if err != nil {
		return nil, err
	}
	return lowerFile(t, file)
}

// lowerFile reports all that is refused, whether a kernel reaches it or not.
func lowerFile(t testing.TB, file *syntax.File) (*ssa.Module, error) {
	t.Helper()
	lowered := lowerModule(file, nil, nil)
	m := lowered.out
	if err := errorsOf(lowered.parts).Err(); err != nil {
		if strings.Contains(err.Error(), ": internal error: lowering ") {
			t.Error(err)
		}
		return nil, err
	}
	for _, f := range functionsOf(m) {
		if err := ssa.Verify(f); err != nil {
			t.Fatalf("%v, in:\n%s", err, file.Source.Text)
		}
	}
	return m, nil
}

func withHeader(text string) string {
	return either(strings.HasPrefix(text, ".version"), "", header) + text
}

// TestFiles lowers each NAME.ptx in the archives in testdata, and compares the module or the errors with NAME.want.
func TestFiles(t *testing.T) {
	golden.Each(t, "testdata/*.txtar", func(t *testing.T, archive golden.Archive) {
		for _, file := range archive.Files {
			if name, isInput := strings.CutSuffix(file.Name, ".ptx"); isInput {
				archive.Part(t, name+".want", describe(lowerText(t, file.Name, withHeader(string(file.Data)))))
			}
		}
	})
}

func describe(m *ssa.Module, err error) string {
	if err != nil {
		return err.Error() + "\n"
	}
	lines := []string{fmt.Sprintf("%d-bit addresses\n", m.AddressBits)}
	for _, v := range m.Vars {
		lines = append(lines, fmt.Sprintf("%v %s: %d bytes at %d = %x %+v\n", v.Space, v.Name, v.Size, v.Offset, v.Init, v.Relocs))
	}
	for _, k := range m.Kernels {
		lines = append(lines, fmt.Sprintf("kernel %s: %d bytes of parameters, %d of shared memory\n", k.Name, k.ParamSize, k.SharedSize))
	}
	for _, f := range functionsOf(m) {
		lines = append(lines, f.Text())
	}
	return strings.Join(lines, "")
}

func TestLimits(t *testing.T) {
	kernel := func(body string) string { return ".entry k() {" + body + "}" }
	for _, test := range []struct{ text, want string }{
		{kernel(".reg .b32 %r<9223372036854775807>;"), "registers in one function"},
		{kernel(".reg .b32 %r<4000000>; .reg .b32 %s<4000000>;"), "registers in one function"},
		{".global .b64 a[4294967296][4294967296];", "larger than"},
		{".global .align 1073741824 .b8 a;", "aligned to more"},
		{".global .b8 a<257>;", "a range of more"},
		{".const .b8 a[1000000], b[1000000];", "constant memory"},
		{kernel(".local .b8 a[500000], b[500000];"), "local memory"},
		{kernel(".reg .b32 r; .shared .b8 a[1000000000], b[1000000000], c[1000000000]; mov.u32 r, a; mov.u32 r, b; mov.u32 r, c;"), "shared memory"},
		{".entry k(.param .b8 a[30000], .param .b8 b[30000]) {}", "parameters past"},
		{".func f(.param .b8 a[1000000]) {}", "larger than"},
		{kernel(strings.Repeat("{.param .b8 a[32768];}", 1000)), "expands to more"},
		{kernel(".reg .f32 f;" + strings.Repeat("fma.rz.ftz.f32 f, f, f, f;", 100_000)), "a function that expands"},
	} {
		_, err := lowerText(t, "limit.ptx", header+test.text)
		if err == nil || !strings.Contains(err.Error(), "not supported") || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%.60s: got %v, want a refusal that says %q", test.text, err, test.want)
		}
	}
}

func TestModulesAtTheLimits(t *testing.T) {
	for _, text := range []string{
		fmt.Sprintf(".entry k() {.reg .b32 r<%d>;}", MaxRegisters),
		fmt.Sprintf(".global .align %d .b8 a[%d];", MaxAlignment, MaxVariableSize),
		fmt.Sprintf(".global .b8 a<%d>;", MaxVariableRange),
		fmt.Sprintf(".const .b8 a[%d];", MaxConstSize),
		fmt.Sprintf(".entry k() {.reg .b32 r; .shared .b8 a[%d]; mov.u32 r, a;}", MaxSharedSize),
		fmt.Sprintf(".entry k() {.local .b8 a[%d];}", MaxLocalSize),
		fmt.Sprintf(".entry k(.param .b8 a[%d]) {}", MaxParamSize),
	} {
		if _, err := lowerText(t, "limit.ptx", header+text); err != nil {
			t.Error(err)
		}
	}
}

// FuzzModule checks that any text gives either an error with a place, or well-formed SSA.
func FuzzModule(f *testing.F) {
	// The tests of the later passes bring loops, calls and barriers.
	for _, archive := range slices.Concat(golden.Glob(f, "testdata/*.txtar"), golden.Glob(f, "../testdata/*/*.txtar"), golden.Glob(f, "../opt/testdata/*.txtar")) {
		for _, file := range archive.Files {
			if strings.HasSuffix(file.Name, ".ptx") {
				f.Add(withHeader(string(file.Data)))
			}
		}
	}
	for _, form := range allForms {
		f.Add(sampleModule(form.sample(form.variants()[0], len(form.specs))))
	}
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := lowerText(t, "fuzz.ptx", text); err != nil && !strings.HasPrefix(err.Error(), "fuzz.ptx:") {
			t.Errorf("the error has no place: %v", err)
		}
	})
}

func BenchmarkModule(b *testing.B) {
	const step = "ld.global.f32 %f1, [%rd1+4];\nfma.rn.f32 %f0, %f1, %f1, %f0;\nsetp.gt.f32 %p, %f0, %f1;\n@%p st.global.f32 [%rd1], %f0;\n"
	for _, steps := range []int{1000, 10000} {
		text := []byte(header + ".entry k() {.reg .f32 %f<2>; .reg .b64 %rd<2>; .reg .pred %p;\n" + strings.Repeat(step, steps) + "}")
		b.Run(fmt.Sprint(steps), func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				file, err := syntax.Parse("long.ptx", text)
				check(b, err)
				_, err = Module(file)
				check(b, err)
			}
		})
	}
}

// FuzzLink checks that any two modules give either an error with a place, or well-formed SSA.
func FuzzLink(f *testing.F) {
	f.Add(".extern .func f(); .extern .global .u32 x; .weak .func w() {} .entry k() { .reg .b64 r; mov.u64 r, x; call f; call w; }",
		".visible .func f() {} .visible .global .u32 x = 1; .weak .func w() { call f; } .visible .func a(); .alias a, f;")
	f.Add(".common .global .b8 c[4]; .extern .entry k(); .global .u64 p = k;", ".common .global .u64 c; .weak .entry k() {} .global .u64 p;")
	f.Fuzz(func(t *testing.T, first, second string) {
		a, errA := syntax.Parse("fuzz.ptx", []byte(withHeader(first)))
		b, errB := syntax.Parse("fuzz.ptx", []byte(withHeader(second)))
		if errA != nil || errB != nil {
			return
		}
		files := []*syntax.File{a, b}
		link.Groups(files)
		linked, err := link.Files(files)
		if err == nil {
			_, err = lowerFile(t, linked)
		}
		if err != nil && !strings.HasPrefix(err.Error(), "fuzz.ptx:") {
			t.Errorf("the error has no place: %v", err)
		}
	})
}
