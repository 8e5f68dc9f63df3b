// Package ssa defines the form in which a kernel travels from lowering to the emitters:
// typed operations in static single assignment, with a builder, a printer and a verifier.
//
// One set of data structures serves every stage, and each function has a [Level] that says which it is in.
// The comments on the [Op] constants define each operation, and [Verify] lists the invariants.
package ssa
