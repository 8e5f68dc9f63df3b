package simt

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestButterflyIsAChainOfShuffles(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 2000 {
		op, absent := random.Uint32N(maxFloats+1), laneSet(random.Uint32()*random.Uint32N(2))
		var got, want warpWord
		for lane := range got {
			got[lane] = math.Float32bits(float32(random.NormFloat64()))
		}
		want = got
		var distances uint64
		for step := range 1 + random.IntN(8) {
			distance := 1 << random.IntN(5)
			if random.IntN(4) == 0 {
				distance = 1 + random.IntN(warpSize-1)
			}
			distances |= uint64(distance) << (8 * step)
			offered := want
			for lane := range absent.all() {
				offered[lane] = 0
			}
			for lane := range want {
				want[lane] = combine(op, want[lane], offered[lane^distance])
			}
		}
		got.butterfly(op, distances, absent)
		for lane := range (^absent).all() {
			if got[lane] != want[lane] {
				t.Fatalf("operation %d by %#x without lanes %#x: lane %d has %#x, want %#x", op, distances, absent, lane, got[lane], want[lane])
			}
		}
	}
}
