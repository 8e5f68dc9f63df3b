package texture

import "math"

// This file holds the arithmetic of a blend, which is in fixed point whatever the format.
// NVIDIA does not publish it: it is fitted to what a GPU gave, and the texture cases hold it to those bits.

// plane is the texels that a blend takes from one plane of a texture.
// One whose weight was rounded to zero still counts, as it may be infinite.
type plane struct {
	n    int
	taps [4]tap
}

type tap struct {
	first  int // element of the texel, or inBorder
	weight int // out of wholeTexel
}

const inBorder = -1

func (p *plane) add(first, weight int) {
	p.taps[p.n] = tap{first, weight}
	p.n++
}

// gathered returns an element as tld4 does. One that reads as a float goes through the filter alone.
func (t *Texture) gathered(i int) uint32 {
	if t.Format != Float32 && t.Format != Float16 && !t.Fractions {
		return t.element(i)
	}
	var alone plane
	alone.add(i, wholeTexel)
	return t.filter([]plane{alone}, 0)
}

// filter returns the bits of the weighted mean of one channel.
func (t *Texture) filter(planes []plane, channel int) uint32 {
	format := &single
	if t.Format == Float16 {
		format = &half
	} else if t.Format != Float32 {
		return t.meanFraction(planes, channel)
	}
	sum := t.sumFloats(&planes[0], channel, format)
	if len(planes) > 1 {
		sum += t.sumFloats(&planes[1], channel, format)
	}
	return format.round(sum / wholeTexel)
}

func (t *Texture) tapped(at tap, channel int) uint32 {
	if at.first == inBorder {
		return 0
	}
	return t.stored(at.first + channel)
}

// meanFraction blends integers. The mean is a fraction of 16 bits, even if they have 8.
func (t *Texture) meanFraction(planes []plane, channel int) uint32 {
	var sum int32
	for _, p := range planes {
		for _, tap := range p.taps[:p.n] {
			sum += int32(tap.weight) * int32(t.tapped(tap, channel))
		}
	}
	switch t.Format {
	case Uint8:
		return fraction(sum+(sum+wholeTexel/2)>>fractionBits, Uint16)
	case Int8: // This is near to sum/(127*256) of 32767.
		return fraction(sum+(sum>>4+sum>>12+4)>>3, Int16)
	}
	return fraction((sum+wholeTexel/2)>>fractionBits, t.Format)
}

// precision describes a format of floats.
type precision struct {
	digits        int
	leastExponent int  // of a normal number
	flushes       bool // subnormals count as zeros
	nan           uint32
}

var (
	single = precision{digits: 24, leastExponent: -126, flushes: true, nan: 0x7fffffff}
	half   = precision{digits: 11, leastExponent: -14, nan: 0x7fffe000}
)

// The layout of a float32.
const (
	signBit         = 1 << 31
	infinity        = 0x7f800000
	leastNormalBits = 0x00800000
)

// guardDigits is how many bits a blend keeps below the last of its largest element.
const guardDigits = 4

// sumFloats adds up weighted floats exactly, after cutting them to the digits of the largest and the guard digits.
func (t *Texture) sumFloats(p *plane, channel int, format *precision) float64 {
	var elements [len(p.taps)]uint32
	largest, commonSign, notFinite := uint32(0), uint32(signBit), float32(0)
	for i, tap := range p.taps[:p.n] {
		element := t.tapped(tap, channel)
		commonSign &= element
		if size := element &^ signBit; size >= infinity {
			notFinite += math.Float32frombits(element)
		} else if tap.weight != 0 && size >= leastNormalBits {
			elements[i], largest = element, max(largest, size)
		}
	}
	if notFinite != 0 {
		return float64(notFinite)
	}
	unit := max(int(largest>>23)-127, format.leastExponent) - (format.digits - 1) - guardDigits
	scale, sum := powerOfTwo(-unit), int64(0)
	for i, element := range elements {
		sum += int64(p.taps[i].weight) * int64(float64(math.Float32frombits(element))*scale)
	}
	return math.Float64frombits(math.Float64bits(float64(sum)*powerOfTwo(unit)) | uint64(commonSign)<<32)
}

// round returns the bits of the float32 that holds x rounded to p, with ties away from zero.
func (p *precision) round(x float64) uint32 {
	bits, last := math.Float64bits(x), uint64(1)<<(53-p.digits)
	switch {
	case math.IsNaN(x):
		return p.nan
	case math.Abs(x) >= powerOfTwo(p.leastExponent):
		x = math.Float64frombits((bits + last/2) & -last)
	case p.flushes:
		x = math.Copysign(0, x)
	default:
		least := powerOfTwo(p.leastExponent - (p.digits - 1))
		x = math.Round(x/least) * least
	}
	return math.Float32bits(float32(x))
}

func powerOfTwo(n int) float64 { return math.Float64frombits(uint64(n+1023) << 52) }
