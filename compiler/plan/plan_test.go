package plan_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ptxgo/ptxgo/compiler"
)

// nested returns a kernel whose threads may disagree on each of so many nested branches.
func nested(depth int) []byte {
	var ptx strings.Builder
	ptx.WriteString(".version 8.0\n.target sm_80\n.address_size 64\n.entry k(.param .u64 out) {\n")
	ptx.WriteString(".reg .pred p; .reg .b32 x; .reg .b64 at;\nld.param.u64 at, [out]; mov.u32 x, %tid.x;\n")
	for i := range depth {
		fmt.Fprintf(&ptx, "setp.eq.u32 p, x, %d; @p bra end%[1]d;\n", i)
	}
	for i := depth - 1; i >= 0; i-- {
		fmt.Fprintf(&ptx, "end%d: st.global.u32 [at+%d], x;\n", i, 4*i)
	}
	return []byte(ptx.String() + "}\n")
}

func TestDeepNestsStayOutOfLanes(t *testing.T) {
	for depth, wantLanes := range map[int]bool{20: true, 300: false} {
		module, err := compiler.Compile("nested.ptx", nested(depth), compiler.Options{Verify: true})
		if err != nil {
			t.Fatal(err)
		}
		k := module.Kernels[0]
		if inLanes := k.Best() == compiler.Lanes; inLanes != wantLanes || strings.Contains(k.Obstacle, "nest too deeply") == wantLanes {
			t.Errorf("depth %d: in lanes is %t, want %t; the obstacle is %q", depth, inLanes, wantLanes, k.Obstacle)
		}
	}
}
