package sanitizer

import (
	"math/rand/v2"
	"testing"
)

// TestJoinIsMaximum holds joins of clocks at every level against the parts that they were made from.
func TestJoinIsMaximum(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	agents := []agent{1, 2, 33, 1 << 20}
	random := func() *clock {
		floor := func() tick { return tick(rng.IntN(9) * rng.IntN(2)) }
		return (&clock{floor: floor()}).under(floor(), rng.Uint32N(16)).under(floor(), rng.Uint32N(4)).of(agents[rng.IntN(len(agents))])
	}
	for range 200 {
		a, b := random().join(random()).join(random()), random().join(random())
		joined := a.join(b)
		for _, owner := range agents {
			for thread := range uint32(3 * warpSize) {
				if got, want := joined.before(owner, thread), max(a.before(owner, thread), b.before(owner, thread)); got != want {
					t.Fatalf("thread %d of %d is ordered before %d, want %d", thread, owner, got, want)
				}
			}
		}
	}
}
