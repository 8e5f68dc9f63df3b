package sanitize

// This file follows which variable in shared or constant memory an address was derived from. A provenance is added and
// subtracted along with its address, so a + (b - a) is of b. Any other arithmetic scrambles it, and it then names nothing.

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/ssa"
	"github.com/ptxgo/ptxgo/runtime/sanitizer/site"
)

func bringsAddress(v *ssa.Value) bool { return v.Aux == ssa.VariableMark }

// variable replaces the result of a mark with the address.
func (f *function) variable(v *ssa.Value) {
	address, index := v.Args[0].Args[0], v.Args[0].Args[1].Int
	described := f.Variables[index]
	if described.Name = readable(described.Name); !described.Dynamic {
		described.Start = uint32(address.Int)
	}
	i, known := f.module.variables[described]
	if !known {
		i = len(f.Table.Variables)
		f.Table.Variables, f.module.variables[described] = append(f.Table.Variables, described), i
	}
	f.summary.variables[i], f.shadows[v] = true, shadow{provenance: f.word(site.FirstVariable + i)}
	v.ReplaceWith(address)
}

// mayStray reports whether an access at an address could be found to leave its variable.
func (f *function) mayStray(address *ssa.Value, size int) bool {
	var offset int64
	for ; address.Op == ssa.OpAdd && address.Args[1].Op == ssa.OpConst; address = address.Args[0] {
		offset += ssa.I32.Signed(uint64(address.Args[1].Int))
	}
	provenance := f.shadows[address].provenance
	if provenance == nil || address.Op != ssa.OpCopy { // which is what a mark has become
		return provenance != nil
	}
	return offset < 0 || offset+int64(size) > int64(f.Table.Variables[provenance.Int-site.FirstVariable].Size)
}

// derive returns the provenance of some arithmetic, or nil.
func (f *function) derive(v *ssa.Value) *ssa.Value {
	pointing := slices.DeleteFunc(slices.Clone(v.Args), func(arg *ssa.Value) bool { return f.shadows[arg].provenance == nil })
	if len(pointing) == 0 || !v.Type.IsInt() {
		return nil
	}
	switch v.Op {
	case ssa.OpAdd, ssa.OpSub:
		return f.Op(v.Op, f.provenance(v.Args[0]), f.provenance(v.Args[1]))
	case ssa.OpSelect:
		return f.Op(v.Op, v.Args[0], f.provenance(v.Args[1]), f.provenance(v.Args[2]))
	case ssa.OpSExt, ssa.OpZExt, ssa.OpTrunc, ssa.OpAnd, ssa.OpOr, ssa.OpXor: // the last three align, index and swizzle
		if len(pointing) == 1 {
			return f.provenance(pointing[0])
		}
	}
	const scramble = -0x61c88647
	sum := f.word(0)
	for _, arg := range pointing {
		sum = f.OpImm(ssa.OpMul, f.Op(ssa.OpAdd, sum, f.provenance(arg)), scramble)
	}
	return sum
}
