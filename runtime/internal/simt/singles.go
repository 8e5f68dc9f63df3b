package simt

// This file multiplies matrices in float32, which gives what singleSums does if every product of two factors is a float32.
// They have few enough digits, so only their range is in doubt, and never that of halves.

import (
	"math"

	"github.com/ptxgo/ptxgo/runtime/arith"
)

// strip is one column of a tile of factors.
type strip [tileRows]float32

// multiplySingles computes p's results, unless a factor is so large or so small that a product could be rounded.
func (u *matrixUnit) multiplySingles(p *product) (done bool) {
	length := p.rowLength()
	u.strips = extended(u.strips, (p.rows+p.columns)*length)
	firstSum, width := (p.rows+p.columns)*p.depth, length/p.depth
	for tile := range firstSum {
		if !p.unpackStrips(tile, u.strips[tile*width:][:width]) {
			return false
		}
	}
	for tile := range p.rows * p.columns {
		a, b := u.strips[tile/p.columns*length:][:length], u.strips[(p.rows+tile%p.columns)*length:][:length]
		addProducts((*[2]warpWord)(p.results[2*tile:]), (*[2]warpWord)(p.operands[firstSum+2*tile:]), a, b)
	}
	return true
}

// unpackStrips fills the columns of a tile of factors, and reports whether they are all moderate.
func (p *product) unpackStrips(tile int, columns []strip) bool {
	var spare [tileRows]strip
	words, moderate := &p.operands[tile], true
	for lane, word := range words {
		row, k := lane/quadLanes%tileRows, lane%quadLanes
		switch p.format {
		case halfPairs:
			spare[2*k][row], spare[2*k+1][row] = arith.FromHalf(word), arith.FromHalf(word>>16)
		case brainPairs:
			spare[2*k][row], spare[2*k+1][row] = math.Float32frombits(word<<16), math.Float32frombits(word>>16<<16)
			moderate = moderate && isModerate(word<<16) && isModerate(word>>16<<16)
		default:
			spare[k][row], moderate = math.Float32frombits(word), moderate && isModerate(word)
		}
	}
	if !p.transposed[count(tile >= p.rows*p.depth)] {
		copy(columns, spare[:])
		return moderate
	}
	for k := range columns {
		for row := range tileRows {
			columns[k][row] = spare[row][k%tileRows]
		}
	}
	return moderate
}

// isModerate reports whether a float32 is zero, or lies from 2⁻⁶³ to below 2⁶³ in size.
func isModerate(bits uint32) bool {
	const least, span = (127 - 63) << 24, 2 * 63 << 24
	return bits<<1-least < span || bits<<1 == 0
}

// addProducts sets a tile of sums to c plus a times b transposed. The two words hold the even and the odd columns.
func addProducts(results, c *[2]warpWord, a, b []strip) {
	from, to := math.Float32frombits, math.Float32bits
	for row := range tileRows {
		even, odd := (*[quadLanes]uint32)(c[0][row*quadLanes:]), (*[quadLanes]uint32)(c[1][row*quadLanes:])
		// Go keeps variables in registers, and no array.
		s0, s2, s4, s6 := from(even[0]), from(even[1]), from(even[2]), from(even[3])
		s1, s3, s5, s7 := from(odd[0]), from(odd[1]), from(odd[2]), from(odd[3])
		for k := range b[:len(a)] {
			x, y := a[k][row], &b[k]
			s0, s1, s2, s3 = s0+x*y[0], s1+x*y[1], s2+x*y[2], s3+x*y[3]
			s4, s5, s6, s7 = s4+x*y[4], s5+x*y[5], s6+x*y[6], s7+x*y[7]
		}
		even, odd = (*[quadLanes]uint32)(results[0][row*quadLanes:]), (*[quadLanes]uint32)(results[1][row*quadLanes:])
		even[0], even[1], even[2], even[3] = to(s0), to(s2), to(s4), to(s6)
		odd[0], odd[1], odd[2], odd[3] = to(s1), to(s3), to(s5), to(s7)
	}
}
