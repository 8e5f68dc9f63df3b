package texture

import "math"

const (
	normalizedBits = 21 // that a GPU keeps of the fraction of a normalized coordinate
	fractionBits   = 8  // that it keeps of a position between two texels, and of each weight
	wholeTexel     = 1 << fractionBits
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
		return t.gathered(t.first(x, y, z) + int(channel))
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

// scaled returns a coordinate in texels. The result is small enough for fixed point in an int64.
func (t *Texture) scaled(axis int, at float32) float64 {
	switch size := abs(at); {
	case size < 0x1p-126: // subnormal
		return 0
	case !(size < even):
		return t.scaledFar(axis, float64(at))
	case t.Normalized:
		return float64(floor(float64(at)*(1<<normalizedBits))) * float64(t.Size[axis]) / (1 << normalizedBits)
	}
	return float64(at)
}

func (t *Texture) scaledFar(axis int, at float64) float64 {
	const outside = 2 * MaxSize
	switch mode := t.mode(axis); {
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
	fraction  int // of the way from low to high, out of wholeTexel
}

func (t *Texture) span(p *Point, axis int, at float32) span {
	// The centre of texel i is at i + 0.5.
	fixed := floor(float64(t.scaled(axis, at)*wholeTexel)+0.5) - wholeTexel/2
	low := fixed>>fractionBits + p.offset(axis)
	s := span{t.index(axis, low), t.index(axis, low+1), int(fixed & (wholeTexel - 1))}
	if s.low == s.high && t.mode(axis) == Clamp {
		s.fraction = 0
	}
	return s
}

func (t *Texture) blend(p *Point) Texel {
	var planes [2]plane
	used := planes[:1]
	switch x := t.span(p, 0, p.X); p.Axes {
	case 1:
		t.weigh(&planes[0], x, span{low: t.layer(p, 1)}, 0, wholeTexel)
	case 2:
		t.weigh(&planes[0], x, t.span(p, 1, p.Y), t.layer(p, 2), wholeTexel)
	default:
		y, z := t.span(p, 1, p.Y), t.span(p, 2, p.Z)
		t.weigh(&planes[0], x, y, z.low, wholeTexel-z.fraction)
		if z.fraction != 0 {
			t.weigh(&planes[1], x, y, z.high, z.fraction)
			used = planes[:]
		}
	}
	var channels [4]uint32
	for channel := range t.Channels {
		channels[channel] = t.filter(used, channel)
	}
	return Texel{channels[0], channels[1], channels[2], channels[3]}
}

// weigh shares a weight among the texels of a plane: first between the columns, and then within each.
func (t *Texture) weigh(p *plane, x, y span, z, weight int) {
	share := func(weight, fraction int) int { return (weight*fraction + wholeTexel/2) >> fractionBits }
	add := func(x, y, weight int) {
		first := inBorder
		if x|y|z >= 0 {
			first = t.first(x, y, z)
		}
		p.add(first, weight)
	}
	right := share(weight, x.fraction)
	lowLeft, highRight := share(weight-right, wholeTexel-y.fraction), share(right, y.fraction)
	add(x.low, y.low, lowLeft)
	if x.fraction != 0 {
		add(x.high, y.low, right-highRight)
	}
	if y.fraction != 0 {
		add(x.low, y.high, weight-right-lowLeft)
	}
	if x.fraction != 0 && y.fraction != 0 {
		add(x.high, y.high, highRight)
	}
}
