package simt

import (
	"math/rand/v2"
	"testing"
)

// TestSinglesAgreeWithDoubles multiplies factors whose exponents are at and just past those that float32 is trusted with.
func TestSinglesAgreeWithDoubles(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	trusted := 0
	for range 400 {
		p := product{exchange: &exchange{}, format: brainPairs + r.Uint32N(2), rows: 1 + r.IntN(2), columns: 1 + r.IntN(2), depth: 1 + r.IntN(2)}
		p.transposed = [2]bool{p.format == brainPairs && r.IntN(2) == 0, p.format == brainPairs && r.IntN(2) == 0}
		exponent := []int32{-70, -64, -63, 0, 62, 64}[r.IntN(6)]
		number := func(exponent int32) uint32 {
			return r.Uint32()&0x807fffff | uint32(127+min(max(exponent, -127), 127))<<23
		}
		factors, sums := (p.rows+p.columns)*p.depth, 2*p.rows*p.columns
		p.operands, p.results = make([]warpWord, factors+sums), make([]warpWord, sums)
		for i := range p.operands {
			for lane := range warpSize {
				switch {
				case i >= factors:
					p.operands[i][lane] = number(2 * exponent)
				case p.format == brainPairs:
					p.operands[i][lane] = number(exponent)>>16 | number(exponent)&0xffff0000
				default:
					p.operands[i][lane] = number(exponent) &^ 0xfff
				}
			}
		}
		if !new(matrixUnit).multiplySingles(&p) {
			continue
		}
		trusted++
		got := p.results
		p.results = make([]warpWord, sums)
		new(matrixUnit).multiplyDoubles(&p, singleSums)
		for i, word := range p.results {
			if got[i] != word {
				t.Fatalf("format %d, exponent %d: got %x, want %x", p.format, exponent, got[i], word)
			}
		}
	}
	if trusted < 150 {
		t.Errorf("only %d products were done in float32", trusted)
	}
}
