//go:build (amd64 || arm64) && !purego

package callout

// FromAssembly carries out a call out. Only generated assembly may call it.
func FromAssembly()

// KeepSubnormals puts the CPU back in Go's floating-point mode, after assembly that flushes subnormals has faulted.
func KeepSubnormals()
