package flushmode_test

import (
	"strings"
	"testing"

	"github.com/ptxgo/ptxgo/compiler/analysis"
	"github.com/ptxgo/ptxgo/compiler/flushmode"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// build spells out a function: f is a sum that flushes, k one that keeps subnormals, and i an indifferent one.
// K and I call routines that hold one of those, and brackets make a loop.
func build(code string) *ssa.Func {
	b := ssa.NewBuilder(ssa.LanesLevel.NewFunc("f"))
	frame := b.Func.Floating(ssa.OpFrame, ssa.I64, 0, nil)
	var emit func()
	emit = func() {
		for code != "" {
			letter := code[0]
			switch code = code[1:]; letter {
			case '[':
				b.Count("i", b.Int(ssa.I32, 9), b.Int(ssa.I32, 1), func(*ssa.Value) { emit() })
			case ']':
				return
			case 'K', 'I':
				b.Emit(ssa.OpCall, ssa.Void, 0, build(strings.ToLower(string(letter))))
			default:
				x := b.Emit(ssa.OpHostLoad, ssa.F32, 0, ssa.ElemF32, frame)
				how := map[byte]int64{'f': int64(ssa.Flushing), 'i': ssa.Indifferent}[letter]
				b.Emit(ssa.OpHostStore, ssa.Void, 0, ssa.ElemF32, frame, b.Emit(ssa.OpFAdd, ssa.F32, how, nil, x, x))
			}
		}
	}
	emit()
	b.Return()
	b.Finish()
	return b.Func
}

func TestSwitches(t *testing.T) {
	run := strings.Repeat("f", 12)
	for code, want := range map[string]struct{ outside, inLoops int }{
		"f":                               {0, 0},
		"[k]":                             {0, 0},
		"[fkfkfk]":                        {0, 0},
		"[fifI]":                          {2, 0},
		"k[ff]k[k]":                       {2, 0},
		"[" + run + "k" + run + "]":       {2, 2},
		"[" + run + "K" + run + "]":       {2, 2},
		"[" + run + "[k][k]" + run + "]":  {0, 4},
		"[[" + run + "]kkk[" + run + "]]": {2, 2},
	} {
		f := build(code)
		flushmode.Run(f, flushmode.AfterRounding)
		if err := ssa.Verify(f); err != nil {
			t.Fatal(err)
		}
		got, loops := struct{ outside, inLoops int }{}, analysis.FindLoops(f)
		for v := range f.Values {
			switch {
			case v.Flushes():
				t.Errorf("%s: an operation still flushes", code)
			case v.Op == ssa.OpFlushMode && loops.Of(v.Block) == nil:
				got.outside++
			case v.Op == ssa.OpFlushMode:
				got.inLoops++
			}
		}
		if got != want {
			t.Errorf("%s has switches %+v, want %+v", code, got, want)
		}
	}
}
