//go:build !(amd64 || arm64) || purego

package callout

// KeepSubnormals has nothing to undo where there is no assembly.
func KeepSubnormals() {}
