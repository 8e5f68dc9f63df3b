//go:build !purego

package cpu

import (
	"fmt"
	"syscall"
)

// savesAVX512 asks the kernel, since macOS enables that state for a thread only when the thread first uses it.
// Before Darwin 21.3, which is macOS 12.2, a signal could corrupt the mask registers.
func savesAVX512() bool {
	enabled, errEnabled := syscall.SysctlUint32("hw.optional.avx512f")
	release, errRelease := syscall.Sysctl("kern.osrelease")
	var major, minor int
	_, errVersion := fmt.Sscanf(release, "%d.%d", &major, &minor)
	return errEnabled == nil && errRelease == nil && errVersion == nil && enabled != 0 && (major > 21 || major == 21 && minor >= 3)
}
