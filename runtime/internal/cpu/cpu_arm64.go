//go:build !purego

package cpu

// Go itself needs NEON.
func supported() Features {
	if hasDotProd() {
		return NEON | DotProd
	}
	return NEON
}
