package regalloc

// Range returns count registers from first on.
func Range(first Reg, count int) (regs []Reg) {
	for i := range Reg(count) {
		regs = append(regs, first+i)
	}
	return regs
}
