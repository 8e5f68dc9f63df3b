// Package ssa defines the form in which a kernel travels from lowering to the emitters:
// typed operations in static single assignment, with a builder, a printer and a verifier.
//
// One set of data structures serves three levels.
//
// A thread function says what one thread does. Lowering makes these, and the optimiser
// and the guard pass rewrite them. The threads plan prints them as they are.
//
// A block function runs a whole block. Its loops over threads are explicit, it has no
// barriers, and it keeps values in the worker's frame. It is printed as Go.
//
// A lanes function is a block function whose values may be vectors, and whose accesses
// go to host memory, behind checks that are ordinary compares and branches. It is
// printed as assembly.
//
// The comments on the [Op] constants define each operation, and [Verify] lists the invariants.
package ssa
