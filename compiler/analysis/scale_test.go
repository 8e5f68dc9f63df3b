package analysis_test

import (
	"fmt"
	"testing"

	"github.com/ptxgo/ptxgo/compiler/analysis"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// BenchmarkPathFacts shows that the time for each value does not grow, on loops in a row that each dominate the rest.
func BenchmarkPathFacts(b *testing.B) {
	for _, loops := range []int{1000, 30_000} {
		build := ssa.NewBuilder(ssa.NewFunc("long"))
		x, end := build.Special(ssa.TidX), build.NewBlock()
		for n := range int64(loops) {
			build.Unless(build.OpImm(ssa.OpNe, x, n), end)
			build.Count("i", x, build.Int(ssa.I32, 4), func(i *ssa.Value) { x = build.Op(ssa.OpAdd, x, i) })
		}
		build.Return(x)
		build.Finish()
		b.Run(fmt.Sprint(loops), func(b *testing.B) {
			for b.Loop() {
				facts := analysis.FindPathFacts(build.Func, analysis.BlockLimits{})
				for v := range build.Func.Values {
					facts.At(v, v.Block)
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*build.Func.Size()), "ns/value")
		})
	}
}
