package guard

import "github.com/ptxgo/ptxgo/compiler/ssa"

// Share merges the OpLocates of a block that look for reads at constant offsets from one address, as copies of a loop's body do.
// A wider span can only miss more often, and each load then does its own look-up.
func Share(f *ssa.Func) {
	moved := map[*ssa.Value]int64{}
	for _, b := range f.Blocks {
		open := map[*ssa.Value]*ssa.Value{}
		for _, v := range b.Values {
			if v.Op != ssa.OpLocate || v.Aux.(*ssa.Span).Write {
				if endsRuns(v) {
					clear(open)
				}
				continue
			}
			peelOffset(v)
			span := *v.Aux.(*ssa.Span)
			span.Start += v.Int
			moved[v], v.Int, v.Aux = v.Int, 0, &span
			if earlier := open[v.Args[0]]; earlier != nil && widen(earlier.Aux.(*ssa.Span), span) {
				v.ReplaceWith(earlier)
			} else {
				open[v.Args[0]] = v
			}
		}
	}
	for v := range f.Values {
		if v.Op == ssa.OpLoad {
			v.Int += moved[v.Args[0]]
		}
	}
	f.Tidy()
}

// widen makes span cover other too, if one check can serve both.
func widen(span *ssa.Span, other ssa.Span) bool {
	start, end := min(span.Start, other.Start), max(span.Start+int64(span.Size), other.Start+int64(other.Size))
	if other.Window != span.Window || other.Align != span.Align || (other.Start-span.Start)%int64(span.Align) != 0 || end-start > maxSpan {
		return false
	}
	span.Start, span.Size, span.Aligned = start, int(end-start), span.Aligned && other.Aligned
	return true
}
