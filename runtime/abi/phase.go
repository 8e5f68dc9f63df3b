package abi

// Phase calls run. Go cannot inline through it, so it compiles each phase of a huge kernel as a function of its own, which is far quicker.
//
//go:noinline
func Phase(run func()) { run() }
