package analysis

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// TestSettleFollowsAShiftRegister spreads a fact through a loop that moves each of many variables to the next.
func TestSettleFollowsAShiftRegister(t *testing.T) {
	const length = 1000
	b := ssa.NewBuilder(ssa.NewFunc("shift"))
	registers := make([]ssa.Variable, length)
	for i := range registers {
		registers[i].Type = ssa.I32
	}
	b.Count("i", b.Int(ssa.I32, 9), b.Int(ssa.I32, 1), func(*ssa.Value) {
		for i := range length - 1 {
			b.Write(&registers[i], b.Op(ssa.OpNot, b.Read(&registers[i+1])))
		}
		b.Write(&registers[length-1], b.Special(ssa.TidX))
	})
	b.Return(b.Read(&registers[0]))
	last := b.Block
	b.Finish()

	reached, updates := map[*ssa.Value]bool{}, 0
	settle(b.Func.Blocks, func(v *ssa.Value) bool {
		updates++
		before := reached[v]
		reached[v] = v.Op == ssa.OpSpecial
		for _, arg := range v.Args {
			reached[v] = reached[v] || reached[arg]
		}
		return reached[v] != before
	}, func(*ssa.Block) bool { return false })
	if most := 2 * plainSweeps * b.Func.Size(); !reached[last.Controls[0]] || updates > most {
		t.Errorf("after %d updates, of at most %d, the end is reached: %v", updates, most, reached[last.Controls[0]])
	}
}

func TestUnionOfPlaces(t *testing.T) {
	for _, test := range []struct{ a, b, want Places }{
		{nil, Places{1}, Places{1}},
		{Places{1, 2}, nil, Places{1, 2}},
		{Places{1, 3, 5}, Places{3, 5}, Places{1, 3, 5}},
		{Places{1, 3, 5}, Places{0, 3, 4, 6}, Places{0, 1, 3, 4, 5, 6}},
		{Places{1, 3, 5}, Places{2}, Places{1, 2, 3, 5}},
	} {
		if diff := cmp.Diff(test.want, test.a.With(test.b...)); diff != "" {
			t.Errorf("%v with %v (-want +got):\n%s", test.a, test.b, diff)
		}
	}
}
