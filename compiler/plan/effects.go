package plan

import (
	"github.com/ptxgo/ptxgo/compiler/analysis"
	"github.com/ptxgo/ptxgo/compiler/plan/canon"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// effects is what a function may do, itself or through calls, that bears on how its threads are scheduled.
type effects uint8

const (
	synchronises effects = 1 << iota // it waits for other threads, or runs in lockstep with them
	reconverges                      // it depends on which lanes are together
	observes                         // it reads what running threads have written
	spins                            // it may do so until something changes
	exits                            // it ends the thread without a fault
)

// findEffects summarises the device functions, which may be recursive.
func (m *Module) findEffects() {
	m.effects = map[*ssa.Func]effects{}
	for changed := true; changed; {
		changed = false
		for _, f := range m.Planned {
			found := m.effectsOf(f)
			changed = changed || found != m.effects[f]
			m.effects[f] = found
		}
	}
}

func (m *Module) effectsOf(f *ssa.Func) (found effects) {
	for _, b := range f.Blocks {
		if b.Kind == ssa.Exit && !analysis.Traps(b) {
			found |= exits
		}
		for _, v := range b.Values {
			found |= m.effectsOfValue(v)
		}
	}
	if found&observes != 0 && m.withYields(f) != nil {
		found |= spins | synchronises
	}
	return found
}

func (m *Module) effectsOfValue(v *ssa.Value) (found effects) {
	if v.Op == ssa.OpCall {
		return m.effects[v.Aux.(*ssa.Func)]
	}
	if v.Has(ssa.SyncsWarp | ssa.SyncsBlock) {
		found |= synchronises
	}
	if v.Op == ssa.OpActiveMask || analysis.IsLockstep(v) {
		found |= synchronises | reconverges
	}
	if analysis.Observes(v) || v.Op == ssa.OpFence {
		found |= observes
	}
	return found
}

// withYields returns a copy of f in which each loop that may spin ends its trips with an OpYield, which has
// the position of the read that it repeats. It returns nil if no loop may spin.
func (m *Module) withYields(f *ssa.Func) *ssa.Func {
	f = f.Clone()
	loops := canon.Loops(f)
	reads := m.spins(f, loops)
	for _, loop := range loops.All {
		if read := reads[loop]; read != nil {
			canon.Latch(loops, loop).Append(f.NewValue(ssa.OpYield, ssa.Void)).Pos = read.Pos
		}
	}
	if len(reads) == 0 {
		return nil
	}
	f.Tidy()
	return f
}

func (m *Module) spins(f *ssa.Func, loops *analysis.Loops) map[*analysis.Loop]*ssa.Value {
	return analysis.Spins(f, loops, func(callee *ssa.Func) bool { return m.effects[callee]&observes != 0 })
}

// needsThreads returns an operation of a kernel that only the threads plan can run, and why.
func (m *Module) needsThreads(f *ssa.Func) (reason string, at *ssa.Value) {
	for v := range f.Values {
		switch does := m.effectsOfValue(v); {
		case v.Op == ssa.OpCall && does&synchronises != 0:
			return "this call may synchronise, and cannot be inlined", v
		case v.Op == ssa.OpCall && does&exits != 0:
			return "this call may end the thread, and cannot be inlined", v
		case v.Op == ssa.OpIntrinsic && does&synchronises != 0:
			return "this waits for particular threads", v
		case isPrivate(v):
			return "this moves the thread's stack pointer", v
		}
	}
	return "", nil
}

func isPrivate(v *ssa.Value) bool { return v.Op == ssa.OpIntrinsic && v.Aux.(*ssa.Intrinsic).Private }
