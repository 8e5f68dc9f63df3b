package plan

import (
	"github.com/ptxgo/ptxgo/compiler/analysis"
	"github.com/ptxgo/ptxgo/compiler/plan/split"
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
	if found&observes != 0 && len(m.observers(f, analysis.FindLoops(f))) > 0 {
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
	if split.InLockstep(v) {
		found |= synchronises | reconverges
	}
	if analysis.Observes(v) || v.Op == ssa.OpFence {
		found |= observes
	}
	return found
}

func (m *Module) observes(v *ssa.Value) bool { return m.effectsOfValue(v)&observes != 0 }

func (m *Module) reconverges(v *ssa.Value) bool { return m.effectsOfValue(v)&reconverges != 0 }

func (m *Module) observers(f *ssa.Func, loops *analysis.Loops) map[*analysis.Loop]*ssa.Value {
	return analysis.Observers(f, loops, func(callee *ssa.Func) bool { return m.effects[callee]&observes != 0 })
}

// needsThreads returns an operation of a kernel that only the threads plan can run, and why.
func (m *Module) needsThreads(f *ssa.Func) (reason string, at *ssa.Value) {
	for v := range f.Values {
		switch does := m.effectsOfValue(v); {
		case v.Op == ssa.OpCall && does&synchronises != 0:
			return "this call may synchronise, and cannot be inlined", v
		case v.Op == ssa.OpCall && does&exits != 0:
			return "this call may end the thread, and cannot be inlined", v
		case isPrivate(v):
			return "this moves the thread's stack pointer", v
		}
	}
	return "", nil
}

func isPrivate(v *ssa.Value) bool { return v.Op == ssa.OpIntrinsic && v.Aux.(*ssa.Intrinsic).Private }
