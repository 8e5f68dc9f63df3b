package sanitize_test

import (
	"testing"

	"github.com/ptxgo/ptxgo/compiler"
	"github.com/ptxgo/ptxgo/internal/test/randkernel"
)

// TestRandomKernelsStayWellFormed verifies the SSA of checked kernels after every pass. What the checks find is tested in cmd/ptxgo.
func TestRandomKernelsStayWellFormed(t *testing.T) {
	for seed := range uint64(8) {
		source := randkernel.PTX(randkernel.Generate(seed))
		if _, err := compiler.Compile("random.ptx", []byte(source), compiler.Options{Sanitize: true, Verify: true}); err != nil {
			t.Errorf("seed %d: %v", seed, err)
		}
	}
}
