package arm64_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/ptxgo/ptxgo/compiler"
	"github.com/ptxgo/ptxgo/compiler/ssa"
	"github.com/ptxgo/ptxgo/compiler/target"
	"github.com/ptxgo/ptxgo/gen/arm64"
	"github.com/ptxgo/ptxgo/gen/backend"
	"github.com/ptxgo/ptxgo/internal/golden"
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
	ordering = regexp.MustCompile(`(?m)^\t(DMB \S+|#\w+|(LD|ST|CAS|SWP)[A-Z]*(AL|XR)[WD]?|MOVB|(MOVWU?|FMOVS) ([RF]\d+, )?\(R(1?\d|2[0-2])\))`)
	register = regexp.MustCompile(`[RF]\d+`)
)

// TestOrders pins the instructions for each order, since an emulator on x86 would not show a missing one.
// Each part of the file is named after a PTX instruction. DMB $9 is ISHLD, and DMB $11 is ISH.
func TestOrders(t *testing.T) {
	archive := golden.Read(t, "testdata/orders.txtar")
	for _, part := range archive.Files {
		module, err := compiler.Compile("k.ptx", fmt.Appendf(nil, kernel, part.Name), compiler.Options{Targets: []ssa.Unit{target.NEON}})
		if err != nil {
			t.Fatal(err)
		}
		text := arm64.File("", arm64.Targets[target.NEON].Compile(module.Kernels[0].Lanes[0].Func, "k", backend.Options{Verify: true}))
		usual, _, _ := strings.Cut(string(text), "// The rest seldom runs.")
		var found []string
		for _, match := range ordering.FindAllStringSubmatch(usual, -1) {
			found = append(found, register.ReplaceAllString(match[1], "r"))
		}
		archive.Part(t, part.Name, strings.Join(found, "; ")+"\n")
	}
}
