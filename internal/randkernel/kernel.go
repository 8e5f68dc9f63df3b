// Package randkernel tests the compiler on random PTX kernels. Their threads never race, so every
// plan must give the results of the unoptimised threads plan, and fault when that does.
//
// To go beyond the sample that the tests run by default:
//
//	go test ./internal/randkernel -kernels 2000 -seed 1000 -timeout 0
//
// With -reduce, the first kernel that differs is cut down before it is reported.
package randkernel

import (
	"fmt"
	"strings"
)

// Kernel is a random kernel with its launch. Its parameters are, in order: the input buffer, an
// alias of its second half, the output buffer, an alias of all of that, the two Scalars, and Fields.
type Kernel struct {
	Name        string
	Grid, Block [3]int
	Shared      int // bytes of dynamic shared memory
	Input       []byte
	OutputSize  int
	Fields      [tableSize]byte
	Scalars     [2]uint32

	head string // from .entry to the first statement
	body []*statement
}

// statement is a piece of a kernel. Unless it is vital, deleting it causes no race and no endless loop.
type statement struct {
	text  string // one line, if there are no parts
	parts []*statement
	vital bool // it only goes when the statement round it does
}

// PTX returns a module that holds the kernels.
func PTX(kernels ...*Kernel) string {
	var text strings.Builder
	text.WriteString(moduleHead)
	for _, k := range kernels {
		fmt.Fprintf(&text, "\n// grid %v, block %v, shared %d, input %d, output %d, scalars %v\n",
			k.Grid, k.Block, k.Shared, len(k.Input), k.OutputSize, k.Scalars)
		fmt.Fprintf(&text, ".visible .entry %s%s", k.Name, k.head)
		write(&text, k.body)
		text.WriteString("\tret;\n}\n")
	}
	return text.String()
}

func write(text *strings.Builder, body []*statement) {
	for _, s := range body {
		switch {
		case s.text == "":
			write(text, s.parts)
		case strings.HasSuffix(s.text, ":"):
			text.WriteString(s.text + "\n")
		default:
			text.WriteString("\t" + s.text + ";\n")
		}
	}
}

// tableSize is the bytes in each of the module's tables.
const tableSize = 64

const moduleHead = `.version 8.0
.target sm_80
.address_size 64

.const .align 16 .u32 table[16] = {3, 141, 59, 2653, 58979, 32, 3846264, 0xffffffff, 0, 83, 27950288, 0x80000000, 41, 9, 716, 939937};
.global .align 16 .u32 primes[16] = {2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47, 53};
.extern .shared .align 16 .b8 dynamic[];

// Adds x to the word at a generic address, by way of a local array, and returns what was there.
.func (.reg .u32 old) bump(.reg .u64 address, .reg .u32 x)
{
	.local .align 8 .u32 pair[2];
	.reg .u32 sum;
	ld.u32 old, [address];
	st.local.v2.u32 [pair], {old, x};
	ld.local.u32 sum, [pair+4];
	add.u32 sum, sum, old;
	st.u32 [address], sum;
	ret;
}

.func (.reg .u32 result) recur(.reg .u32 depth, .reg .u32 x)
{
	.reg .pred done;
	.reg .u32 next;
	mov.u32 result, x;
	setp.eq.u32 done, depth, 0;
	@done ret;
	sub.u32 next, depth, 1;
	call (result), recur, (next, x);
	mad.lo.u32 result, result, 5, depth;
	ret;
}
`
