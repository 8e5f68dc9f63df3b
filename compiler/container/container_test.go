package container

import (
	"bytes"
	"debug/elf"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const cases = "../../testdata/cases/containers"

// samples maps each file to the names of its targets, without the folder.
var samples = map[string][]string{
	"c_array_of_fatbin/kernels_fatbin.h":       {"kernels_fatbin.h(sm_75)"},
	"c_array_of_ptx/kernels_ptx.c":             {"kernels_ptx.c(PTX)"},
	"fatbin_c_quads/kernels.fatbin.c":          {"kernels.fatbin.c(sm_75)"},
	"fatbin_lz4/kernels.fatbin":                {"kernels.fatbin(sm_75)"},
	"fatbin_many_targets/kernels.fatbin":       {"kernels.fatbin(sm_90)", "kernels.fatbin(sm_80)", "kernels.fatbin(sm_75)"},
	"fatbin_named_entries/kernels.fatbin":      {"kernels.fatbin(sm_75)"},
	"fatbin_plain/kernels.fatbin":              {"kernels.fatbin(sm_75)"},
	"fatbin_sm90a/fatbin_sm90a.fatbin":         {"fatbin_sm90a.fatbin(sm_90a)", "fatbin_sm90a.fatbin(sm_90)"},
	"fatbin_zstd/kernels.fatbin":               {"kernels.fatbin(sm_75)"},
	"header_and_definition/scramble_ptxdump.h": {"scramble_ptxdump.h(PTX)"},
	"host_object/kernels.o":                    {"kernels.o(sm_75)"},
	"ptx_bom_and_nul/kernels.ptx":              {"kernels.ptx"},
	"shared_library/libkernels.so":             {"libkernels.so(1, sm_75)", "libkernels.so(2, sm_75)"},
	"static_library/libkernels.a":              {"libkernels.a(scramble.o, sm_75)", "libkernels.a(stir.o, sm_75)"},
}

func readSample(t testing.TB, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(cases, name))
	if os.IsNotExist(err) {
		t.Skip("the cases are only in a checkout")
	} else if err != nil {
		t.Fatal(err)
	}
	return data
}

// texts returns the name and the text of every target in an input.
func texts(name string, data []byte) (names, ptx []string, err error) {
	modules, err := Extract(name, data, os.ReadFile)
	for _, m := range modules {
		for _, target := range m.Targets {
			text, err := target.Text()
			if err != nil {
				return nil, nil, err
			}
			names, ptx = append(names, filepath.Base(target.Name)), append(ptx, string(text))
		}
	}
	return names, ptx, err
}

func TestBuildProducts(t *testing.T) {
	for file, want := range samples {
		t.Run(file, func(t *testing.T) {
			names, ptx, err := texts(filepath.Join(cases, file), readSample(t, file))
			if err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(want, names); diff != "" {
				t.Errorf("targets (-want +got):\n%s", diff)
			}
			for _, text := range ptx {
				if !isPTX([]byte(text)) || !strings.Contains(text, "ret;") || strings.Contains(text, "\x00") {
					t.Errorf("not a whole module:\n%s", text)
				}
			}
		})
	}
}

func TestVariantsComeFirst(t *testing.T) {
	with := func(flags uint64) []byte {
		return entry(entryHeader{Kind: kindPTX, Arch: 100, Flags: flags}, []byte(tinyPTX))
	}
	names, _, err := texts("k", fatbin(with(0), with(flagFamily), plainEntry(120), with(flagSpecific)))
	if want := []string{"k(sm_120)", "k(sm_100a)", "k(sm_100f)", "k(sm_100)"}; err != nil || !cmp.Equal(names, want) {
		t.Errorf("got %q, %v; want %q", names, err, want)
	}
}

func TestCSources(t *testing.T) {
	const ptx = ".version 8.0"
	for _, src := range []string{
		`static const char *ptx = ".version" /* split */ " 8.0";`,
		`const short a[6] = {0x762e, 0x7265, 0x6973, 0x6e6f, 0x3820, 0x302e};`,
		`#include <stdint.h>` + "\r\n" + `const int other[] = {1, -2}; uint32_t a[] = {0x7265762eU, 0x6e6f6973U, 0x302e3820U, 0};`,
	} {
		if _, got, err := texts("a.c", []byte(src)); err != nil || !cmp.Equal(got, []string{ptx}) {
			t.Errorf("%s: got %q, %v; want %q", src, got, err, ptx)
		}
	}
}

func TestRefusals(t *testing.T) {
	for want, data := range map[string][]byte{
		"only machine code, for sm_52, sm_90; embed PTX with nvcc -gencode arch=compute_90,code=compute_90": fatbin(
			cubin(90), cubin(52), cubin(90)),
		"passes the limit of 256 MiB":            fatbin(entry(entryHeader{Kind: kindPTX, Flags: flagZstd, UnpackedSize: MaxDecompressed + 1}, nil)),
		"the fatbin is cut short":                fatbin(entry(entryHeader{Kind: kindPTX, PayloadSize: 1 << 63}, nil)),
		"only machine code, for sm_75;":          encode(elf.Header64{Ident: elfIdent(elf.ELFCLASS64), Version: 1, Machine: uint16(emCUDA), Flags: 0x4b054b}),
		"the archive is cut short":               []byte(archiveMagic + "a.o/"),
		"the ELF file is cut short":              []byte("\x7fELF\x02\x01\x01"),
		`has "\u00a0" on line 2`:                 bytes.Replace(cArray("image", []byte(tinyPTX)), []byte(","), []byte(",\n\u00a0"), 1),
		"no PTX: it only declares image":         []byte("extern unsigned char image[3905];"),
		"line 2: the file ends inside":           []byte("char a[] = {1,\n2"),
		"a thin archive":                         []byte("!<thin>\n"),
		"only NVVM IR":                           fatbin(entry(entryHeader{Kind: kindLTO}, nil)),
		"link-time optimisation":                 []byte("\xed\x43\x4e\x7f\x01\x00"),
		"/bigobj":                                append([]byte("\x00\x00\xff\xff\x02\x00"), fatbin()...),
		"Windows object or library is cut short": dll(nil)[:100],
		"a binary file of a kind":                []byte("\xcf\xfa\xed\xfe\x07\x00\x00\x01"),
		"no CUDA device code":                    []byte("#include <stdio.h>\nint main() { return 0; }"),
	} {
		if _, _, err := texts("input.h", data); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got error %v, want %q", err, want)
		}
	}
}

func TestTinyInputs(t *testing.T) {
	for name, data := range tinyInputs() {
		_, ptx, err := texts(name, data)
		if diff := cmp.Diff([]string{tinyPTX}, slices.Compact(ptx)); err != nil || diff != "" {
			t.Errorf("%s: %v (-want +got):\n%s", name, err, diff)
		}
	}
}

func TestTargetsShareTheirName(t *testing.T) {
	data := cArray(strings.Repeat("n", 1<<16), bytes.Repeat(fatbin(plainEntry(80)), 2000))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := Extract("targets.c", data, nil)
	runtime.ReadMemStats(&after)
	if used := after.TotalAlloc - before.TotalAlloc; err != nil || used > 20*uint64(len(data)) {
		t.Errorf("%d bytes of input took %d: %v", len(data), used, err)
	}
}

// FuzzExtract has tiny seeds, because the fuzzer stops to minimise each find, in time that grows with the square of its size.
func FuzzExtract(f *testing.F) {
	for _, data := range tinyInputs() {
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		before := bytes.Clone(data)
		names, _, err := texts("input", data)
		if err == nil && len(names) == 0 {
			t.Error("neither a module nor an error")
		}
		if err != nil && !strings.HasPrefix(err.Error(), "input") {
			t.Errorf("the error does not name the input: %v", err)
		}
		if !bytes.Equal(data, before) {
			t.Error("the input was changed")
		}
	})
}
