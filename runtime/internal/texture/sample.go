package texture

import "math"

// A GPU keeps 8 bits of the fraction by which it blends two texels.
const (
	fractionBits = 8
	wholeTexel   = 1 << fractionBits
)

// Point is a place in a texture.
type Point struct {
	Axes    int // how many of the coordinates count
	X, Y, Z float32
	Layer   uint32 // the index along the axis after those
	Offsets uint32 // texels to add: a signed 4-bit field for each axis, x lowest
}

// Sample returns the texel at p, or the blend of those round it.
func (t *Texture) Sample(p *Point) Texel {
	if t.Linear {
		return t.blend(p)
	}
	x := t.nearest(p, 0, p.X)
	switch p.Axes {
	case 1:
		return t.Fetch(x, t.layer(p, 1), 0)
	case 2:
		return t.Fetch(x, t.nearest(p, 1, p.Y), t.layer(p, 2))
	}
	return t.Fetch(x, t.nearest(p, 1, p.Y), t.nearest(p, 2, p.Z))
}

// Gather returns one channel of the four texels that a blend at p would use: (x0, y1), (x1, y1), (x1, y0) and (x0, y0).
func (t *Texture) Gather(p *Point, channel uint32) Texel {
	x, y, z := t.span(p, 0, p.X), t.span(p, 1, p.Y), t.layer(p, 2)
	read := func(x, y int) uint32 {
		if x|y < 0 || channel >= uint32(t.Channels) {
			return 0
		}
		return t.element(t.first(x, y, z) + int(channel))
	}
	return Texel{read(x.low, y.high), read(x.high, y.high), read(x.high, y.low), read(x.low, y.low)}
}

func (p *Point) offset(axis int) int64 { return int64(int32(p.Offsets<<((28-4*axis)&31)) >> 28) }

func (t *Texture) layer(p *Point, axis int) int { return int(min(p.Layer, uint32(t.Size[axis]-1))) }

func (t *Texture) nearest(p *Point, axis int, at float32) int {
	return t.index(axis, floor(t.scaled(axis, at))+p.offset(axis))
}

// floor is quicker than math.Floor, which tests for the instruction that it needs.
func floor(x float64) int64 {
	n := int64(x)
	if float64(n) > x {
		n--
	}
	return n
}

// even is where every float32 becomes an even integer, and so a whole number of repeats, reflected or not.
const even = 1 << 24

// scaled returns a coordinate in texels, exactly. The result is small enough for fixed point in an int64.
func (t *Texture) scaled(axis int, at float32) float64 {
	switch {
	case !(at > -even && at < even):
		return t.scaledFar(axis, float64(at))
	case t.Normalized:
		return float64(at) * float64(t.Size[axis])
	}
	return float64(at)
}

func (t *Texture) scaledFar(axis int, at float64) float64 {
	const outside = 2 * MaxSize
	switch mode := t.Address[axis]; {
	case mode == Wrap || mode == Mirror || math.IsNaN(at):
		return 0
	case t.Normalized || math.Abs(at) > outside:
		return math.Copysign(outside, at)
	}
	return at
}

// span is the two texels along one axis that a blend uses. An index is negative in the border.
type span struct {
	low, high int
	weight    float64 // of high
}

func (t *Texture) span(p *Point, axis int, at float32) span {
	// The centre of texel i is at i + 0.5.
	fixed := floor(float64(t.scaled(axis, at)*wholeTexel)+0.5) - wholeTexel/2
	low := fixed>>fractionBits + p.offset(axis)
	return span{t.index(axis, low), t.index(axis, low+1), float64(fixed&(wholeTexel-1)) / wholeTexel}
}

// colour is a weighted sum of texels. A weight has at most 24 bits, so each product is exact, and
// the sum is the same whether or not Go fuses it.
type colour [4]float64

func (t *Texture) blend(p *Point) Texel {
	var sum colour
	switch x := t.span(p, 0, p.X); p.Axes {
	case 1:
		t.addRow(&sum, x, t.layer(p, 1), 0, 1)
	case 2:
		t.addPlane(&sum, x, t.span(p, 1, p.Y), t.layer(p, 2), 1)
	default:
		y, z := t.span(p, 1, p.Y), t.span(p, 2, p.Z)
		t.addPlane(&sum, x, y, z.low, 1-z.weight)
		t.addPlane(&sum, x, y, z.high, z.weight)
	}
	bits := func(channel int) uint32 { return math.Float32bits(float32(sum[channel])) }
	return Texel{bits(0), bits(1), bits(2), bits(3)}
}

func (t *Texture) addPlane(sum *colour, x, y span, z int, weight float64) {
	t.addRow(sum, x, y.low, z, weight*(1-y.weight))
	t.addRow(sum, x, y.high, z, weight*y.weight)
}

// addRow leaves out a texel that has no weight, since it may be infinite.
func (t *Texture) addRow(sum *colour, x span, y, z int, weight float64) {
	if weight == 0 || y|z < 0 {
		return
	}
	row := t.first(0, y, z)
	for channel := range sum[:t.Channels] {
		if x.low >= 0 {
			sum[channel] += weight * (1 - x.weight) * float64(math.Float32frombits(t.element(row+x.low*t.Channels+channel)))
		}
		if x.high >= 0 && x.weight != 0 {
			sum[channel] += weight * x.weight * float64(math.Float32frombits(t.element(row+x.high*t.Channels+channel)))
		}
	}
}
