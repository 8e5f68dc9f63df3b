package lower

import (
	"strconv"
	"strings"

	"github.com/ptxgo/ptxgo/compiler/ssa"
	"github.com/ptxgo/ptxgo/compiler/syntax"
)

// specialRegister emits a read of a special register.
type specialRegister func(*body) value

// specialVectors holds the x, y and z of the registers that have them.
var specialVectors = map[string][]specialRegister{
	"%tid":    triple(ssa.TidX),
	"%ntid":   triple(ssa.NtidX),
	"%ctaid":  triple(ssa.CtaidX),
	"%nctaid": triple(ssa.NctaidX),
}

var specialScalars = map[string]specialRegister{
	"%laneid":      provided(ssa.LaneID),
	"%warpid":      func(b *body) value { return b.special(ssa.ThreadIndex).shr(5) },
	"%nwarpid":     fixed(ssa.MaxBlockThreads / ssa.WarpSize),
	"%smid":        fixed(0),
	"%nsmid":       fixed(1),
	"%gridid":      fixed(1),
	"%lanemask_eq": fromLane(1),
	"%lanemask_ge": fromLane(-1),
	"%lanemask_gt": fromLane(-2),
	"%lanemask_lt": func(b *body) value { return fromLane(-1)(b).not() },
	"%lanemask_le": func(b *body) value { return fromLane(-2)(b).not() },

	"%clock":          wordOf(clock, 0),
	"%clock_hi":       wordOf(clock, 1),
	"%clock64":        func(b *body) value { return b.intrinsic(clock)[0] },
	"%globaltimer":    func(b *body) value { return b.intrinsic(clock)[0] },
	"%globaltimer_lo": wordOf(clock, 0),
	"%globaltimer_hi": wordOf(clock, 1),

	"%total_smem_size":        totalShared,
	"%dynamic_smem_size":      func(b *body) value { return b.special(ssa.SharedSize).sub(b.special(ssa.DynamicShared)) },
	"%reserved_smem_offset_1": func(b *body) value { return b.sharedAddress(b.module.scratch) },
	"%current_graph_exec":     fixed(0),
}

// refusedSpecials are the special registers of PTX that the maps above may lack.
var refusedSpecials = []string{"%reserved_smem_offset"}

var clock = &ssa.Intrinsic{Method: "Clock", Results: []ssa.Type{ssa.I64}}

func init() {
	for i := range 32 {
		specialScalars["%envreg"+strconv.Itoa(i)] = fixed(0)
	}
	// Cooperative groups find the scratch of their grid barrier here.
	specialScalars["%envreg1"], specialScalars["%envreg2"] = workspaceWord(1), workspaceWord(0)
	for i := range 8 { // no performance counter ever counts
		specialScalars["%pm"+strconv.Itoa(i)] = fixed(0)
		specialScalars["%pm"+strconv.Itoa(i)+"_64"] = fixed(0)
	}
}

func provided(s ssa.Special) specialRegister { return func(b *body) value { return b.special(s) } }

func triple(x ssa.Special) []specialRegister {
	return []specialRegister{provided(x), provided(x + 1), provided(x + 2)}
}

func fixed(n int64) specialRegister { return func(b *body) value { return b.word(n) } }

// fromLane shifts a mask up to the thread's lane.
func fromLane(mask int64) specialRegister {
	return func(b *body) value { return b.word(mask).op(ssa.OpShl, b.special(ssa.LaneID)) }
}

// totalShared is the block's shared memory in whole units of allocation.
func totalShared(b *body) value {
	unit := either[int64](b.module.arch >= 80 || b.module.arch < 30, 128, 256)
	return b.special(ssa.SharedSize).plus(unit - 1).mask(-unit)
}

func wordOf(intrinsic *ssa.Intrinsic, index int) specialRegister {
	return func(b *body) value { return b.intrinsic(intrinsic)[0].part(u32, index) }
}

func workspaceWord(index int) specialRegister {
	return func(b *body) value { return b.special(ssa.Workspace).part(u32, index) }
}

func isSpecial(name string) bool {
	for _, prefix := range refusedSpecials {
		if strings.HasPrefix(name, prefix) {
			return true
		}
	}
	return specialVectors[name] != nil || specialScalars[name] != nil
}

// readSpecial allows an integer of any width, since the registers have grown from one version of PTX to the next.
func (in *instr) readSpecial(ref *syntax.Ref, t *scalarType) value {
	v := findSpecial(ref)(in.body)
	switch {
	case in.node.Opcode != "mov" && in.node.Opcode != "cvt" && t != pred && !in.module.isOld():
		panic(invalid(ref.Pos, "%v cannot read the special register %s", in, ref.Name).WithHint("copy it with mov first"))
	case t.kind == float, (t == pred) != (v.Type == ssa.Pred):
		panic(invalid(ref.Pos, "%v needs %v here, which %s is not", in, t, ref.Name))
	case t == pred:
		return v
	}
	return v.plus(ref.Offset).as(t)
}

func findSpecial(ref *syntax.Ref) specialRegister {
	vector, scalar := specialVectors[ref.Name], specialScalars[ref.Name]
	switch index := component(ref.Selector); {
	case vector == nil && scalar == nil:
		panic(unsupported(ref.Pos, "the special register %s", ref.Name))
	case scalar != nil && ref.Selector == "":
		return scalar
	case scalar != nil:
		panic(invalid(ref.Pos, "%s has no element .%s", ref.Name, ref.Selector))
	case index < 0:
		panic(invalid(ref.Pos, "%s needs .x, .y or .z", ref.Name))
	case index < len(vector):
		return vector[index]
	}
	return fixed(0)
}
