package lower

import (
	"math"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// Every kernel must be checked before any is planned, and the SSA of them all would take twenty times the room of their text.
// So a kernel is shed once it has been checked, and lowered again when its turn comes. That must change nothing in the module,
// which rules out one that declares module variables. One that calls stays too, for the inliner to weigh.

// shed drops the code of a kernel that has just been lowered, if it can be made again.
func (m *module) shed(fn *function) {
	calls := fn.ssa.Holds(func(v *ssa.Value) bool { return v.Op == ssa.OpCall })
	if calls || len(fn.variables) > 0 || fn.log.Len() > 0 || m.out.Notes != nil {
		return
	}
	for _, symbol := range symbolsIn(fn.ssa) {
		fn.variables = append(fn.variables, int(symbol.Int))
	}
	*fn.ssa = ssa.Func{Name: fn.ssa.Name, Pos: fn.ssa.Pos}
	fn.kernel.Lower = func() *ssa.Func { return m.lowerAgain(*fn) }
}

// lowerAgain works on a copy of a kernel, and throws away what that tells the module.
func (m *module) lowerAgain(fn function) *ssa.Func {
	m.again.Lock()
	defer m.again.Unlock()
	m.out, m.budget = &ssa.Module{SourceLines: map[int]string{}}, math.MaxInt64
	pos := fn.ssa.Pos
	fn.ssa, fn.kernel = ssa.NewFunc(fn.decl.Name), &ssa.Kernel{}
	fn.ssa.Pos = pos
	m.enter(fn.part)
	m.lowerBody(&fn)
	if m.renumbered != nil {
		m.renumber(fn.ssa)
	}
	return fn.ssa
}
