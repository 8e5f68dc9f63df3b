package analysis_test

import (
	"math/rand/v2"
	"testing"

	"github.com/ptxgo/ptxgo/compiler/analysis"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// TestShapesHold evaluates random index arithmetic for a group of threads, and holds
// every shape that the analysis claims against the numbers.
func TestShapesHold(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	patterned := 0
	for range 4000 {
		f := randomIndices(rng)
		group := analysis.Group{Lanes: 8 << rng.IntN(3), Multiple: 1 << (5 * rng.IntN(2))}
		facts := analysis.FindFacts(f)
		shapes := analysis.FindShapes(f, analysis.FindLoops(f), facts, group)
		lanes := evaluate(f, group, rng)
		for v := range f.Values {
			if problem := contradiction(v, shapes, lanes[v]); problem != "" {
				t.Fatalf("%+v: the %s of %s is wrong: %+v, %v, lanes %x in\n%s", group, problem, v, shapes.Shape(v), facts.Of(v), lanes[v], f.Text())
			}
			if shapes.Shape(v).Offsets != nil {
				patterned++
			}
		}
	}
	if patterned < 10_000 {
		t.Errorf("only %d values have a pattern", patterned)
	}
}

func contradiction(v *ssa.Value, shapes *analysis.Shapes, lanes []uint64) string {
	shape := shapes.Shape(v)
	for lane, x := range lanes {
		signed := v.Type.Signed(x)
		switch {
		case shape.Varying:
		case x != (lanes[0]+shape.Offset(lane))&v.Type.Ones():
			return "pattern"
		case x&(1<<shape.Known-1) != shape.Lane(lane):
			return "low bits"
		case v.Type == ssa.I32 && shapes.NeverWraps(v, true) && signed != v.Type.Signed(lanes[0])+v.Type.Signed(shape.Offset(lane)):
			return "wrapping"
		}
	}
	return ""
}

func randomIndices(rng *rand.Rand) *ssa.Func {
	b := ssa.NewBuilder(ssa.NewFunc("indices"))
	pool := map[ssa.Type][]*ssa.Value{ssa.I64: {b.Func.NewParam(ssa.I64, "")}, ssa.Pred: {b.Func.NewParam(ssa.Pred, "")}}
	pool[ssa.I32] = []*ssa.Value{b.Func.NewParam(ssa.I32, "")}
	for _, s := range []ssa.Special{ssa.NtidX, ssa.CtaidX, ssa.LaneID, ssa.ThreadIndex, ssa.TidX} {
		pool[ssa.I32] = append(pool[ssa.I32], b.Special(s))
	}
	constants := []int64{0, 1, 2, 3, 4, 5, 7, 8, 15, 16, 31, 32, 33, 63, 64, 508, 1024, -1, -4, -32, 1<<31 - 1, 1 << 31, 1<<31 - 8}
	pick := func(t ssa.Type) *ssa.Value { return pool[t][rng.IntN(len(pool[t]))] }
	either := func(t ssa.Type) *ssa.Value {
		if rng.IntN(3) > 0 {
			return b.Int(t, constants[rng.IntN(len(constants))])
		}
		return pick(t)
	}
	for range 25 {
		t := []ssa.Type{ssa.I32, ssa.I32, ssa.I32, ssa.I64}[rng.IntN(4)]
		var v *ssa.Value
		switch op := ssa.OpAdd + ssa.Op(rng.IntN(int(ssa.OpSelect-ssa.OpAdd+1))); {
		case op == ssa.OpSelect:
			v = b.Op(op, pick(ssa.Pred), pick(t), either(t))
		case op >= ssa.OpDotS && op <= ssa.OpDotUS:
			v = b.Op(op, pick(ssa.I32), pick(ssa.I32), pick(ssa.I32))
		case op == ssa.OpMulHiS:
			v = b.Convert(ssa.OpTrunc, ssa.I32, pick(ssa.I64))
		case op == ssa.OpMulHiU || op == ssa.OpDivS:
			v = b.Convert(ssa.OpSExt+ssa.Op(rng.IntN(2)), ssa.I64, pick(ssa.I32))
		case op.Arity() == 1:
			v = b.Op(op, pick(t))
		case op >= ssa.OpShl && op <= ssa.OpShrU:
			v = b.Op(op, pick(t), either(ssa.I32))
		default:
			v = b.Op(op, pick(t), either(t))
		}
		pool[v.Type] = append(pool[v.Type], v)
	}
	return b.Func
}

func evaluate(f *ssa.Func, group analysis.Group, rng *rand.Rand) map[*ssa.Value][]uint64 {
	width := uint64(group.Multiple * (1 + rng.IntN(512/group.Multiple)))
	column := rng.Uint64N(width) &^ uint64(group.Lanes-1)
	index, block := rng.Uint64N(2)*width+column, uint64(rng.Int32()>>rng.IntN(31))
	args := []uint64{rng.Uint64(), rng.Uint64N(2), uint64(1<<31 - 40 + rng.Uint32N(80)<<(rng.IntN(2)*26))}
	values := map[*ssa.Value][]uint64{}
	operand := func(v *ssa.Value, lane uint64) uint64 {
		if c, ok := v.Const(); ok {
			return c
		} else if v.Op == ssa.OpArg {
			return args[v.Int] & v.Type.Ones()
		}
		return values[v][lane]
	}
	for v := range f.Values {
		for lane := range uint64(group.Lanes) {
			if v.Op == ssa.OpSpecial {
				values[v] = append(values[v], map[ssa.Special]uint64{
					ssa.NtidX: width, ssa.CtaidX: block, ssa.TidX: column + lane, ssa.ThreadIndex: index + lane, ssa.LaneID: (index + lane) % 32,
				}[ssa.Special(v.Int)])
				continue
			}
			var operands []uint64
			for _, arg := range v.Args {
				operands = append(operands, operand(arg, lane))
			}
			values[v] = append(values[v], ssa.Eval(v.Op, v.Type, v.Args[0].Type, ssa.Nearest, operands...))
		}
	}
	return values
}
