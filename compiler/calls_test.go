package compiler

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/ptxgo/ptxgo/compiler/lower"
	"github.com/ptxgo/ptxgo/compiler/ssa"
	"github.com/ptxgo/ptxgo/compiler/syntax"
)

// TestInliningIsBounded inlines, and does nothing else, in small modules that could grow without end.
func TestInliningIsBounded(t *testing.T) {
	functions := func(n int, body string) string {
		text := ".func f0 { membar.gl; }\n"
		for i := range n {
			text += fmt.Sprintf(".func f%d { %s }\n", i+1, strings.ReplaceAll(body, "next", fmt.Sprint("f", i)))
		}
		return text
	}
	kernels := func(n, callee int) (text string) {
		for i := range n {
			text += fmt.Sprintf(".entry k%d { call f%d; }\n", i, callee)
		}
		return text
	}
	for name, text := range map[string]string{
		"a tree of calls":  functions(60, "call next; call next; bar.sync 0;") + kernels(1, 60),
		"a chain of calls": functions(1000, "call next; membar.gl;") + kernels(1, 1000),
		"many kernels":     functions(11, "call next; call next;") + kernels(200, 11),
	} {
		file, err := syntax.Parse("in.ptx", []byte(".version 8.0\n.target sm_80\n"+text))
		if err != nil {
			t.Fatal(err)
		}
		module, err := lower.Module(file)
		if err != nil {
			t.Fatal(err)
		}
		var roots []*ssa.Func
		for _, k := range module.Kernels {
			roots = append(roots, k.Func)
		}
		calls, total := newCallGraph(module.Kernels), 0
		for _, f := range slices.Concat(calls.callees, roots) {
			inline(unit{Func: f, inlined: calls.chooseInlined(f)})
			total += f.Size()
		}
		if limit := 2 * moduleGrowth; total > limit {
			t.Errorf("%s grew to %d values, past %d", name, total, limit)
		}
	}
}
