package simt

// This file holds the operations on matrices that are spread over the lanes of a warp, for both Go plans.
//
// Each lane calls Give, waits for the rest of its warp, names the operation, and calls Take for each
// word of its result. The first lane to name the operation does it for all. The others still find
// its results, because the next operation cannot be named until they too have called Give again.

import "math"

// matrixUnit is what a block needs for such operations.
type matrixUnit struct {
	warps [MaxThreads / warpSize]exchange

	// The factors, as each way of multiplying them lays them out.
	floats []float64
	strips []strip
	pairs  []pairStrip

	used bool
}

// forget drops a launch's operands and results. A lane that takes no part in an operation gives zeros, or what it gave before.
func (u *matrixUnit) forget() {
	if !u.used {
		return
	}
	for i := range u.warps {
		x := &u.warps[i]
		*x = exchange{operands: x.operands[:0], results: x.results[:0]}
	}
	u.used = false
}

// exchange is one warp's operands and results.
type exchange struct {
	operands, results []warpWord
	given             laneSet // the lanes whose operands are yet to be used
}

func (t *Thread) exchange() *exchange { return &t.runner.matrices.warps[t.Index/warpSize] }

// extended returns s with a length of at least n.
func extended[T any](s []T, n int) []T {
	if n > len(s) {
		return append(s, make([]T, n-len(s))...)
	}
	return s
}

// Give hands over this lane's operands for Regroup or Multiply.
func (t *Thread) Give(_ int, words ...uint32) {
	x, lane := t.exchange(), t.LaneID()
	x.operands = extended(x.operands, len(words))
	x.given |= 1 << lane
	t.runner.matrices.used = true
	for i, word := range words {
		x.operands[i][lane] = word
	}
}

// Take returns a word of this lane's result.
func (t *Thread) Take(_ int, word uint32) uint32 { return t.exchange().results[word][t.LaneID()] }

// claim makes room for so many results, and returns nil if another lane has already computed them.
func (t *Thread) claim(results uint32) *exchange {
	x := t.exchange()
	x.results = extended(x.results, int(results)) // even then: in a faulty kernel, lanes may meet from different operations
	if x.given>>t.LaneID()&1 == 0 {
		return nil
	}
	x.given = 0
	return x
}

// Regroup fills so many words with 16-bit halves of the operands. With halves numbered by word, lane and
// half, each hexadecimal digit of routes belongs to a bit of the destination's number, the lowest first.
// It says which bit of the source's number that sets, counting from 1, or is 0 for none.
func (t *Thread) Regroup(_ int, words uint32, routes uint64) {
	x := t.claim(words)
	if x == nil {
		return
	}
	half := func(number uint32) uint32 {
		return x.operands[number/2/warpSize][number/2%warpSize] >> (number % 2 * 16) & math.MaxUint16
	}
	high := route(1, routes)
	for lane := range uint32(warpSize) {
		fromLane := route(2*lane, routes)
		for word := range words {
			low := fromLane | route(word, routes>>(4*6))
			x.results[word][lane] = half(low) | half(low|high)<<16
		}
	}
}

func route(to uint32, routes uint64) (from uint32) {
	for ; to != 0; to, routes = to>>1, routes>>4 {
		from |= to & 1 << (routes % 16) >> 1
	}
	return from
}

// The formats of the factors of Multiply. Generated code passes their numbers, so the order is fixed.
const (
	halfPairs = iota
	brainPairs
	singles       // with at most 12 significant bits
	doubles       // in two words, the low one first
	unsignedBytes // four in a word, as are the rest
	signedBytesInA
	signedBytesInB
	signedBytes
)

// A tile has 8 rows, each spread over 4 neighbouring lanes.
const (
	tileRows  = 8
	quadLanes = warpSize / tileRows
)

// Multiply computes A·Bᵀ + C. The operands are those three, each as its tiles in row-major order:
// A has rows by depth of them, B has columns by depth, and C, like the result, has rows by columns.
// A lane holds one number, one pair or four bytes of each tile of factors, and two numbers of each tile of sums.
// Tiles of pairs may be given as their transposes. If it saturates, integers stop at their limits when C is added.
func (t *Thread) Multiply(_ int, format, rows, columns, depth uint32, transposedA, transposedB, saturates bool) {
	wordsPerNumber := 1 + uint32(count(format == doubles))
	x := t.claim(2 * rows * columns * wordsPerNumber)
	if x == nil {
		return
	}
	p := product{exchange: x, format: format, rows: int(rows), columns: int(columns), depth: int(depth), transposed: [2]bool{transposedA, transposedB}}
	unit := &t.runner.matrices
	switch {
	case format >= unsignedBytes:
		unit.multiplyBytes(&p, saturates)
	case format == doubles:
		unit.multiplyDoubles(&p, doubleSums)
	case !unit.multiplySingles(&p):
		unit.multiplyDoubles(&p, singleSums)
	}
}

type product struct {
	*exchange
	format               uint32
	rows, columns, depth int
	transposed           [2]bool
}

func (p *product) factorsPerLane() int { return 1 + int(count(p.format <= brainPairs)) }

func (p *product) rowLength() int { return p.depth * quadLanes * p.factorsPerLane() }

// bits returns a lane's number of the given index among the operands.
func (p *product) bits(number, lane int) uint64 {
	if p.format == doubles {
		return uint64(p.operands[2*number][lane]) | uint64(p.operands[2*number+1][lane])<<32
	}
	return uint64(p.operands[number][lane])
}

func (p *product) setResult(number, lane int, bits uint64) {
	if p.format == doubles {
		p.results[2*number][lane], p.results[2*number+1][lane] = uint32(bits), uint32(bits>>32)
	} else {
		p.results[number][lane] = uint32(bits)
	}
}

func (p *product) float(tile, lane, half int) float64 {
	bits := p.bits(tile, lane) >> (16 * half)
	switch p.format {
	case brainPairs:
		bits <<= 16
	case doubles:
		return math.Float64frombits(bits)
	}
	return float64(math.Float32frombits(uint32(bits)))
}

// unpackFactors returns the rows of A and then those of B, in the memory of factors.
func (p *product) unpackFactors(factors []float64) []float64 {
	length, perLane := p.rowLength(), p.factorsPerLane()
	factors = extended(factors, (p.rows+p.columns)*tileRows*length)
	for tile := range (p.rows + p.columns) * p.depth {
		corner := factors[tile/p.depth*tileRows*length+tile%p.depth*quadLanes*perLane:]
		down, across := length, 1
		if p.transposed[count(tile >= p.rows*p.depth)] {
			down, across = across, down
		}
		for lane := range warpSize {
			for half := range perLane {
				corner[lane/quadLanes*down+(lane%quadLanes*perLane+half)*across] = p.float(tile, lane, half)
			}
		}
	}
	return factors
}

// sums holds the bits of one row of a tile of C. Its sums are independent, so the processor overlaps them.
type sums [tileRows]uint64

// multiplyDoubles computes the results in float64. add returns c plus the products of a with each of the rows in b.
func (u *matrixUnit) multiplyDoubles(p *product, add func(c sums, a, b []float64) sums) {
	u.floats = p.unpackFactors(u.floats)
	length, firstSum := p.rowLength(), (p.rows+p.columns)*p.depth
	for tile := range p.rows * p.columns {
		a, b := u.floats[tile/p.columns*tileRows*length:], u.floats[(p.rows+tile%p.columns)*tileRows*length:]
		for row := range tileRows {
			var c sums
			for column := range c {
				c[column] = p.bits(firstSum+2*tile+column%2, row*quadLanes+column/2)
			}
			for column, bits := range add(c, a[row*length:][:length], b) {
				p.setResult(2*tile+column%2, row*quadLanes+column/2, bits)
			}
		}
	}
}

func doubleSums(c sums, a, b []float64) sums {
	for k, x := range a {
		for column, bits := range c {
			c[column] = math.Float64bits(math.FMA(x, b[column*len(a)+k], math.Float64frombits(bits)))
		}
	}
	return c
}

// singleSums needs no fused operation. Each product fits the digits of a float32, and rounding a sum of
// two such numbers to float64 first is harmless: Figueroa, "When is double rounding innocuous?" (1995).
func singleSums(c sums, a, b []float64) sums {
	var total [tileRows]float32
	for column, bits := range c {
		total[column] = math.Float32frombits(uint32(bits))
	}
	for k, x := range a {
		for column := range total {
			total[column] = float32(x*b[column*len(a)+k] + float64(total[column]))
		}
	}
	for column, sum := range total {
		c[column] = uint64(math.Float32bits(sum))
	}
	return c
}
