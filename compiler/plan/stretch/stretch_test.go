package stretch_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ptxgo/ptxgo/gen"
	"github.com/ptxgo/ptxgo/internal/run"
)

// kernel takes a way to compute an index j from i, a test that sets p, and accesses at j that set x.
const kernel = `.entry %s(.param .u64 _data, .param .u64 _out, .param .u32 _start, .param .u32 _step, .param .u32 _bound, .param .u32 _shift) {
	.reg .pred p, q;
	.reg .b32 t, i, j, k, x, y, start, step, bound, shift;
	.reg .b64 data, out, at, wide;
	.reg .f32 f, g;
	.shared .align 4 .b8 table[400];
	ld.param.u64 data, [_data]; ld.param.u64 out, [_out];
	ld.param.u32 start, [_start]; ld.param.u32 step, [_step]; ld.param.u32 bound, [_bound]; ld.param.u32 shift, [_shift];
	mov.u32 i, %%tid.x; mov.u32 t, %%tid.y; mov.u32 k, %%ntid.x; mad.lo.u32 t, t, k, i;
	add.u32 i, i, start;
	mov.u32 x, 1;
	%s
	%s
	add.u32 j, j, shift;
	%s
	mad.wide.u32 at, t, 4, out;
	st.global.u32 [at], x;
END:
	ret;
}
`

var indices = []string{
	"mov.u32 j, i;",
	"mul.lo.u32 j, i, step;",
	"not.b32 j, i;",
	"mad.lo.u32 j, i, -3, step;",
	"shl.b32 j, i, step;",
	"shl.b32 j, i, 1; or.b32 j, j, 1;",
	"min.s32 j, i, bound;",
	"mul.lo.u32 j, i, step; max.u32 j, bound, j;",
	"and.b32 j, i, 31;",
	"neg.s32 j, i; and.b32 j, j, 0x4f;",
	"shr.s32 j, i, 4;",
	"and.b32 j, i, -16; mov.u32 k, %laneid; sub.u32 j, j, k;",
	"setp.lt.u32 q, i, bound; selp.u32 j, i, step, q;",
	"mul.wide.s32 wide, i, step; cvt.s64.s32 at, bound; max.s64 wide, wide, at; cvt.u32.u64 j, wide;",
}

var tests = []string{
	"setp.eq.u32 p, 0, 0;",
	"setp.lt.s32 p, j, bound;",
	"setp.le.u32 p, j, bound;",
	"setp.gt.s32 p, i, bound;",
	"setp.ge.u32 p, i, bound; setp.ne.and.u32 p, j, step, p;",
	"setp.eq.u32 p, j, bound;",
	"cvt.s64.s32 wide, j; cvt.s64.s32 at, bound; setp.lt.u64 p, wide, at;",
}

const (
	signed = "mad.wide.s32 at, j, 4, data;\n"
	link   = "fma.rn.f32 g, g, 0f3e900000, f;\n"
)

var accesses = []string{
	signed + "@p ld.global.u32 x, [at];",
	"@!p bra END; mad.wide.u32 at, j, 4, data; ld.u32 x, [at];",
	"@!p bra END; cvt.s64.s32 at, j; add.u64 at, at, data; ld.global.u16 x, [at];", // which may be misaligned
	"@!p bra END;" + signed + "ld.global.u32 x, [at];\nld.global.u32 y, [at+40];\nld.global.u32 k, [at-8];\nmad.lo.u32 x, x, y, k;",
	signed + "ld.global.u32 x, [at];\nmad.wide.u32 wide, i, 4, data;\nld.global.u32 y, [wide];\nld.global.u32 k, [at+4];\n@p mad.lo.u32 x, x, y, k;",
	signed + "@p st.global.u32 [at], 7;\n@!p st.global.u32 [at+4], 7;",
	"@!p bra END; mov.u32 k, table; mad.lo.u32 k, j, 4, k; ld.shared.u32 x, [k+8]; add.u32 x, x, j;",
	"@!p bra END;" + signed + "ld.global.u32 x, [at]; cvt.rn.f32.u32 f, x; mov.f32 g, f;\n" + strings.Repeat(link, 12) + "mov.b32 x, g;",
	"@!p bra END; cvt.rn.f32.u32 g, j; mov.u32 k, table; and.b32 y, bound, 7;\nAGAIN: ld.shared.f32 f, [k]; add.f32 f, f, 0f3f800000;\n" +
		strings.Repeat(link, 12) + "mad.lo.u32 k, step, 16, k; sub.u32 y, y, 1; setp.ge.s32 q, y, 0; @q bra AGAIN; mov.b32 x, g;",
	signed + "@p ld.global.u32 x, [at];\nmad.wide.u32 at, x, 4, data;\nld.global.u32 x, [at];",
}

// TestStretchesChangeNothing launches kernels with indices that wrap and leave their buffers, in stretches and a thread at a time.
// Both must give the same results, or blame the same access of the same thread.
func TestStretchesChangeNothing(t *testing.T) {
	source := ".version 8.0\n.target sm_80\n.address_size 64\n"
	for i, index := range indices {
		for j, access := range accesses {
			source += fmt.Sprintf(kernel, fmt.Sprintf("k%d_%d", i, j), index, tests[(i+i/len(tests)+j)%len(tests)], access)
		}
	}
	w := &run.Workspace{Dir: t.TempDir()}
	check(t, w.Create())
	for _, plan := range []gen.Plan{gen.Threads, gen.Loops} {
		options := gen.Options{Package: plan.String(), Plan: plan, NoOptimise: plan == gen.Threads, Untyped: true, Verify: true}
		pkg, err := gen.Generate([]gen.Input{{Name: "rows.ptx", Data: []byte(source)}}, options)
		check(t, err)
		check(t, pkg.Write(w.PackageDir(plan.String())))
	}
	check(t, os.CopyFS(w.Dir, os.DirFS("testdata/compare")))
	program := filepath.Join(w.Dir, "compare.exe")
	check(t, w.Go(t.Context(), "build", "-o", program, "."))
	output, err := w.Exec(t.Context(), program).CombinedOutput()
	t.Logf("%s", output)
	check(t, err)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
