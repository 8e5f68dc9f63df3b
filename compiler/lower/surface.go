package lower

import (
	"github.com/ptxgo/ptxgo/compiler/ssa"
	"github.com/ptxgo/ptxgo/compiler/syntax"
)

// A surface's handle leads to its description in device memory, the runtime's simt.Surface. An expansion reads that,
// and makes an ordinary access to global memory, so it runs in lanes and is checked like any other.
func init() {
	const (
		flat, layered = ".1d|2d|3d", ".1d|2d|3d|a1d|a2d"
		data, outside = "{.v2|v4}.b8|$bits", ".trap|clamp|zero"
		at            = "[surface at coordinates]"
	)
	define("Surfaces", byBranch, []row{
		{"suld.b" + layered + "{.ca|cg|cs|cv}" + data + outside, "d+, " + at, loadSurface},
		{"sust.b" + layered + "{.wb|cg|cs|wt}" + data + outside, at + ", c+", storeSurface},
		{"sust.p" + layered + "{.wb|cg|cs|wt}{.v2|v4}.b32" + outside, at + ", c", storeFormatted},
		{"sured.b.add|min|max|and|or" + flat + ".$long|b32" + outside, at + ", c", reduceSurface},
		{"sured.p.add|min|max|and|or" + flat + ".b32|b64" + outside, at + ", c", reduceSurface},
		{"suq.width|height|depth.b32", "d, [surface]", querySurface},
	})
}

// surfaceTag is what a handle has above the address of the description.
const surfaceTag = 0x50

// The offsets of the fields of a description that have 64 bits.
const surfaceTexels, surfaceLayerPitch = 0, 8

// The offsets of those that have 32.
const (
	surfaceRowSize = 16 + 4*iota
	surfaceHeight
	surfaceDepth
	surfaceRowPitch
	surfaceWidth
	surfaceGivenDepth
	surfaceChannels
	surfaceChannelSize
	surfaceEncoding
	surfaceLeast
	surfaceGreatest
)

// The encodings of a channel.
const (
	unsignedChannel = iota
	signedChannel
	floatChannel
	fractionChannel
)

var (
	badSurface     = &ssa.Intrinsic{Method: "BadSurface"}
	outsideSurface = &ssa.Intrinsic{Method: "OutsideSurface"}
)

// surface is an operand that names one.
type surface struct {
	*instr
	handle      value
	coordinates syntax.Expr
}

func (in *instr) surface(i int, hasCoordinates bool) surface {
	s := surface{instr: in}
	s.handle, s.coordinates = in.imageOperand(i, "surface", hasCoordinates)
	in.faultIf(s.handle.resize(ssa.I32, false).mask(0xFF).is(surfaceTag).not(), badSurface, s.handle)
	return s
}

func (s surface) field(offset int64) value {
	access := &ssa.Access{Space: ssa.Global, Elem: either(offset < surfaceRowSize, ssa.ElemI64, ssa.ElemI32), Count: 1, ReadOnly: true}
	return s.load(access, s.handle.plus(offset-surfaceTag))[0]
}

// reach has use access size bytes at the coordinates, unless they are outside and the instruction has .zero.
// X counts bytes, or with .p units of that size.
func (s surface) reach(size value, use func(location)) {
	shape, _ := chosen(s.instr, geometries)
	at := s.readEach(s.leading(s.coordinates, shape.coordinates())[:shape.coordinates()], exactly(s32))
	if shape.layered {
		at = append(at[1:], at[0])
	}
	at = append(at, s.word(0), s.word(0))
	extents := []value{s.field(surfaceRowSize), s.field(surfaceHeight), s.field(surfaceDepth)}
	// The last place on each axis. That on x is negative if a row is too short.
	last := []value{extents[0].sub(size).and(s.word(0).sub(size)), extents[1].plus(-1), extents[2].plus(-1)}
	if s.has("p") {
		last[0] = extents[0].op(ssa.OpDivU, size).plus(-1)
	}
	inside := s.truth(true)
	for axis := range shape.coordinates() {
		switch {
		case !s.has("clamp"):
			inside = inside.and(at[axis].below(last[axis].plus(1).op(ssa.OpMaxS, s.word(0))))
		case shape.layered && axis == shape.axes:
			at[axis] = at[axis].op(ssa.OpMinU, last[axis])
		default:
			at[axis] = at[axis].op(ssa.OpMinS, last[axis]).op(ssa.OpMaxS, s.word(0))
		}
	}
	if s.has("p") {
		at[0] = at[0].mul(size)
	}
	if s.has("trap") {
		s.faultIf(inside.not(), outsideSurface, append(at[:3:3], extents...)...)
	}
	address := s.texelAddress(at[:shape.coordinates()])
	if s.has("zero") {
		s.when(inside, func() { use(address) })
	} else {
		use(address)
	}
}

func (s surface) texelAddress(at []value) location {
	address := s.field(surfaceTexels)
	for axis, pitch := range []int64{surfaceRowPitch, surfaceLayerPitch}[:len(at)-1] {
		address = address.add(at[axis+1].resize(ssa.I64, true).mul(s.field(pitch).resize(ssa.I64, false)))
	}
	return location{ssa.Global, address.add(at[0].resize(ssa.I64, true))}
}

func loadSurface(in *instr) {
	access := in.access(ssa.Global)
	results := make([]temporary, access.Count)
	for i := range results {
		results[i] = newTemporary(in.int(access.Elem.Type(), 0))
	}
	in.surface(1, true).reach(in.word(int64(access.Size())), func(at location) {
		for i, element := range in.load(access, at.address) {
			results[i].set(element)
		}
	})
	var values []value
	for _, result := range results {
		values = append(values, result.get())
	}
	in.writeAll(in.node.Operands[0], in.typeOf(0), values)
}

func storeSurface(in *instr) {
	access := in.access(ssa.Global)
	values := in.readAll(in.node.Operands[1], in.typeOf(1), access.Count)
	in.surface(0, true).reach(in.word(int64(access.Size())), func(at location) { in.build.Store(access, at.address.Value, unwrap(values)...) })
}

// storeFormatted converts each source to the surface's format. It leaves alone the channels that it has no source for.
func storeFormatted(in *instr) {
	s, sources := in.surface(0, true), in.readAll(in.node.Operands[1], in.typeOf(1), in.vectorLength())
	channels, size := s.field(surfaceChannels), s.field(surfaceChannelSize)
	s.reach(channels.mul(size), func(at location) {
		for i, source := range sources {
			channel := s.encodeChannel(source, size)
			for _, t := range []*scalarType{b8, b16, b32} {
				in.when(size.is(int64(t.size())).and(in.word(int64(i)).below(channels)), func() {
					in.build.Store(&ssa.Access{Space: ssa.Global, Elem: t.elem(), Count: 1}, at.address.plus(int64(i*t.size())).Value, channel.Value)
				})
			}
		}
	})
}

func (s surface) encodeChannel(x, size value) value {
	encoding, least, greatest := s.field(surfaceEncoding), s.field(surfaceLeast), s.field(surfaceGreatest)
	number := x.bitcast(ssa.F32)
	scaled := atLeast(number, -1).mul(greatest.convert(ssa.OpSToF, ssa.F32, ssa.Nearest)).rounded(ssa.OpFRound, ssa.Nearest)
	signed := encoding.is(fractionChannel).choose(scaled.convert(ssa.OpFToS, ssa.I32, 0), x).op(ssa.OpMaxS, least).op(ssa.OpMinS, greatest)
	asFloat := size.is(int64(f16.size())).choose(encode(number, f16, ssa.Nearest), x)
	return encoding.is(floatChannel).choose(asFloat, encoding.is(unsignedChannel).choose(x.op(ssa.OpMinU, greatest), signed))
}

func reduceSurface(in *instr) {
	s, operand, op := in.surface(0, true), in.source(1), in.atomicOp()
	s.reach(in.word(int64(in.typ.size())), func(at location) {
		if !in.has("p") || !in.has("min", "max") {
			in.atomicAt(at, op, operand)
			return
		}
		isSigned := s.field(surfaceEncoding).is(signedChannel)
		in.when(isSigned, func() { in.atomicAt(at, either(in.has("min"), ssa.AtomicMinS, ssa.AtomicMaxS), operand) })
		in.when(isSigned.not(), func() { in.atomicAt(at, op, operand) })
	})
}

var surfaceSizes = map[string]int64{"width": surfaceWidth, "height": surfaceHeight, "depth": surfaceGivenDepth}

func querySurface(in *instr) {
	size, _ := chosen(in, surfaceSizes)
	in.set(0, in.surface(1, false).field(size))
}
