//go:build !purego && !linux && !windows

package cpu

import "runtime"

// Every Mac has it. Other systems are not asked.
func hasDotProd() bool { return runtime.GOOS == "darwin" }
