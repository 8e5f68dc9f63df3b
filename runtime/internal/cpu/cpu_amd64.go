//go:build !purego

package cpu

func cpuid(leaf uint32) (eax, ebx, ecx uint32)
func xgetbv() uint32

// What the generated assembly needs, by the register that reports it.
const (
	leaf1ECX    = 1<<12 | 1<<23 | 1<<27 | 1<<28 | 1<<29 // FMA, POPCNT, OSXSAVE, AVX, F16C
	leaf7EBX    = 1<<3 | 1<<5 | 1<<8                    // BMI1, AVX2, BMI2
	extendedECX = 1 << 5                                // LZCNT
	savedState  = 1<<1 | 1<<2                           // the system saves XMM and YMM registers
)

func hasLanes() bool {
	if leaves, _, _ := cpuid(0); leaves < 7 {
		return false
	}
	_, _, basic := cpuid(1)
	_, newer, _ := cpuid(7)
	_, _, extended := cpuid(0x80000001)
	return basic&leaf1ECX == leaf1ECX && newer&leaf7EBX == leaf7EBX && extended&extendedECX == extendedECX &&
		xgetbv()&savedState == savedState
}
