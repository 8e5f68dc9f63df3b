//go:build !purego

package cpu

// Go itself needs NEON.
func supported() Features { return NEON }
