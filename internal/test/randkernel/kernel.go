// Package randkernel tests the compiler on random PTX kernels. Each has one right answer under any
// fair schedule, so every plan must give the results of the unoptimised threads plan, fault when that
// does, and never hang.
//
// To go beyond the sample that the tests run by default:
//
//	go test ./internal/test/randkernel -run PlansAgree -kernels 20000 -seed 1000 -timeout 0 -v
//
// With -reduce, the first kernel that differs is cut down before it is reported.
package randkernel

import (
	"fmt"
	"regexp"
	"strings"
)

// Kernel is a random kernel with its launch. Its parameters are, in order: the input buffer, an
// alias of its second half, the output buffer, an alias of all of that, the scratch buffer,
// the sums, the two Scalars, and Fields.
type Kernel struct {
	Name        string
	Narrow      bool // its addresses have 32 bits
	Grid, Block [3]int
	Cooperative bool
	Shared      int // bytes of dynamic shared memory
	Input       []byte
	OutputSize  int
	ScratchSize int // it starts as zeros, and only its first 16 bytes have a right answer, which is zeros
	SumsSize    int
	Fields      [tableSize]byte
	Scalars     [2]uint32

	head string // from .entry to the first statement
	body []*statement
}

func (k *Kernel) addressBits() int {
	if k.Narrow {
		return 32
	}
	return 64
}

// statement is a piece of a kernel. Unless it is vital, deleting it causes no harmful race and no endless loop.
type statement struct {
	text  string // one line, if there are no parts
	parts []*statement
	vital bool // it only goes when the statement round it does

	// A copy is made as the kernel is printed, so that what is deleted from the original goes from both.
	name, copyOf string
	cost         int // of an original, in the generator's budget
}

// PTX returns a module that holds the kernels, of which there is at least one. They must agree on Narrow.
func PTX(kernels ...*Kernel) string {
	var text strings.Builder
	fmt.Fprintf(&text, moduleHead, kernels[0].addressBits())
	for _, k := range kernels {
		fmt.Fprintf(&text, "\n// grid %v, block %v, shared %d, input %d, output %d, scratch %d, scalars %v\n",
			k.Grid, k.Block, k.Shared, len(k.Input), k.OutputSize, k.ScratchSize, k.Scalars)
		p := printer{originals: map[string]string{}}
		fmt.Fprintf(&text, ".visible .entry %s%s%s\tret;\n}\n", k.Name, k.head, p.print(k.body))
	}
	return text.String()
}

type printer struct {
	originals map[string]string // by name
	copies    int
}

func (p *printer) print(body []*statement) string {
	var text strings.Builder
	for _, s := range body {
		switch {
		case s.copyOf != "":
			text.WriteString(p.relabel(p.originals[s.copyOf]))
		case s.text == "":
			p.originals[s.name] = p.print(s.parts)
			text.WriteString(p.originals[s.name])
		case strings.HasSuffix(s.text, ":"):
			text.WriteString(s.text + "\n")
		default:
			text.WriteString("\t" + s.text + ";\n")
		}
	}
	return text.String()
}

var labelPattern = regexp.MustCompile(`\bL\d\w*`)

// relabel gives new names to the labels that text defines.
func (p *printer) relabel(text string) string {
	p.copies++
	return labelPattern.ReplaceAllStringFunc(text, func(label string) string {
		if strings.Contains(text, label+":") {
			return fmt.Sprint(label, "_", p.copies)
		}
		return label
	})
}

// tableSize is the bytes in each of the module's tables.
const tableSize = 64

// moduleHead takes the address size.
const moduleHead = `.version 8.0
.target sm_80
.address_size %[1]d

.const .align 16 .u32 table[16] = {3, 141, 59, 2653, 58979, 32, 3846264, 0xffffffff, 0, 83, 27950288, 0x80000000, 41, 9, 716, 939937};
.global .align 16 .u32 primes[16] = {2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47, 53};
.extern .shared .align 16 .b8 dynamic[];

// Adds x to the word at a generic address, by way of a local array, and returns what was there.
.func (.reg .u32 old) bump(.reg .u%[1]d address, .reg .u32 x)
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

.func (.reg .u32 seen) peek(.reg .u%[1]d address)
{
	ld.volatile.u32 seen, [address];
	ret;
}

.func (.reg .u32 lanes) oddLanes(.reg .u32 x, .reg .u32 members)
{
	.reg .pred odd;
	and.b32 lanes, x, 1;
	setp.ne.u32 odd, lanes, 0;
	vote.sync.ballot.b32 lanes, odd, members;
	ret;
}

.func (.reg .u32 sum) sumAtDepth(.reg .u32 depth, .reg .u32 x, .reg .u32 members)
{
	.reg .pred deeper;
	.reg .u32 next;
	setp.ne.u32 deeper, depth, 0;
	@deeper bra descend;
	redux.sync.add.s32 sum, x, members;
	ret;
descend:
	sub.u32 next, depth, 1;
	call (sum), sumAtDepth, (next, x, members);
	xor.b32 sum, sum, depth;
	ret;
}
`
