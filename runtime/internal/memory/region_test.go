package memory

import "testing"

// TestOneCompareIsEnough holds the quick tests of a window against the plain one, on both sides of its ends.
func TestOneCompareIsEnough(t *testing.T) {
	const start = 1 << 40
	host := Allocate(64, 0)
	for base := uint64(start); base < start+20; base++ {
		for size := range uint64(40) {
			whole := Window{base, size, host}
			w := whole.Aligned()
			for width, has := range map[uint64]func(uint64) bool{2: w.Has2, 4: w.Has4, 8: w.Has8, 16: w.Has16} {
				for addr := uint64(start - 20); addr < start+80; addr++ {
					want := whole.Holds(addr, width) && addr%width == 0 && addr >= alignUp(base, 16)
					if got := has(addr); got != want || got && w.At(addr) != whole.At(addr) {
						t.Fatalf("%d bytes at %#x in %+v: got %t, want %t", width, addr, whole, got, want)
					}
				}
			}
		}
	}
}
