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
	At      [3]float32
	Layer   uint32 // the index along the axis after those
	Offsets uint32 // texels to add: a signed 4-bit field for each axis, x lowest
}

// Sample returns the texel at p, or the blend of those round it.
func (t *Texture) Sample(p *Point) Texel {
	if t.Linear {
		return t.blend(p)
	}
	var index [3]int
	for axis := range index {
		if axis < p.Axes {
			index[axis] = t.index(axis, int64(math.Floor(t.scaled(axis, p.At[axis])))+p.offset(axis))
		} else {
			index[axis] = t.layer(p, axis)
		}
	}
	return t.Fetch(index[0], index[1], index[2])
}

// Gather returns one channel of the four texels that a blend at p would use, anticlockwise from the lower left.
func (t *Texture) Gather(p *Point, channel uint32) Texel {
	x, y, z := t.span(p, 0), t.span(p, 1), t.layer(p, 2)
	read := func(x, y int) uint32 {
		texel := t.Fetch(x, y, z)
		return [...]uint32{texel.R, texel.G, texel.B, texel.A}[channel%4]
	}
	return Texel{read(x.low, y.high), read(x.high, y.high), read(x.high, y.low), read(x.low, y.low)}
}

func (p *Point) offset(axis int) int64 { return int64(int32(p.Offsets<<(28-4*axis)) >> 28) }

// layer returns the index along an axis that has no coordinate.
func (t *Texture) layer(p *Point, axis int) int {
	if axis > p.Axes {
		return 0
	}
	return int(min(p.Layer, uint32(t.Size[axis]-1)))
}

// scaled returns a coordinate in texels. The result is small enough for fixed point in an int64.
func (t *Texture) scaled(axis int, x float32) float64 {
	const (
		even = 1 << 24 // a float32 this large is a whole number of repeats, reflected or not
		far  = 2 * MaxSize
	)
	position := float64(x)
	if !(math.Abs(position) < even) {
		if mode := t.Address[axis]; mode == Wrap || mode == Mirror || math.IsNaN(position) {
			return 0
		}
		if position = min(max(position, -far), far); t.Normalized {
			return math.Copysign(far, position)
		}
	}
	if t.Normalized {
		position *= float64(t.Size[axis])
	}
	return position
}

// span is the two texels along one axis that a blend uses.
type span struct {
	low, high int
	weight    float32 // of high
}

func (t *Texture) span(p *Point, axis int) span {
	if axis >= p.Axes {
		return span{low: t.layer(p, axis)}
	}
	// The centre of texel i is at i + 0.5.
	fixed := int64(math.Floor(float64(t.scaled(axis, p.At[axis])*wholeTexel)+0.5)) - wholeTexel/2
	low := fixed>>fractionBits + p.offset(axis)
	return span{t.index(axis, low), t.index(axis, low+1), float32(fixed&(wholeTexel-1)) / wholeTexel}
}

func (t *Texture) blend(p *Point) Texel {
	x, y, z := t.span(p, 0), t.span(p, 1), t.span(p, 2)
	var sum colour
	plane := func(z int, weight float32) {
		t.addRow(&sum, x, y.low, z, weight*(1-y.weight))
		t.addRow(&sum, x, y.high, z, weight*y.weight)
	}
	plane(z.low, 1-z.weight)
	plane(z.high, z.weight)
	bits := func(channel int) uint32 { return math.Float32bits(float32(sum[channel])) }
	return Texel{bits(0), bits(1), bits(2), bits(3)}
}

// colour is a weighted sum of texels. A weight has at most 24 bits, so each product is exact, and
// the sum is the same whether or not Go fuses it.
type colour [4]float64

// addRow leaves out a texel that has no weight, which may be infinite.
func (t *Texture) addRow(sum *colour, x span, y, z int, weight float32) {
	if weight == 0 {
		return
	}
	sum.add(t.Fetch(x.low, y, z), weight*(1-x.weight))
	if x.weight != 0 {
		sum.add(t.Fetch(x.high, y, z), weight*x.weight)
	}
}

func (c *colour) add(texel Texel, weight float32) {
	weigh := func(bits uint32) float64 { return float64(weight) * float64(math.Float32frombits(bits)) }
	c[0] += weigh(texel.R)
	c[1] += weigh(texel.G)
	c[2] += weigh(texel.B)
	c[3] += weigh(texel.A)
}
