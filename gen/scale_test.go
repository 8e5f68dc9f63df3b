package gen_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ptxgo/ptxgo/gen"
)

// nest returns a kernel with n copies of open, and then n of shut in the opposite order. Each gets its number.
func nest(n int, open, shut string) []gen.Input {
	var text strings.Builder
	text.WriteString(".version 8.0\n.target sm_80\n.address_size 64\n.entry k() {\n.reg .b32 %r; .reg .pred %p;\nmov.u32 %r, %tid.x;\n")
	for i := range n {
		text.WriteString(strings.ReplaceAll(open, "#", fmt.Sprint(i)))
	}
	for i := range n {
		text.WriteString(strings.ReplaceAll(shut, "#", fmt.Sprint(n-1-i)))
	}
	return []gen.Input{{Name: "k.ptx", Data: []byte(text.String() + "}")}}
}

func TestDeepNestsAreFlattened(t *testing.T) {
	const step, branch = "mad.lo.u32 %r, %r, %r, #;\n", "setp.eq.u32 %p, %r, #; @%p bra L#;\n"
	for name, inputs := range map[string][]gen.Input{
		"loops": nest(200, "L#: "+step, branch),
		"ifs":   nest(200, step+branch, "L#: st.global.u32 [#*4], %r;\n"),
	} {
		pkg, err := gen.Generate(inputs, gen.Options{Plan: gen.Threads, NoOptimise: true})
		if err == nil {
			err = typeCheck(pkg)
		}
		if err != nil {
			t.Errorf("%s: %v", name, err)
		} else if strings.Contains(string(pkg.Files[0].Data), strings.Repeat("\t", 50)) {
			t.Errorf("%s: the Go nests 50 deep", name)
		}
	}
}
