package gen

import (
	"errors"
	"io/fs"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func readCase(t testing.TB, path string) []Input {
	t.Helper()
	input, err := ReadInput("../testdata/cases/" + path)
	if errors.Is(err, fs.ErrNotExist) {
		t.Skip("the cases are only in a checkout")
	} else if err != nil {
		t.Fatal(err)
	}
	return []Input{input}
}

const largeCase = "divergence/random_structured_01/random_structured_01.ptx"

func TestSameBytesOnEveryRun(t *testing.T) {
	for _, path := range []string{largeCase, "apps/radix_sort/radix_sort.ptx", "language/virtual_calls/virtual_calls.ptx"} {
		first, firstErr := Generate(readCase(t, path), Options{})
		second, secondErr := Generate(readCase(t, path), Options{})
		if err := errors.Join(firstErr, secondErr); err != nil {
			t.Fatal(err)
		}
		for i, f := range first.Files {
			if diff := cmp.Diff(string(f.Data), string(second.Files[i].Data)); diff != "" {
				t.Errorf("%s differs between runs:\n%s", f.Name, diff)
			}
		}
	}
}

func TestModuleNames(t *testing.T) {
	for input, want := range map[string]string{
		"saxpy.ptx": "saxpy", "conv.v2.ptx": "conv_v2", "k.fatbin.c": "k", "k.cu.o": "k", "libk.so.1.2": "libk",
		"_hidden file.ptx": "hidden_file", "stdin": "stdin", ".ptx": "kernels", "K.FATBIN.C": "K", "conv.2.PTX": "conv_2",
	} {
		if got := fileSafe(stem(input)); got != want {
			t.Errorf("%s gives the name %s, want %s", input, got, want)
		}
	}
}

func BenchmarkGenerate(b *testing.B) {
	inputs := readCase(b, largeCase)
	for b.Loop() {
		if _, err := Generate(inputs, Options{}); err != nil {
			b.Fatal(err)
		}
	}
}
