package simt

// This file multiplies matrices of bytes. A sum of products needs far fewer than 32 bits, so one 64-bit multiplication serves two columns.

import "math"

const bytesPerWord = 4

// pairStrip is one column of a tile of B. Each element is an even row's factor, plus the next row's times 2³².
type pairStrip [quadLanes]int64

// byteOf returns a byte of a word. Its sign is extended if sign is 0x80.
func byteOf(word uint32, index int, sign int64) int64 {
	return int64(uint8(word>>(8*index))) ^ sign - sign
}

// multiplyBytes computes p's results.
func (u *matrixUnit) multiplyBytes(p *product, saturates bool) {
	const width = quadLanes * bytesPerWord
	signA := 0x80 * int64(count(p.format == signedBytes || p.format == signedBytesInA))
	signB := 0x80 * int64(count(p.format == signedBytes || p.format == signedBytesInB))
	a, b, c := p.operands, p.operands[p.rows*p.depth:], p.operands[(p.rows+p.columns)*p.depth:]
	u.pairs = extended(u.pairs, p.depth*width)
	for column := range p.columns {
		for tile := range p.depth {
			unpackPairs((*[width]pairStrip)(u.pairs[tile*width:]), &b[column*p.depth+tile], signB)
		}
		for row := range p.rows * tileRows {
			tile, first := 2*(row/tileRows*p.columns+column), row%tileRows*quadLanes
			for i, both := range pairSums(a[row/tileRows*p.depth:][:p.depth], first, signA, u.pairs) {
				even := int64(int32(both))
				p.results[tile][first+i] = addTerms(c[tile][first+i], even, saturates)
				p.results[tile+1][first+i] = addTerms(c[tile+1][first+i], (both-even)>>32, saturates)
			}
		}
	}
}

func unpackPairs(columns *[quadLanes * bytesPerWord]pairStrip, tile *warpWord, sign int64) {
	for pair := range quadLanes {
		for lane := range quadLanes {
			even, odd := tile[2*pair*quadLanes+lane], tile[(2*pair+1)*quadLanes+lane]
			for i := range bytesPerWord {
				columns[lane*bytesPerWord+i][pair] = byteOf(even, i, sign) + byteOf(odd, i, sign)<<32
			}
		}
	}
}

// pairSums multiplies b by the row of the tiles a that starts at a lane.
func pairSums(a []warpWord, first int, sign int64, b []pairStrip) pairStrip {
	var s0, s1, s2, s3 int64
	for tile := range a {
		for _, word := range a[tile][first:][:quadLanes] {
			for i := range bytesPerWord {
				x, y := byteOf(word, 0, sign), &b[i]
				s0, s1, s2, s3, word = s0+x*y[0], s1+x*y[1], s2+x*y[2], s3+x*y[3], word>>8
			}
			b = b[bytesPerWord:]
		}
	}
	return pairStrip{s0, s1, s2, s3}
}

func addTerms(c uint32, terms int64, saturates bool) uint32 {
	sum := int64(int32(c)) + terms
	if saturates {
		sum = min(max(sum, math.MinInt32), math.MaxInt32)
	}
	return uint32(sum)
}
