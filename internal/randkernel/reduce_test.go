package randkernel_test

import (
	"strings"
	"testing"

	"github.com/ptxgo/ptxgo/internal/randkernel"
)

func TestGenerateIsRepeatable(t *testing.T) {
	for seed := range uint64(50) {
		if first, second := randkernel.PTX(randkernel.Generate(seed)), randkernel.PTX(randkernel.Generate(seed)); first != second {
			t.Fatalf("seed %d gave\n%s\nand then\n%s", seed, first, second)
		}
	}
}

func TestReduceKeepsOnlyWhatMatters(t *testing.T) {
	shuffles := func(k *randkernel.Kernel) int { return strings.Count(randkernel.PTX(k), "shfl") }
	k := randkernel.Generate(0)
	for seed := uint64(1); shuffles(k) < 2; seed++ {
		k = randkernel.Generate(seed)
	}
	reduced := randkernel.Reduce(k, func(candidates []*randkernel.Kernel) (differs []bool) {
		for _, candidate := range candidates {
			differs = append(differs, shuffles(candidate) > 0)
		}
		return differs
	})
	if text := randkernel.PTX(reduced); shuffles(reduced) != 1 || strings.Contains(text, "st.global") {
		t.Errorf("want one shuffle and no store, got\n%s", text)
	}
}
