package lower

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/diag"
)

// part is a function, a variable or the top level of a unit: something with errors of its own.
// What cannot be translated in a function or a variable refuses only the kernels that reach it.
type part struct {
	unit      *unit
	log       diag.Log
	uses      []*part   // what it calls, launches or takes the address of
	variables []int     // in the module: those that it defines, and if it has been shed, those that it names
	owner     *function // whose part it is, if any
}

func (m *module) newPart(u *unit) *part {
	p := &part{unit: u, log: diag.Log{Source: u.file.Source}}
	m.parts = append(m.parts, p)
	return p
}

// enter makes p the part that names are looked up for, and errors are blamed on.
func (m *module) enter(p *part) { m.current, m.unit = p, p.unit }

func (m *module) use(p *part) {
	if uses := m.current.uses; p != nil && (len(uses) == 0 || uses[len(uses)-1] != p) {
		m.current.uses = append(uses, p)
	}
}

// try takes one step and logs its error, unless the part or the module is past saving.
func (m *module) try(step func()) {
	if p := m.current; !p.log.Full() && m.budget >= 0 {
		p.log.Try(step)
	}
}

// isInvalid reports whether p spoils the whole module. Errors that follow a refusal may be its echoes, and do not count.
func (p *part) isInvalid() bool {
	return p.log.Len() > 0 && (p == p.unit.top || p.log.Errors()[0].Kind == diag.Invalid)
}

// fatalErrors returns the errors that no choice of kernels avoids.
func (m *module) fatalErrors() error {
	return errorsOf(slices.DeleteFunc(slices.Clone(m.parts), func(p *part) bool { return !p.isInvalid() && m.budget >= 0 })).Err()
}

func errorsOf(parts []*part) *diag.Log {
	all := &diag.Log{}
	for _, p := range parts {
		for _, err := range p.log.Errors() {
			all.Add(err)
		}
	}
	return all
}

// reachable returns p and what it uses, at any depth. It passes on through another kernel only if asked to.
func (p *part) reachable(throughKernels bool) []*part {
	found, seen := []*part{p}, map[*part]bool{p: true}
	for i := 0; i < len(found); i++ {
		for _, used := range found[i].uses {
			if !seen[used] && (throughKernels || used.owner == nil || used.owner.kernel == nil) {
				found, seen[used] = append(found, used), true
			}
		}
	}
	return found
}

// judgeKernels tells each kernel what refuses it, and which others it may launch.
func (m *module) judgeKernels() {
	for _, fn := range m.functions {
		if fn.kernel == nil {
			continue
		}
		reached := fn.reachable(true)
		fn.kernel.Refusals = errorsOf(reached).Errors()
		for _, p := range reached {
			if p.owner != nil && p.owner.kernel != nil && p.owner.isTaken {
				fn.kernel.Children = append(fn.kernel.Children, p.owner.kernel)
			}
		}
	}
}
