package ssa

import (
	"github.com/ptxgo/ptxgo/compiler/diag"
	"github.com/ptxgo/ptxgo/runtime/callout"
)

// OutOfBudget marks an OpCallOut that only gives Go a turn.
const OutOfBudget = -1

// CallOut is work that a lanes function leaves to Go: an access, which the runtime does, or a function.
type CallOut struct {
	Pos diag.Pos

	// Func is a block function, which sites and versions may share. Pos stands in for its zero positions.
	// Its operands and results pass through the frame.
	Func *Func

	Access   *callout.Access
	Operands []int     // how many vectors each has among the Args of the OpCallOut, or 0 for a scalar
	Results  [][]int64 // for each element, the Int of the OpCallOutResult for each vector, or for its scalar
	Uniform  bool      // the results are scalars
}

// Site is what the back end has made of an OpCallOut, in the places of package callout.
type Site struct {
	CallOut  int
	Operands []string         // one for each of its Args
	Results  map[int64]string // for those that are wanted elsewhere than in the frame
}

// Places returns the operands of c at a site, as [callout.Format] takes them.
func (c *CallOut) Places(site Site) (operands []string) {
	rest := site.Operands
	for _, vectors := range c.Operands {
		operand := rest[0]
		if vectors > 0 {
			operand = callout.Vectors(rest[:vectors])
		}
		operands, rest = append(operands, operand), rest[max(vectors, 1):]
	}
	for _, offsets := range c.Results {
		places := make([]string, len(offsets))
		for i, offset := range offsets {
			if places[i] = site.Results[offset]; places[i] == "" {
				places[i] = callout.InFrame(offset)
			}
		}
		if !c.Uniform {
			places[0] = callout.Vectors(places)
		}
		operands = append(operands, places[0])
	}
	return operands
}

// Callees returns the distinct functions of the call outs of all versions, in order of first use.
func (p *Plans) Callees() (callees []*Func) {
	seen := map[*Func]bool{nil: true}
	for _, version := range p.Lanes {
		for _, callOut := range version.CallOuts {
			if !seen[callOut.Func] {
				seen[callOut.Func], callees = true, append(callees, callOut.Func)
			}
		}
	}
	return callees
}
