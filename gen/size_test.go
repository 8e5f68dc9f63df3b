package gen

import (
	"bytes"
	"fmt"
	"go/format"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const sizeHeader = ".version 8.0\n.target sm_80\n.address_size 64\n"

// kernelAround returns a kernel that loads %r2, runs body, and stores %r2 again.
func kernelAround(name, body string) string {
	return ".visible .entry " + name + `(.param .u64 p) {
	.reg .b32 %r<4>; .reg .b64 %rd<4>; .reg .pred %p;
	ld.param.u64 %rd1, [p];
	mov.u32 %r1, %tid.x;
	mad.wide.u32 %rd2, %r1, 4, %rd1;
	ld.global.u32 %r2, [%rd2];
` + body + "\tst.global.u32 [%rd2], %r2;\n\tret;\n}\n"
}

// repeated returns n copies of text, in which # stands for the number of the copy.
func repeated(n int, text string) (all string) {
	for i := range n {
		all += strings.ReplaceAll(text, "#", fmt.Sprint(i))
	}
	return all
}

func sizeInput(text string) []Input { return []Input{{Name: "m.ptx", Data: []byte(sizeHeader + text)}} }

// textOf returns all the files of a module, one after another.
func textOf(t *testing.T, text string, opts Options) string {
	t.Helper()
	p, err := Generate(sizeInput(text), opts)
	if err != nil {
		t.Fatal(err)
	}
	var all []byte
	for _, f := range p.Files {
		all = append(all, f.Data...)
	}
	return string(all)
}

func TestOutputIsLinear(t *testing.T) {
	for name, module := range map[string]func(n int) string{
		"calls that double": func(n int) string {
			text := ".func (.reg .b32 o) f0(.reg .b32 x, .reg .b64 a) { st.global.u32 [a], x; ld.global.u32 o, [a+128]; }\n"
			for i := range n / 4 {
				text += fmt.Sprintf(".func (.reg .b32 o) f%d(.reg .b32 x, .reg .b64 a) { call (o), f%d, (x, a); call (o), f%[2]d, (o, a); }\n", i+1, i)
			}
			return text + kernelAround("k", fmt.Sprintf("call (%%r2), f%d, (%%r2, %%rd2);\n", n/4))
		},
		"indirect calls": func(n int) string {
			return repeated(2*n, ".func (.reg .b32 o) f#(.reg .b32 x) { mad.lo.u32 o, x, x, #; } .global .u64 p# = f#;\n") +
				kernelAround("k", "P: .callprototype (.reg .b32 _) _ (.reg .b32 _);\n"+repeated(2*n, "ld.global.u64 %rd3, [%rd1+#*8]; call (%r2), %rd3, (%r2), P;\n"))
		},
		"a jump table": func(n int) string {
			return kernelAround("k", "T: .branchtargets "+repeated(n, "L#, ")+"E;\n"+repeated(n, "L#: ld.global.u32 %r2, [%rd2+#*4]; brx.idx %r2, T;\n")+"E:")
		},
	} {
		small, large := len(textOf(t, module(40), Options{Plan: Loops})), len(textOf(t, module(80), Options{Plan: Loops}))
		if 2*large > 5*small {
			t.Errorf("%s: twice the input takes the output from %d bytes to %d", name, small, large)
		}
	}
}

func TestAnEditChangesOnlyItsKernel(t *testing.T) {
	const helper = ".func (.reg .b32 o) helper(.reg .b64 a) {\n\tld.global.u32 o, [a+64];\n}\n"
	module := func(edit string) string {
		return kernelAround("edited", edit) + helper + kernelAround("other", "mad.lo.u32 %r2, %r2, 77, %r1;\ncall (%r3), helper, (%rd2);\nadd.u32 %r2, %r2, %r3;\n")
	}
	// A declaration or a function in assembly ends with a blank line.
	ofOther := func(text string) []string {
		return slices.DeleteFunc(strings.Split(text, "\n\n"), func(part string) bool {
			return !strings.Contains(part, "PTX_Other") || strings.Contains(part, "abi.Module{")
		})
	}
	before := ofOther(textOf(t, module(""), Options{}))
	after := ofOther(textOf(t, module("mul.lo.u32 %r2, %r2, 12345;\nld.global.u32 %r3, [%rd1];\nxor.b32 %r2, %r2, %r3;\n"), Options{}))
	if len(before) < 4 {
		t.Fatalf("found only %d parts of the other kernel", len(before))
	}
	if diff := cmp.Diff(before, after); diff != "" {
		t.Errorf("the other kernel changed:\n%s", diff)
	}
}

func TestPiecesJoinIntoFormattedGo(t *testing.T) {
	p, err := Generate(readCase(t, "language/virtual_calls/virtual_calls.ptx"), Options{})
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range p.Files {
		if formatted, err := format.Source(f.Data); strings.HasSuffix(f.Name, ".go") && (err != nil || !bytes.Equal(formatted, f.Data)) {
			t.Errorf("gofmt would change %s (%v)", f.Name, err)
		}
	}
}

func TestPackedFilesAreTheSame(t *testing.T) {
	dir, input := t.TempDir(), sizeInput(kernelAround("a", "")+kernelAround("b", "not.b32 %r2, %r2;"))
	whole, err := Generate(input, Options{})
	if err != nil {
		t.Fatal(err)
	}
	packed, err := Generate(input, Options{Packed: true})
	if err != nil || len(packed.Files) > 0 {
		t.Fatal(packed, err)
	}
	if err := packed.Write(dir); err != nil {
		t.Fatal(err)
	}
	if stale, err := whole.Stale(dir); err != nil || len(stale) > 0 {
		t.Fatal(stale, err)
	}
	f := whole.Files[0]
	for _, test := range []struct {
		name  string
		data  []byte
		stale int
	}{
		{"with CRLF", bytes.ReplaceAll(f.Data, []byte("\n"), []byte("\r\n")), 0},
		{"cut short", f.Data[:len(f.Data)-1], 1},
		{"added to", append(slices.Clone(f.Data), '\n'), 1},
	} {
		if err := os.WriteFile(filepath.Join(dir, f.Name), test.data, 0o666); err != nil {
			t.Fatal(err)
		}
		if stale, err := packed.Stale(dir); err != nil || len(stale) != test.stale {
			t.Errorf("%s: %v are stale (%v), want %d", test.name, stale, err, test.stale)
		}
	}
}

func TestVersions(t *testing.T) {
	function := regexp.MustCompile(`(?m)^TEXT ·_MPTX_K_(\w+)`)
	for _, test := range []struct {
		opts Options
		want []string
	}{
		{Options{Targets: []string{"avx2", "avx512"}}, []string{"lanes32_avx512", "lanes32", "lanes"}},
		{Options{Targets: []string{"avx2"}}, []string{"lanes32", "lanes"}},
		{Options{Targets: []string{"avx512"}}, []string{"lanes32_avx512"}},
		{Options{Targets: []string{"avx2", "avx512"}, Signatures: []string{"k block=256"}}, []string{"lanes32_avx512", "lanes32"}},
		{Options{Targets: []string{"avx2"}, Signatures: []string{"k block=5x3"}}, []string{"lanes"}},
		{Options{Targets: []string{}}, nil},
	} {
		var got []string
		for _, match := range function.FindAllStringSubmatch(textOf(t, kernelAround("k", "not.b32 %r2, %r2;"), test.opts), -1) {
			got = append(got, match[1])
		}
		if !slices.Equal(got, test.want) {
			t.Errorf("%v %v gives %v, want %v", test.opts.Targets, test.opts.Signatures, got, test.want)
		}
	}
}

func TestAHugeKernelGetsNoAssembly(t *testing.T) {
	body := strings.Repeat("{ setp.eq.u32 %p, %r2, %r1; @%p bra L; st.global.u32 [%rd1], %r2; ld.global.u32 %r2, [%rd2]; L: }\n", 4000)
	kernels, err := Describe(sizeInput(kernelAround("k", body)), Options{})
	if err != nil {
		t.Fatal(err)
	}
	if k := kernels[0]; k.Plan != Loops || !strings.Contains(k.Obstacle, "too large") {
		t.Errorf("got %s", k.PlanSummary())
	}
}
