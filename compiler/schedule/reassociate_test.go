package schedule_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ptxgo/ptxgo/compiler/schedule"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

func TestLateTermIsAddedLast(t *testing.T) {
	b := ssa.NewBuilder(ssa.LanesLevel.NewFunc("f"))
	frame := b.Func.Floating(ssa.OpFrame, ssa.I64, 0, nil)
	load := func(offset int64) *ssa.Value {
		return b.Emit(ssa.OpHostLoad, ssa.I32.Vector(8), offset, ssa.ElemI32, frame)
	}
	x, y := load(0), load(32)
	late := b.Op(ssa.OpMul, x, y)
	sum := b.Op(ssa.OpAdd, b.Op(ssa.OpAdd, late, x), y)
	b.Emit(ssa.OpHostStore, ssa.Void, 64, ssa.ElemI32, frame, sum)
	b.Return()
	b.Finish()

	schedule.Reassociate(b.Func, &schedule.Costs{Other: schedule.Timing{Latency: 1}})
	if err := ssa.Verify(b.Func); err != nil {
		t.Fatal(err)
	}
	early := sum.Args[0]
	if diff := cmp.Diff([]int{x.ID, y.ID, late.ID}, []int{early.Args[0].ID, early.Args[1].ID, sum.Args[1].ID}); diff != "" {
		t.Errorf("the terms differ (-want +got):\n%s\n%s", diff, b.Func.Text())
	}
}
