package arith

// FMA32Once is FMA32 for code that runs once for a block or a launch. Inlining that would only slow the build.
//
//go:noinline
func FMA32Once(a, b, c float32) float32 { return FMA32(a, b, c) }
