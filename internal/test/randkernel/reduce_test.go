package randkernel_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/ptxgo/ptxgo/internal/test/randkernel"
)

func TestGenerateIsRepeatable(t *testing.T) {
	for seed := range uint64(50) {
		if first, second := randkernel.PTX(randkernel.Generate(seed)), randkernel.PTX(randkernel.Generate(seed)); first != second {
			t.Fatalf("seed %d gave\n%s\nand then\n%s", seed, first, second)
		}
	}
}

func TestReduceKeepsOnlyWhatMatters(t *testing.T) {
	// Copies of a statement only go with it, so they count as one.
	carries := func(k *randkernel.Kernel) int {
		lines := regexp.MustCompile("addc.*").FindAllString(randkernel.PTX(k), -1)
		return len(slices.Compact(slices.Sorted(slices.Values(lines))))
	}
	k := randkernel.Generate(0)
	for seed := uint64(1); carries(k) < 2; seed++ {
		k = randkernel.Generate(seed)
	}
	reduced := randkernel.Reduce(k, func(candidates []*randkernel.Kernel) (differs []bool) {
		for _, candidate := range candidates {
			differs = append(differs, carries(candidate) > 0)
		}
		return differs
	})
	if text := randkernel.PTX(reduced); carries(reduced) != 1 || strings.Contains(text, "st.global") {
		t.Errorf("want one addition with carry and no store, got\n%s", text)
	}
}
