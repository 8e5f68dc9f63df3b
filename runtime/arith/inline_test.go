package arith_test

import (
	"os/exec"
	"regexp"
	"strconv"
	"testing"
)

// TestHotFunctionsAreInlined holds them to Go's budget, which is lower in a big caller.
func TestHotFunctionsAreInlined(t *testing.T) {
	const inAnyCaller, inSmallCallers = 20, 80
	output, err := exec.CommandContext(t.Context(), "go", "build", "-gcflags=-m=2", ".").CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	costs := map[string]int{}
	for _, match := range regexp.MustCompile(`can inline (\w+) with cost (\d+)`).FindAllStringSubmatch(string(output), -1) {
		costs[match[1]], _ = strconv.Atoi(match[2])
	}
	for name, budget := range map[string]int{
		"FMA32": inSmallCallers, "NudgedFMA": inSmallCallers,
		"WideFMA": inAnyCaller, "MayTie": inAnyCaller, "Flush32": inAnyCaller, "NarrowFlushing": inAnyCaller,
	} {
		if cost, ok := costs[name]; !ok || cost > budget {
			t.Errorf("%s is not inlined within a budget of %d", name, budget)
		}
	}
}
