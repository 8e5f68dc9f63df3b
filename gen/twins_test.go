package gen

import (
	"testing"
)

// The twins are timed only by hand. This much of what makes them fast can be told without a clock.
func TestTwinsStayInLanes(t *testing.T) {
	for _, twin := range []string{"quantised_blocks", "remainder_first"} {
		kernels, err := Explain(readCase(t, "../bench/twins/memory/"+twin+"/hard.ptx"), Options{Targets: []string{"avx512"}}, [3]int{128, 1, 1})
		if err != nil {
			t.Fatal(err)
		}
		for _, line := range kernels[0].Lines {
			if line.How == "one thread at a time" {
				t.Errorf("%s, %s: %s goes %s", twin, line.Place, line.Instruction, line.How)
			}
		}
	}
}
