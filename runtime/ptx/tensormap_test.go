package ptx_test

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"unsafe"

	"github.com/google/go-cmp/cmp"

	"github.com/ptxgo/ptxgo/runtime/abi"
	"github.com/ptxgo/ptxgo/runtime/ptx"
)

const (
	tileBytes = 32 << 10

	// The operations of TensorStore.
	copyBox, addBox, incBox = 0, 1, 4
)

// withMap runs a kernel that has the generic address of m, and shared memory that starts and ends as tile.
func withMap(t testing.TB, d *ptx.Device, m ptx.TensorMap, tile []byte, run func(t *abi.Thread, tensorMap uint64)) error {
	t.Helper()
	return launchOn(t, d, abi.Kernel{SharedSize: len(tile), Run: func(t *abi.Thread) {
		shared := unsafe.Slice((*byte)(t.Shared), len(tile))
		copy(shared, tile)
		run(t, param(t, 0))
		copy(tile, shared)
	}}, grid(1, 1), m[:])
}

func mapOf[T ptx.TensorElement](t testing.TB, d *ptx.Device, tensor []T, options ptx.TensorMapOptions) ptx.TensorMap {
	t.Helper()
	p, err := ptx.Register(d, tensor)
	check(t, err)
	m, err := ptx.NewTensorMap(p, options)
	check(t, err)
	return m
}

// randomBox returns a map of uint32, the elements that it needs, and a corner that is often outside it.
func randomBox(r *rand.Rand) (o ptx.TensorMapOptions, elements int, corner [5]uint32) {
	o.Swizzle = []int{0, 32, 64, 128}[r.IntN(4)]
	width := max(o.Swizzle/4, 4)
	o.Dims, o.Box, o.Steps, corner[0] = []int{1 + r.IntN(40)}, []int{width}, []int{1}, uint32(r.IntN(40)-12)
	elements = o.Dims[0]
	for axis := range r.IntN(5) {
		elements = (elements+3)&^3 + 4*r.IntN(2)
		o.Strides, o.Dims = append(o.Strides, 4*elements), append(o.Dims, 1+r.IntN(4))
		o.Box, o.Steps, corner[axis+1] = append(o.Box, 1+r.IntN(4)), append(o.Steps, 1+r.IntN(2)), uint32(r.IntN(3)-1)
		elements *= o.Dims[axis+1]
	}
	return o, elements, corner
}

// eachElement visits a box one element at a time, with its byte in shared memory and its index in the tensor, or -1.
func eachElement(o ptx.TensorMapOptions, corner [5]uint32, visit func(at, index int)) {
	for n := 0; ; n++ {
		rest, index, inside := n, 0, true
		for axis, stride := range append([]int{4}, o.Strides...) {
			taken := (o.Box[axis] + o.Steps[axis] - 1) / o.Steps[axis]
			at := int(int32(corner[axis])) + rest%taken*o.Steps[axis]
			rest, index, inside = rest/taken, index+at*stride/4, inside && at >= 0 && at < o.Dims[axis]
		}
		if rest > 0 {
			return
		}
		if !inside {
			index = -1
		}
		visit(4*n^4*n>>3&max(o.Swizzle-16, 0), index)
	}
}

func TestBoxesMoveAsTheirElementsWould(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	for range 200 {
		d := ptx.NewDevice(ptx.Options{})
		o, n, c := randomBox(r)
		tensor, tile := make([]uint32, n), make([]byte, tileBytes)
		for i := range tensor {
			tensor[i] = r.Uint32()
		}
		wantTile, wantTensor, wantSize := make([]byte, tileBytes), append([]uint32(nil), tensor...), uint32(0)
		eachElement(o, c, func(at, index int) {
			if wantSize += 4; index >= 0 {
				binary.LittleEndian.PutUint32(wantTile[at:], tensor[index])
				wantTensor[index] *= 2
			}
		})
		var size uint32
		check(t, withMap(t, d, mapOf(t, d, tensor, o), tile, func(t *abi.Thread, m uint64) {
			rank := uint32(len(o.Dims))
			size = t.TensorLoad(line, t.SharedWindow, m, rank, c[0], c[1], c[2], c[3], c[4])
			t.TensorStore(line, t.SharedWindow, m, addBox, rank, c[0], c[1], c[2], c[3], c[4])
		}))
		if diff := cmp.Diff(wantTensor, tensor); diff != "" || size != wantSize || string(tile) != string(wantTile) {
			t.Fatalf("%+v at %v: %d bytes, want %d; the tile is right: %v; the tensor (-want +got):\n%s",
				o, c, size, wantSize, string(tile) == string(wantTile), diff)
		}
	}
}

func TestGatherFillAndRounding(t *testing.T) {
	d := ptx.NewDevice(ptx.Options{})
	tensor := []float32{1, 1 + 0x1p-11, 1 + 0x3p-11, 0, 4, 5, 6, 0}
	m := mapOf(t, d, tensor, ptx.TensorMapOptions{Dims: []int{3, 2}, Strides: []int{16}, Box: []int{4, 1}, FillNaN: true, TF32: true})
	tile := make([]byte, 64)
	check(t, withMap(t, d, m, tile, func(t *abi.Thread, m uint64) { t.TensorLoad(line, t.SharedWindow, m, 0, 0, 1, 2, 0, 1) }))
	var got [16]float32
	_, err := binary.Decode(tile, binary.LittleEndian, &got)
	check(t, err)
	want := "[4 5 6 NaN NaN NaN NaN NaN 1 1 1.0019531 NaN 4 5 6 NaN]"
	if fmt.Sprint(got) != want || math.Float32bits(got[3]) != 0x7FF77FF7 {
		t.Errorf("got %v, with the fill %#x; want %s", got, math.Float32bits(got[3]), want)
	}
}

func TestInvalidTensorMapOptions(t *testing.T) {
	for want, o := range map[string]ptx.TensorMapOptions{
		"0 dimensions":                     {},
		"its box and its steps need":       {Dims: []int{4, 4}, Box: []int{4}},
		"must be positive":                 {Dims: []int{0}, Box: []int{4}},
		"its swizzle is 16":                {Dims: []int{4}, Box: []int{4}, Swizzle: 16},
		"more than the swizzle's 32":       {Dims: []int{4}, Box: []int{16}, Swizzle: 32},
		"a row of its box has 12 bytes":    {Dims: []int{4}, Box: []int{3}},
		"dimension 1, its stride is 20":    {Dims: []int{5, 2}, Box: []int{4, 1}},
		"dimension 1, its box has 257":     {Dims: []int{4, 2}, Box: []int{4, 257}},
		"its step is 9":                    {Dims: []int{4, 2}, Box: []int{4, 1}, Steps: []int{1, 9}},
		"s32 cannot be filled with NaN":    {Dims: []int{4}, Box: []int{4}, FillNaN: true},
		"TF32 and FlushSubnormals need el": {Dims: []int{4}, Box: []int{4}, TF32: true},
	} {
		if _, err := ptx.NewTensorMap(ptx.Ptr[int32](256), o); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got error %v, want %q", err, want)
		}
	}
}

func TestTensorMapFaults(t *testing.T) {
	d := ptx.NewDevice(ptx.Options{})
	m := mapOf(t, d, make([]float32, 8), ptx.TensorMapOptions{Dims: []int{4, 9}, Box: []int{4, 2}})
	for want, test := range map[string]struct {
		kind                 error
		shared, at           uint64
		operation, rank, row uint32
	}{
		"it has 2 dimensions, but the instruction has 3": {kind: ptx.ErrTrap, rank: 3},
		"f32, which a reduction cannot inc":              {kind: ptx.ErrTrap, rank: 2, operation: incBox},
		"a box of one row":                               {kind: ptx.ErrTrap},
		"rows of the tensor":                             {kind: ptx.ErrOutOfBounds, rank: 2, row: 1},
		"not at a multiple of 128":                       {kind: ptx.ErrMisaligned, rank: 2, shared: 16},
		"the box of a tensor map: 32-byte load":          {kind: ptx.ErrOutOfBounds, rank: 2, shared: 128},
		"a tensor map: 128-byte load":                    {kind: ptx.ErrOutOfBounds, rank: 2, at: 64},
	} {
		err := withMap(t, d, m, make([]byte, 128), func(t *abi.Thread, m uint64) {
			t.TensorStore(line, t.SharedWindow+test.shared, m+test.at, test.operation, test.rank, 0, test.row, 0, 0, 0)
		})
		if f := faultOf(t, err, test.kind); !strings.Contains(f.Detail, want) || f.Line != line {
			t.Errorf("got %v, want %q", f, want)
		}
	}
}

// FuzzTensorMap checks that no map, however it is changed, crashes a copy or takes it out of the buffer.
func FuzzTensorMap(f *testing.F) {
	r := rand.New(rand.NewPCG(2, 0))
	for range 100 {
		changes := make([]byte, len(ptx.TensorMap{}))
		changes[r.IntN(100)] = byte(1 << r.IntN(8))
		f.Add(changes, uint8(copyBox+r.IntN(9)), uint8(2), int32(r.IntN(20)-8), int32(r.IntN(20)-8))
	}
	f.Fuzz(func(t *testing.T, changes []byte, operation, rank uint8, x, y int32) {
		const guard, size = 64, 256
		d, memory := ptx.NewDevice(ptx.Options{}), make([]uint32, guard+size+guard)
		m := mapOf(t, d, memory[guard:][:size], ptx.TensorMapOptions{Dims: []int{16, 16}, Box: []int{8, 8}, Swizzle: 32})
		for i := range min(len(changes), len(m)) {
			m[i] ^= changes[i]
		}
		err := withMap(t, d, m, []byte(strings.Repeat("\x55", 4096)), func(t *abi.Thread, m uint64) {
			t.TensorStore(line, t.SharedWindow, m, uint32(operation%9), uint32(rank%6), uint32(x), uint32(y), 0, 0, 0)
			t.TensorLoad(line, t.SharedWindow, m, uint32(rank%6), uint32(y), uint32(x), 0, 0, 0)
		})
		clear(memory[guard:][:size])
		if errors.Is(err, ptx.ErrInternal) || !cmp.Equal(memory, make([]uint32, len(memory))) {
			t.Errorf("got error %v, and round the buffer %v", err, memory)
		}
	})
}

// BenchmarkTensorLoad copies a swizzled box of 64 rows of 128 bytes, beside one bulk copy of as many.
func BenchmarkTensorLoad(b *testing.B) {
	const size = 8192
	d := ptx.NewDevice(ptx.Options{})
	m := mapOf(b, d, make([]ptx.Float16, 512*64), ptx.TensorMapOptions{Dims: []int{512, 64}, Box: []int{64, 64}, Swizzle: 128})
	for name, load := range map[string]func(t *abi.Thread, m uint64){
		"box":  func(t *abi.Thread, m uint64) { t.TensorLoad(line, t.SharedWindow, m, 2, 64, 0, 0, 0, 0) },
		"bulk": func(t *abi.Thread, _ uint64) { t.BulkCopy(line, t.SharedWindow, t.SharedWindow+size, size) },
	} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(size)
			check(b, withMap(b, d, m, make([]byte, 2*size), func(t *abi.Thread, m uint64) {
				for b.Loop() {
					load(t, m)
				}
			}))
		})
	}
}
