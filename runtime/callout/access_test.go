package callout

import (
	"encoding/binary"
	"math"
	"testing"
	"unsafe"

	"github.com/google/go-cmp/cmp"
)

type visit struct {
	Thread  uint32
	Address uint64
}

// wrapping is memory in which every address is valid, and that notes who asks.
type wrapping struct {
	bytes  [256 + wordSize]byte
	visits []visit
}

func (w *wrapping) Locate(_ *Access, thread uint32, address uint64) unsafe.Pointer {
	w.visits = append(w.visits, visit{thread, address})
	return unsafe.Pointer(&w.bytes[uint8(address)])
}

// fixture is a machine with vectors of four words, and memory whose bytes count up.
type fixture struct {
	Machine
	words  [16]uint64 // the header, and then the frame
	memory wrapping
}

func newFixture() *fixture {
	f := new(fixture)
	f.Attach(unsafe.Pointer(&f.words[HeaderSize/wordSize]), 16)
	for i := range f.memory.bytes {
		f.memory.bytes[i] = byte(i)
	}
	return f
}

func (f *fixture) perform(a Access, operands string) uint64 {
	return f.Perform(&a, Parse("0 +0 " + operands)[0].Operands, &f.memory)
}

func (f *fixture) vector(i int) *[4]uint32 {
	return (*[4]uint32)(unsafe.Pointer(&f.registers.vectors[i]))
}

func want[T any](t *testing.T, what string, got, wanted T) {
	t.Helper()
	if diff := cmp.Diff(wanted, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func TestIndicesWrapBeforeTheyAreExtended(t *testing.T) {
	for integer, second := range map[Integer]uint64{S32: 1<<40 - 1<<33 + 8, U32: 1<<40 + 1<<33 + 8} {
		f := newFixture()
		f.words[HeaderSize/wordSize+1], f.registers.scalars[9] = 1<<40, math.MaxInt32|7<<32
		last := f.perform(Access{Size: 4, Count: 1, Address: []Term{{Scale: 1}, {Type: integer, Step: 1, Scale: 4}}}, "$3 $64 $32 $8 8 R9")
		want(t, "the visits", f.memory.visits, []visit{{96, 1<<40 + 1<<33 + 4}, {97, second}})
		want(t, "the last address", last, second)
	}
}

func TestResultsMayOverwriteTheirIndex(t *testing.T) {
	f := newFixture()
	*f.vector(1), *f.vector(2) = [...]uint32{0x10, 0, 0x80, 0}, [...]uint32{0, 0, 0, 0xf0}
	f.perform(Access{Size: 2, Count: 2, Signed: true, Address: []Term{{Type: U32, Scale: 1}}}, "$133 $0 $0 $0 [V1,V2] [V2,V1] [V3,0]")
	want(t, "the first elements", []uint32{f.vector(2)[0], f.vector(2)[2], f.vector(1)[3]}, []uint32{0x1110, 0xffff8180, 0xfffff1f0})
	inFrame := (*[4]uint32)(f.frame)
	want(t, "the second elements", []uint32{f.vector(3)[0], f.vector(3)[2], inFrame[3]}, []uint32{0x1312, 0xffff8382, 0xfffff3f2})
}

func TestAScalarResultFillsItsRegister(t *testing.T) {
	f := newFixture()
	f.registers.scalars[1] = math.MaxUint64
	f.perform(Access{Size: 1, Count: 1, Signed: true, Address: []Term{{Scale: 1}}}, "$4 $0 $0 $0 $254 CX")
	want(t, "the register", f.registers.scalars[1], 0xfffffffe)
}

func TestOnlyActiveLanesStore(t *testing.T) {
	f := newFixture()
	*f.vector(0) = [...]uint32{0xaaaa01, 0xbbbb02, 0xcccc03, 0xdddd04}
	f.perform(Access{Write: true, Size: 1, Count: 2, Address: []Term{{Offsets: []int64{6, 4, 2, 0}, Scale: 1}}}, "$13 $0 $0 $0 $0 [X0] $-1")
	want(t, "memory", binary.BigEndian.Uint64(f.memory.bytes[:]), 0x04ff_03ff_0405_01ff)
}
