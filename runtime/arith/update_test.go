package arith_test

import (
	"testing"

	"github.com/ptxgo/ptxgo/runtime/arith"
)

func TestUpdates(t *testing.T) {
	const minNormal, sign = 0x00800000, 0x80000000
	for _, c := range []struct {
		name               string
		update             func(old, operand uint32) uint32
		old, operand, want uint32
	}{
		{"inc", arith.Inc32, 4, 5, 5},
		{"inc at the limit", arith.Inc32, 5, 5, 0},
		{"dec", arith.Dec32, 5, 5, 4},
		{"dec at zero", arith.Dec32, 0, 5, 5},
		{"dec past the limit", arith.Dec32, 9, 5, 5},
		{"subnormal operands", arith.AddFloat32, 1, 2, 3},
		{"flushed operands", arith.AddFlushed32, minNormal, minNormal - 1, minNormal},
		{"flushed result", arith.AddFlushed32, minNormal, sign | (minNormal + 1), sign},
	} {
		if got := c.update(c.old, c.operand); got != c.want {
			t.Errorf("%s: %#x with %#x gives %#x, want %#x", c.name, c.old, c.operand, got, c.want)
		}
	}
}
