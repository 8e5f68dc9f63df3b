package gen

import (
	"cmp"
	"sync"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// planEach plans the module's kernels, and keeps of each only what extract makes of its code.
func planEach[T any](m *module, extract func(*ssa.Kernel) T) (map[*ssa.Kernel]T, error) {
	var mu sync.Mutex
	kept := map[*ssa.Kernel]T{}
	err := m.program.PlanEach(func(k *ssa.Kernel) {
		result := extract(k)
		k.DropCode()
		mu.Lock()
		defer mu.Unlock()
		kept[k] = result
	})
	return kept, cmp.Or(err, m.stages.err)
}
