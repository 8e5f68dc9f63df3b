package arith

// DotS returns c plus the four products of the signed bytes of a and b.
func DotS(a, b, c uint32) uint32 {
	return c + uint32(int32(int8(a))*int32(int8(b))+int32(int8(a>>8))*int32(int8(b>>8))+int32(int8(a>>16))*int32(int8(b>>16))+int32(a)>>24*(int32(b)>>24))
}

// DotU is DotS for unsigned bytes.
func DotU(a, b, c uint32) uint32 {
	return c + a&0xff*(b&0xff) + a>>8&0xff*(b>>8&0xff) + a>>16&0xff*(b>>16&0xff) + a>>24*(b>>24)
}

// DotUS is DotS for unsigned bytes in a, and signed ones in b.
func DotUS(a, b, c uint32) uint32 {
	return c + a&0xff*uint32(int8(b)) + a>>8&0xff*uint32(int8(b>>8)) + a>>16&0xff*uint32(int8(b>>16)) + a>>24*uint32(int32(b)>>24)
}
