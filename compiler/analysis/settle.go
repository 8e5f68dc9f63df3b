package analysis

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// plainSweeps is more than most functions need, so that they do not pay for lists of users.
const plainSweeps = 16

// settle calls update on each value of blocks, and then finish on the block, until neither reports a change.
//
// A sweep takes a fact through only one phi of a loop, so a register file that shifts by one on each
// trip needs a sweep for each register. Later sweeps therefore follow each change to its end.
func settle(blocks []*ssa.Block, update func(*ssa.Value) (changed bool), finish func(*ssa.Block) (changed bool)) {
	var users map[*ssa.Value][]*ssa.Value
	for sweep, changed := 0, true; changed; sweep++ {
		if changed = false; sweep == plainSweeps {
			users = usersIn(blocks)
		}
		for _, b := range blocks {
			for _, v := range b.Values {
				if update(v) {
					changed = true
					chase(v, users, update)
				}
			}
			changed = finish(b) || changed
		}
	}
}

// chase updates whatever depends on v, which has changed.
func chase(v *ssa.Value, users map[*ssa.Value][]*ssa.Value, update func(*ssa.Value) (changed bool)) {
	for work := slices.Clone(users[v]); len(work) > 0; work = work[1:] {
		if update(work[0]) {
			work = append(work, users[work[0]]...)
		}
	}
}

func usersIn(blocks []*ssa.Block) map[*ssa.Value][]*ssa.Value {
	users := map[*ssa.Value][]*ssa.Value{}
	for _, b := range blocks {
		for _, v := range b.Values {
			for _, arg := range v.Args {
				users[arg] = append(users[arg], v)
			}
		}
	}
	return users
}
