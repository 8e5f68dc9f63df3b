// Package cpu says whether this machine can run the assembly that ptxgo generates.
package cpu

// HasLanes reports whether the CPU and the operating system support AVX2, FMA, F16C and BMI2,
// with the older extensions that those imply.
func HasLanes() bool { return hasLanes() }
