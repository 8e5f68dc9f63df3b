package host

import (
	"encoding/binary"
	"math"
	"testing"

	"github.com/ptxgo/ptxgo/runtime/ptx"
)

// A slice such as b[1:] is aligned on the device but not on the host, where arm64 would refuse an atomic.
func TestAtomicsOnUnalignedSlices(t *testing.T) {
	const blocks, threads = 4, 64
	want := [...]uint32{blocks * threads, threads - 1, blocks * threads, 0, math.Float32bits(blocks * threads), 7, 7}
	eachPlan(t, func(t *testing.T, m *ptx.Module) {
		for skew := range 16 {
			bytes, got := make([]byte, 64)[skew:], want
			bytes[20] = 7
			check(t, m.Launch(t.Context(), "tally", ptx.Linear(blocks*threads, threads), bytes))
			if _, err := binary.Decode(bytes, binary.LittleEndian, &got); err != nil || got != want {
				t.Errorf("%d bytes off: got %v, %v; want %v", skew, got, err, want)
			}
		}
	})
}
