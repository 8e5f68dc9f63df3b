package cuda

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// The tests of the ptxgo command run this package on what real compilers write.

func TestComments(t *testing.T) {
	// The declaration is on the last line.
	for source, want := range map[string]notes{
		"// a\n//   b\nvoid k(":                                    {above: "a\n  b"},
		"/// a\ntemplate <class T>\n__global__ void\nk(":           {above: "a"},
		"/**\n * a\n *\n * b\n */\nvoid k(":                        {above: "a\n\nb"},
		"/* a */\r\nvoid k(":                                       {above: "a"},
		"//////////\n//! a\n//--------\nvoid k(":                   {above: "a"},
		"// a licence\n\nvoid k(":                                  {},
		"// about x\nint x;\nvoid k(":                              {},
		"int x; /* about\nx */\nvoid k(":                           {},
		"// about the header\n#include <a.h>\nvoid k(":             {},
		"int before; // about that\nint count; ///< how many":      {beside: "how many"},
		"// above\nfloat *p; /* beside */":                         {above: "above", beside: "beside"},
		"// dst[i] = a*x[i];\nextern \"C\" __global__ void\nmadd(": {above: "dst[i] = a*x[i];"},
	} {
		lines := strings.Split(source, "\n")
		if got := notesAt(lines, len(lines)); got != want {
			t.Errorf("%q: got %+v, want %+v", source, got, want)
		}
	}
}

func TestIDsAreRemoved(t *testing.T) {
	for symbol, want := range map[string]string{
		"_ZN41_GLOBAL__N__eec2411a_4_t_cu_0a33c20b_47744anonEPi":                                    "_ZN16_GLOBAL__N__t_cu4anonEPi",
		"_ZN2v129_GLOBAL__N__731579a3_4_s_cu_p4anonEi":                                              "_ZN2v116_GLOBAL__N__s_cu4anonEi",
		"_ZN34_INTERNAL_dd770ee0_4_b_cu_771900b136_GLOBAL__N__dd770ee0_4_b_cu_771900b17anonvarE":    "_ZN14_INTERNAL_b_cu16_GLOBAL__N__b_cu7anonvarE",
		"__nv_static_25__dd770ee0_4_b_cu_771900bd__ZN36_GLOBAL__N__dd770ee0_4_b_cu_771900bd4anonEi": "_ZN16_GLOBAL__N__b_cu4anonEi",
		"_ZN113_GLOBAL__N__dd770ee0_80_" + strings.Repeat("a", 80) + "_771900bd1kEv":                "_ZN92_GLOBAL__N__" + strings.Repeat("a", 80) + "1kEv",
		"_ZN12_GLOBAL__N_14anonEPi": "_ZN12_GLOBAL__N_14anonEPi",
	} {
		if got := withoutID([]byte(".entry " + symbol + "("))(symbol); got != want {
			t.Errorf("%s: got %s, want %s", symbol, got, want)
		}
	}
}

func TestRecord(t *testing.T) {
	want := &Unit{
		Build:   Build{Compiler: "nvcc", Flags: []string{"-DA=\"\n.entry\""}, Files: []File{{"größe.cu", "00"}}},
		Kernels: []Kernel{{Symbol: "k", Params: []Param{{"p", 2}}, Doc: "π ≈ 3 🥧\n*/"}},
		Types: []Type{
			{Kind: Signed, Name: "int", Size: 4},
			{ID: 1, Kind: Pointer, Size: 8, Elem: 2},
			{ID: 2, Kind: Struct, Size: 16, Fields: []Field{{Name: "next", Type: 1}, {Name: "n", Offset: 8}}},
		},
	}
	text := string(want.appendRecord(nil))
	for line := range strings.Lines(strings.TrimSpace(text)) {
		if !strings.HasPrefix(line, "//") || strings.ContainsFunc(line, func(r rune) bool { return r > '~' }) {
			t.Errorf("this is not a comment in ASCII: %s", line)
		}
	}
	got, err := Read("k.ptx", []byte(strings.ReplaceAll(text, "\n", "\r\n")))
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}

	for _, damage := range [][2]string{
		{`"type":2`, `"type":3`}, {`"elem":2`, `"elem":-1`}, {`"name":"next","type":1`, `"name":"next","type":2`},
		{`"offset":8`, `"offset":13`}, {`"size":4`, `"size":-4`}, {`"id":1`, `"id":5`}, {"ptxgo:file", "ptxgo:life"}, {`"k"`, `k`},
	} {
		if _, err := Read("k.ptx", []byte(strings.Replace(text, damage[0], damage[1], 1))); err == nil || !strings.Contains(err.Error(), "is damaged") {
			t.Errorf("with %s for %s: got %v", damage[1], damage[0], err)
		}
	}
}
