package lower

import (
	"math"

	"github.com/ptxgo/ptxgo/compiler/ssa"
	"github.com/ptxgo/ptxgo/compiler/syntax"
)

// A texture has one level of detail, so the operands that choose a level are only checked.

func init() {
	const (
		flat    = ".1d|2d|3d|a1d|a2d"
		address = "d|p, [texture at coordinates]"
		extras  = ", offsets:s32?, depth:f32?"
	)
	var rows []row
	for _, level := range []struct{ modifier, operands string }{{"{.base}", ""}, {".level", ", level:2"}, {".grad", ", dx:f32, dy:f32"}} {
		for _, result := range []string{".v4.$word|f16|f32", ".v2.f16x2"} {
			rows = append(rows,
				row{"tex" + level.modifier + flat + result + ".s32|f32", address + level.operands + extras, readTexture},
				row{"tex" + level.modifier + ".cube|acube" + result + ".f32", address + level.operands + ", depth:f32?", readTexture})
		}
	}
	define("Textures", byBranch, append(rows,
		row{"tld4.r|g|b|a.2d|a2d.v4.$word|f32.f32", address + extras, gatherTexels},
		row{"tld4.r|g|b|a.cube|acube.v4.$word|f32.f32", address + ", depth:f32?", gatherTexels},
		row{"txq.width|height|depth.b32", "d, [texture]", query(textureSize, "width", "height", "depth")},
		row{"txq.normalized_coords|filter_mode|addr_mode_0|addr_mode_1|addr_mode_2.b32", "d, [texture]",
			query(textureModes, "normalized_coords", "filter_mode", "addr_mode_0", "addr_mode_1", "addr_mode_2")},
	))
}

var (
	textureFetch      = returningWords("TextureFetch", 4)
	textureSample     = returningWords("TextureSample", 4)
	textureSampleCube = returningWords("TextureSampleCube", 4)
	textureGather     = returningWords("TextureGather", 4)
	textureGatherCube = returningWords("TextureGatherCube", 4)
	textureSize       = returningWords("TextureSize", 3)
	textureModes      = returningWords("TextureModes", 5)
)

func returningWords(method string, n int) *ssa.Intrinsic {
	intrinsic := &ssa.Intrinsic{Method: method, Solitary: true}
	for range n {
		intrinsic.Results = append(intrinsic.Results, ssa.I32)
	}
	return intrinsic
}

// geometry is the shape of a texture's coordinates.
type geometry struct {
	axes    int
	layered bool // the index of a layer comes before the coordinates
	cube    bool
}

func (g geometry) coordinates() int { return g.axes + either(g.layered, 1, 0) }

var geometries = map[string]geometry{
	"1d": {axes: 1}, "2d": {axes: 2}, "3d": {axes: 3}, "cube": {axes: 3, cube: true},
	"a1d": {axes: 1, layered: true}, "a2d": {axes: 2, layered: true}, "acube": {axes: 3, layered: true, cube: true},
}

// texturePoint is the operands that say where to read.
type texturePoint struct {
	geometry
	handle  value
	at      [3]value // zero beyond the axes
	layer   value
	offsets []value // one for each axis, or none
}

func (in *instr) texturePoint() (p texturePoint) {
	p.geometry, _ = chosen(in, geometries)
	var coordinates syntax.Expr
	p.handle, coordinates = in.imageOperand(1, "texture", true)
	vector := in.leading(coordinates, p.coordinates())
	if p.layer = in.word(0); p.layered {
		p.layer, vector = in.read(vector[0], exactly(u32)), vector[1:]
	}
	for axis := range p.at {
		if p.at[axis] = in.int(in.types[1].ssaType(), 0); axis < p.axes {
			p.at[axis] = in.read(vector[axis], exactly(in.types[1]))
		}
	}
	for i := 2; i < in.form.required; i++ {
		in.readEach(in.leading(in.node.Operands[i], 1), in.typeOf(i))
	}
	for _, extra := range in.node.Operands[in.form.required:] {
		if p.cube || p.offsets != nil || in.vectorElements(extra) == nil {
			panic(unsupported(extra.Start(), "%v with a depth to compare", in))
		}
		p.offsets = in.readEach(in.leading(extra, p.axes)[:p.axes], exactly(s32))
	}
	return p
}

// imageOperand reads the handle of a texture or a surface in operand i, and returns the coordinates that follow it.
func (in *instr) imageOperand(i int, kind string, hasCoordinates bool) (handle value, coordinates syntax.Expr) {
	operand := in.node.Operands[i]
	address, ok := operand.(*syntax.Address)
	if ok && len(address.Parts) == 3 && hasCoordinates {
		panic(unsupported(address.Parts[1].Start(), "%v with a separate sampler", in))
	}
	if !ok || len(address.Parts) != either(hasCoordinates, 2, 1) {
		panic(invalid(operand.Start(), "%v needs a %s%s in square brackets here", in, kind, either(hasCoordinates, " and coordinates", "")))
	}
	if handle = in.referencedHandle(address.Parts[0]); !handle.exists() {
		handle = in.read(address.Parts[0], exactly(u64))
	}
	return handle, address.Parts[len(address.Parts)-1]
}

// referenceKind says what a declaration is a reference to, if anything. A reference is a variable that holds a handle.
func referenceKind(decl *syntax.Var) string {
	switch {
	case decl.Space.Text == "tex" || decl.Type.Text == "texref":
		return "texture"
	case decl.Type.Text == "surfref":
		return "surface"
	}
	return ""
}

// referencedHandle returns the handle that x is bound to, if x names a reference.
func (in *instr) referencedHandle(x syntax.Expr) value {
	ref, ok := x.(*syntax.Ref)
	if !ok {
		return value{}
	}
	if v, ok := in.scope.find(ref.Name).(*variable); !ok || referenceKind(v.decl) == "" {
		return value{}
	}
	at := in.symbolic(ref)
	return in.load(&ssa.Access{Space: at.space, Elem: ssa.ElemI64, Count: 1, ReadOnly: true}, at.address)[0]
}

// leading returns the elements of a vector that has at least n. A scalar is a vector of one.
func (in *instr) leading(x syntax.Expr, n int) []syntax.Expr {
	elements := in.vectorElements(x)
	if elements == nil {
		elements = []syntax.Expr{x}
	}
	if len(elements) < n || len(elements) > 4 {
		panic(invalid(x.Start(), "%v needs a vector of %d to 4 here, not %d", in, n, len(elements)))
	}
	return elements
}

func (in *instr) readEach(operands []syntax.Expr, t operandType) (values []value) {
	for _, operand := range operands {
		values = append(values, in.read(operand, t))
	}
	return values
}

// packedOffsets returns the offsets as the runtime takes them: 4 bits for each axis.
func (in *instr) packedOffsets(p texturePoint) value {
	if p.offsets == nil {
		return in.word(0)
	}
	return pack(4, p.offsets...)
}

func readTexture(in *instr) {
	switch p := in.texturePoint(); {
	case p.cube:
		in.setTexel(in.intrinsic(textureSampleCube, p.handle, p.at[0], p.at[1], p.at[2], p.layer))
	case in.types[1] == f32:
		in.setTexel(in.intrinsic(textureSample, p.handle, in.word(int64(p.axes)), p.at[0], p.at[1], p.at[2], p.layer, in.packedOffsets(p)))
	default:
		in.fetchTexel(p)
	}
}

// fetchTexel reads at integer coordinates. Only with .level does ptxas ask for those to be clamped.
func (in *instr) fetchTexel(p texturePoint) {
	for axis, offset := range p.offsets {
		p.at[axis] = p.at[axis].add(offset.field(0, 4, true))
	}
	if p.layered {
		p.at[p.axes] = p.layer.op(ssa.OpMinU, in.word(math.MaxInt32)) // It alone is unsigned.
	}
	clamped := in.int(ssa.Pred, either[int64](in.has("level"), 1, 0))
	in.setTexel(in.intrinsic(textureFetch, p.handle, p.at[0], p.at[1], p.at[2], clamped))
}

var channelNumbers = map[string]int64{"r": 0, "g": 1, "b": 2, "a": 3}

func gatherTexels(in *instr) {
	channel, _ := chosen(in, channelNumbers)
	if p := in.texturePoint(); p.cube {
		in.setTexel(in.intrinsic(textureGatherCube, p.handle, in.word(channel), p.at[0], p.at[1], p.at[2], p.layer))
	} else {
		in.setTexel(in.intrinsic(textureGather, p.handle, in.word(channel), p.at[0], p.at[1], p.layer, in.packedOffsets(p)))
	}
}

// setTexel writes the four channels, and the predicate that says whether they are in memory, as all are.
func (in *instr) setTexel(channels []value) {
	destination := in.node.Operands[0]
	if pair, ok := destination.(*syntax.Pair); ok {
		destination = pair.First
		in.write(pair.Second, exactly(pred), in.int(ssa.Pred, 1))
	}
	if in.typ.element() == f16 {
		for i, channel := range channels {
			channels[i] = encode(channel.bitcast(ssa.F32), f16, ssa.Nearest)
		}
	}
	if in.typ == f16x2 {
		channels = []value{pack(16, channels[:2]...), pack(16, channels[2:]...)}
	}
	in.writeAll(destination, in.typeOf(0), channels)
}

// query makes the expansion of txq, for an intrinsic that gives the answers to the named questions.
func query(intrinsic *ssa.Intrinsic, questions ...string) expansion {
	return func(in *instr) {
		handle, _ := in.imageOperand(1, "texture", false)
		for i, answer := range in.intrinsic(intrinsic, handle) {
			if in.has(questions[i]) {
				in.set(0, answer)
			}
		}
	}
}
