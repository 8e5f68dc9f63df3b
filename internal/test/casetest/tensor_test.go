package casetest

import (
	"path/filepath"
	"testing"

	"github.com/ptxgo/ptxgo/gen"
)

// The answers of products of fractions have a tolerance, but the plans must agree to the bit.
func TestProductsRoundAlikeInEveryPlan(t *testing.T) {
	dirs := append(find(t, filepath.Join(cases, "tensor/mma_reals")), find(t, filepath.Join(cases, "tensor/wmma_gemm_reals"))...)
	var results [][]*Result
	for _, config := range []Config{{Plan: gen.Threads, NoOptimise: true}, {Plan: gen.Lanes}} {
		some, err := Run(t.Context(), t.TempDir(), dirs, config)
		if err != nil {
			t.Fatal(err)
		}
		results = append(results, some)
	}
	for i, r := range results[1] {
		if err := r.Compare(results[0][i]); err != nil {
			t.Errorf("%s: %v", r.Name, err)
		}
	}
}
