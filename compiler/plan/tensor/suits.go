package tensor

import "github.com/ptxgo/ptxgo/compiler/ssa"

// Suits reports whether a unit can do a product, which every unit can.
func Suits(ssa.Unit, ssa.Product) bool { return true }
