package arith

// SelectPred returns a if cond holds, and otherwise b.
func SelectPred(cond bool, a, b bool) bool {
	if cond {
		return a
	}
	return b
}

// Select32 returns a if cond holds, and otherwise b.
func Select32(cond bool, a, b uint32) uint32 {
	if cond {
		return a
	}
	return b
}

// Select64 returns a if cond holds, and otherwise b.
func Select64(cond bool, a, b uint64) uint64 {
	if cond {
		return a
	}
	return b
}

// SelectF32 returns a if cond holds, and otherwise b.
func SelectF32(cond bool, a, b float32) float32 {
	if cond {
		return a
	}
	return b
}

// SelectF64 returns a if cond holds, and otherwise b.
func SelectF64(cond bool, a, b float64) float64 {
	if cond {
		return a
	}
	return b
}
