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

// What AVX-512 needs besides: F, DQ, CD, BW and VL.
const leaf7EBX512 = 1<<16 | 1<<17 | 1<<28 | 1<<30 | 1<<31

const leaf7ECXVNNI = 1 << 11

func supported() Features {
	if leaves, _, _ := cpuid(0); leaves < 7 {
		return None
	}
	_, _, basic := cpuid(1)
	_, newer, newest := cpuid(7)
	_, _, extended := cpuid(0x80000001)
	switch {
	case !hasAll(basic, leaf1ECX) || !hasAll(newer, leaf7EBX) || !hasAll(extended, extendedECX) || !hasAll(xgetbv(), savedState):
		return None
	case !hasAll(newer, leaf7EBX512) || !savesAVX512():
		return AVX2
	case !hasAll(newest, leaf7ECXVNNI):
		return AVX2 | AVX512
	}
	return AVX2 | AVX512 | VNNI
}

func hasAll(bits, wanted uint32) bool { return bits&wanted == wanted }
