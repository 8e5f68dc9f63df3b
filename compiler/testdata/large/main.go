// Large prints a PTX module of a given shape and about a given number of instructions, for the figures in docs/limits.md.
//
//	go run ./compiler/testdata/large branches 30000 > large.ptx
package main

import (
	"fmt"
	"log"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
)

// work loads, computes and stores. In it and the other steps, # stands for the number of the step.
const work = `	ld.global.u32 %r2, [%rd1+#*4];
	mad.lo.u32 %r1, %r1, %r2, #;
	shr.u32 %r3, %r1, 7;
	xor.b32 %r1, %r1, %r3;
	cvt.rn.f32.u32 %f2, %r1;
	fma.rn.f32 %f1, %f1, %f2, %f2;
	st.global.f32 [%rd2+#*4], %f1;
`

// steps holds what each shape repeats.
var steps = map[string]string{
	"straight": work,
	"branches": "\tand.b32 %r3, %r1, #;\n\tsetp.eq.u32 %p, %r3, 0;\n\t@%p bra L#;\n" + work + "L#:\n",
	"loops":    "\tand.b32 %r4, %r1, 7;\nL#:\n" + work + "\tsub.u32 %r4, %r4, 1;\n\tsetp.gt.s32 %p, %r4, 0;\n\t@%p bra L#;\n",
	"barriers": work + "\tst.shared.u32 [%r5], %r1;\n\tbar.sync 0;\n\tld.shared.u32 %r1, [%r5+4];\n",
}

const kernelStart = `.entry k%d(.param .u64 in, .param .u64 out) {
	.reg .pred %%p;
	.reg .b32 %%r<6>;
	.reg .b64 %%rd<4>;
	.reg .f32 %%f<3>;
	.shared .u32 tile[1025];
	ld.param.u64 %%rd1, [in];
	ld.param.u64 %%rd2, [out];
	mov.u32 %%r1, %%tid.x;
	mov.u32 %%r5, tile;
	mad.lo.u32 %%r5, %%r1, 4, %%r5;
	mad.wide.u32 %%rd1, %%r1, 4, %%rd1;
	mad.wide.u32 %%rd2, %%r1, 4, %%rd2;
	mov.f32 %%f1, 1.0;
`

func main() {
	const usage = "usage: large straight|branches|loops|barriers|kernels INSTRUCTIONS"
	if len(os.Args) != 3 {
		log.Fatal(usage)
	}
	shape := os.Args[1]
	size, err := strconv.Atoi(os.Args[2])
	if err != nil || steps[shape] == "" && shape != "kernels" {
		log.Fatal(usage)
	}
	fmt.Println(".version 8.0\n.target sm_80\n.address_size 64")
	if shape != "kernels" {
		printKernel(0, steps[shape], size)
		return
	}
	const each = 100
	shapes := slices.Sorted(maps.Keys(steps))
	for i := range size / each {
		printKernel(i, steps[shapes[i%len(shapes)]], each)
	}
}

func printKernel(index int, step string, size int) {
	fmt.Printf(kernelStart, index)
	for i := range size / strings.Count(step, ";") {
		fmt.Print(strings.ReplaceAll(step, "#", strconv.Itoa(i+1)))
	}
	fmt.Println("}")
}
