package arm64_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/ptxgo/ptxgo/gen"
	"github.com/ptxgo/ptxgo/internal/test/golden"
)

// kernel stores to a payload, does the instruction, and stores again. The payload's stores are bytes, so that they stand out.
const kernel = `.version 8.4
.target sm_90
.address_size 64
.entry k(.param .u64 flag, .param .u64 payload) {
	.reg .b64 p, q;
	.reg .b32 x;
	.reg .f32 f;
	ld.param.u64 p, [flag];
	ld.param.u64 q, [payload];
	mov.u32 x, 1;
	mov.f32 f, 1.0;
	st.global.u8 [q], x;
	%s
	st.global.u8 [q+1], x;
	ret;
}`

var (
	// ordering matches a barrier, an atomic, the choice between two forms of one, and an access to a kernel's buffer.
	ordering = regexp.MustCompile(`(?m)^\t(DMB \S+|#\w+|(LD|ST|CAS|SWP)[A-Z]*(AL|XR)[WD]?|MOVB|VST1|(MOVWU?|FMOVS) ([RF]\d+, )?\(R(1?\d|2[0-2])\))`)
	register = regexp.MustCompile(`[RF]\d+`)
)

// TestOrders pins the instructions for each order, since an emulator on x86 would not show a missing one.
// Each part of the file is named after a PTX instruction. DMB $9 is ISHLD, and DMB $11 is ISH.
func TestOrders(t *testing.T) {
	archive := golden.Read(t, "testdata/orders.txtar")
	for _, part := range archive.Files {
		input := gen.Input{Name: "k.ptx", Data: fmt.Appendf(nil, kernel, part.Name)}
		pkg, err := gen.Generate([]gen.Input{input}, gen.Options{Targets: []string{"neon"}, Verify: true})
		if err != nil {
			t.Fatal(err)
		}
		assembly := pkg.Files[slices.IndexFunc(pkg.Files, func(f gen.File) bool { return f.Name == "k_ptx_arm64.s" })]
		usual, _, _ := strings.Cut(string(assembly.Data), "// The rest seldom runs.")
		var found []string
		for _, match := range ordering.FindAllStringSubmatch(usual, -1) {
			found = append(found, register.ReplaceAllString(match[1], "r"))
		}
		archive.Part(t, part.Name, strings.Join(found, "; ")+"\n")
	}
}
