package lower

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/ssa"
	"github.com/ptxgo/ptxgo/compiler/syntax"
)

// The runtime reads a tensor map and moves its box, a row at a time. The numbers of fields and operations are those of
// its package tensormap.
func init() {
	const (
		tensor  = ".async.bulk.tensor.1d|2d|3d|4d|5d"
		hint    = "{.L2::cache_hint}"
		load    = "cp" + tensor + ".shared::cluster|shared::cta.global{.tile|tile::gather4}.mbarrier::complete_tx::bytes{.cta_group::1}"
		store   = tensor + ".global.shared::cta.bulk_group"
		replace = "tensormap.replace.tile"
		whole   = "{.global|shared::cta}.b1024"

		box    = "[map at coordinates]"
		policy = ", policy:b64?"
	)
	define("Tensor maps", byBranch, []row{
		{load + hint, "[to], " + box + ", [mbarrier]" + policy, loadBox},
		{load + ".multicast::cluster" + hint, "[to], " + box + ", [mbarrier], blocks:b16" + policy, loadBox},
		{"cp" + store + "{.tile|tile::scatter4}" + hint, box + ", [from]" + policy, storeBox},
		{"cp.reduce" + store + ".add|min|max|inc|dec|$bool{.tile}" + hint, box + ", [from]" + policy, storeBox},
		{replace + ".global_address" + whole + ".b64", "[map], value", replaceField},
		{replace + ".rank|elemtype|interleave_layout|swizzle_mode|swizzle_atomicity|fill_mode" + whole + ".b32", "[map], value", replaceField},
		{replace + ".global_stride" + whole + ".b64", "[map], axis, value", replaceField},
		{replace + ".box_dim|global_dim|element_stride" + whole + ".b32", "[map], axis, value", replaceField},
		{"tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.$scope.sync.aligned", "[to], [from], size", copyMap},
		{"cp.async.bulk.prefetch.tensor.1d|2d|3d|4d|5d.L2.global{.tile|tile::gather4}" + hint, box + policy, func(in *instr) { in.box(0) }},
		{"prefetch{.const|param}.tensormap", "[map]", ignore},
		{"fence.proxy.tensormap::generic.release.$scope", "", ignore},
		{"fence.proxy.tensormap::generic.acquire.$scope", "[map], size:u32", ignore},
	})
}

const (
	tensorMapSize = 128
	maxTensorRank = 5
)

var (
	tensorLoad       = &ssa.Intrinsic{Method: "TensorLoad", Results: []ssa.Type{ssa.I32}}
	tensorStore      = &ssa.Intrinsic{Method: "TensorStore"}
	tensorMapReplace = &ssa.Intrinsic{Method: "TensorMapReplace"}

	ranks            = map[string]int{"1d": 1, "2d": 2, "3d": 3, "4d": 4, "5d": 5}
	tensorOperations = map[string]int64{"add": 1, "min": 2, "max": 3, "inc": 4, "dec": 5, "and": 6, "or": 7, "xor": 8}
)

// box reads operand i. It returns the address of the map, and its rank and five coordinates as the runtime takes them.
func (in *instr) box(i int) (tensorMap value, place []value) {
	in.checkPolicy(in.form.required)
	operand, ok := in.node.Operands[i].(*syntax.Address)
	if !ok || len(operand.Parts) != 2 {
		panic(invalid(in.node.Operands[i].Start(), "%v needs a tensor map and coordinates in square brackets here", in))
	}
	rank, _ := chosen(in, ranks)
	coordinates := rank
	if in.has("tile::gather4", "tile::scatter4") {
		if rank != 2 {
			panic(in.invalid("needs .2d"))
		}
		rank, coordinates = 0, maxTensorRank
	}
	place = append([]value{in.word(int64(rank))}, in.readAll(operand.Parts[1], exactly(s32), coordinates)...)
	return in.generic(in.locateBase(ssa.Generic, operand.Parts[0])), append(place, slices.Repeat([]value{in.word(0)}, maxTensorRank-coordinates)...)
}

func loadBox(in *instr) {
	tensorMap, place := in.box(1)
	in.toEachBlock(in.locateIn(ssa.Shared, in.node.Operands[0]), in.locateIn(ssa.Shared, in.node.Operands[2]), 3, func(to, mbarrier location) {
		size := in.intrinsic(tensorLoad, append([]value{in.generic(to), tensorMap}, place...)...)[0]
		in.signal(transfer{mbarrier: mbarrier, size: size})
	})
}

func storeBox(in *instr) {
	tensorMap, place := in.box(0)
	operation, _ := chosen(in, tensorOperations)
	in.intrinsic(tensorStore, append([]value{in.generic(in.locateIn(ssa.Shared, in.node.Operands[1])), tensorMap, in.word(operation)}, place...)...)
}

// mapField is a part of a tensor map.
type mapField struct {
	number  int64
	axes    uint64   // how many it has a value for
	choices []uint64 // the constants that are supported, if it takes one
}

var mapFields = map[string]mapField{
	"global_address":    {number: 0},
	"rank":              {number: 1},
	"box_dim":           {number: 2, axes: maxTensorRank},
	"global_dim":        {number: 3, axes: maxTensorRank},
	"global_stride":     {number: 4, axes: maxTensorRank - 1},
	"element_stride":    {number: 5, axes: maxTensorRank},
	"elemtype":          {number: 6, choices: []uint64{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12}},
	"swizzle_mode":      {number: 7, choices: []uint64{0, 1, 2, 3}},
	"swizzle_atomicity": {number: 8, choices: []uint64{0, 1, 3}},
	"fill_mode":         {number: 9, choices: []uint64{0, 1}},
	"interleave_layout": {number: -1, choices: []uint64{0}}, // which no map has
}

func replaceField(in *instr) {
	field, _ := chosen(in, mapFields)
	last, axis := len(in.node.Operands)-1, uint64(0)
	tensorMap, value := in.generic(in.locateWritable(in.node.Operands[0])), in.source(last).resize(ssa.I64, false)
	if field.axes > 0 {
		if axis = in.literal(1); axis >= maxTensorRank {
			panic(invalid(in.node.Operands[1].Start(), "%v needs a dimension from 0 to %d here", in, maxTensorRank-1))
		}
	}
	if field.choices != nil && !slices.Contains(field.choices, in.literal(last)) {
		panic(unsupported(in.node.Operands[last].Start(), "%v with the value %d", in, in.literal(last)).WithHint("it may be one of %v", field.choices))
	}
	if field.number >= 0 && axis < max(field.axes, 1) { // The last dimension needs no stride.
		in.intrinsic(tensorMapReplace, tensorMap, in.word(field.number), in.word(int64(axis)), value)
	}
}

// copyMap has one lane do the copy, while the warp is together.
func copyMap(in *instr) {
	if in.literal(2) != tensorMapSize {
		panic(invalid(in.node.Operands[2].Start(), "a tensor map has %d bytes", tensorMapSize))
	}
	to, from := in.locateIn(ssa.Global, in.node.Operands[0]), in.locateIn(ssa.Shared, in.node.Operands[1])
	in.align(ssa.Writes)
	in.when(in.special(ssa.LaneID).is(0), func() { in.move(transfer{to: to, from: from, size: in.word(tensorMapSize)}) })
	in.align(ssa.Writes)
}
