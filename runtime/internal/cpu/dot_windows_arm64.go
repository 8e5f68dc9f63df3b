//go:build !purego

package cpu

import "syscall"

func hasDotProd() bool {
	const armV82DotProduct = 43
	present, _, _ := syscall.NewLazyDLL("kernel32.dll").NewProc("IsProcessorFeaturePresent").Call(armV82DotProduct)
	return present != 0
}
