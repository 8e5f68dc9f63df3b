package simt

import (
	"math"
	"math/rand/v2"
	"testing"
	"unsafe"

	"github.com/ptxgo/ptxgo/runtime/callout"
)

// The range must hold exactly the indices whose whole group is inside the window, which is what keeps assembly there.
func TestFindIndices(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(choices ...int64) int64 { return choices[random.IntN(len(choices))] }
	for range 20_000 {
		var frame struct {
			frameWindow
			callout.Indices
		}
		frame.frameWindow = frameWindow{base: 1 << 40, size: uint64(pick(0, 3, 8, 1000, 1<<33, 1<<38)), host: 1 << 20}
		offset := pick(0, 4, 2, -400, 996, 1<<33, -1<<33, -1<<40, math.MaxInt64-3)
		scale, size, below, above, signed := pick(4, 12, 1<<20), pick(4, 16), pick(0, 3), pick(0, 31), random.IntN(2) == 0
		thread := Thread{Frame: unsafe.Pointer(&frame)}
		thread.FindIndices(0, frame.base+uint64(offset), 0, uint32(unsafe.Offsetof(frame.Indices)), uint32(scale), uint32(size), 4, uint32(below), uint32(above), signed)

		extend := func(index uint32) int64 {
			if signed {
				return int64(int32(index))
			}
			return int64(index)
		}
		for _, index := range []uint32{frame.First - 1, frame.First, frame.First + frame.Last, frame.First + frame.Count, 0, 1 << 31, random.Uint32()} {
			low, high := extend(index-uint32(below)), extend(index+uint32(above))
			fits := offset%4 == 0 && offset < 1<<60 && low <= high && offset+low*scale >= 0 && offset+high*scale+size <= int64(frame.size)
			held := index-frame.First < frame.Count
			if held != fits && (held || frame.Count < math.MaxUint32) {
				t.Fatalf("%+v, %d + %d*%d, from %d below to %d above: held is %v", frame, offset, extend(index), scale, below, above, held)
			}
			if host := frame.Base + uint64(index-frame.First)*uint64(scale); held && host != frame.host+uint64(offset+extend(index)*scale) {
				t.Fatalf("%+v: index %d is at host address %#x", frame, extend(index), host)
			}
		}
	}
}
