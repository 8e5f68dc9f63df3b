//go:build !purego

#include "go_asm.h"
#include "funcdata.h"
#include "textflag.h"

// Each of these applies a move to some registers, and to their places in the saved registers at R16.
// Generated code keeps nothing in R16, R17 and R27 across a call, since the linker may use them.
#define GENERAL(move) \
	move(R0, 0); move(R1, 1); move(R2, 2); move(R3, 3); move(R4, 4); move(R5, 5); move(R6, 6); move(R7, 7); \
	move(R8, 8); move(R9, 9); move(R10, 10); move(R11, 11); move(R12, 12); move(R13, 13); move(R14, 14); move(R15, 15); \
	move(R19, 19); move(R20, 20); move(R21, 21); move(R22, 22); move(R23, 23); move(R24, 24); move(R25, 25)
#define VECTORS(move) \
	move(F0, 0); move(F1, 1); move(F2, 2); move(F3, 3); move(F4, 4); move(F5, 5); move(F6, 6); move(F7, 7); \
	move(F8, 8); move(F9, 9); move(F10, 10); move(F11, 11); move(F12, 12); move(F13, 13); move(F14, 14); move(F15, 15); \
	move(F16, 16); move(F17, 17); move(F18, 18); move(F19, 19); move(F20, 20); move(F21, 21); move(F22, 22); move(F23, 23); \
	move(F24, 24); move(F25, 25); move(F26, 26); move(F27, 27); move(F28, 28); move(F29, 29); move(F30, 30); move(F31, 31)

#define SCALAR(i) (registers_scalars+i*const_wordSize)(R16)
#define VECTOR(i) (registers_vectors+i*const_largestVector)(R16)

#define SAVE_GENERAL(r, i) MOVD r, SCALAR(i)
#define LOAD_GENERAL(r, i) MOVD SCALAR(i), r
#define SAVE_VECTOR(r, i) FMOVQ r, VECTOR(i)
#define LOAD_VECTOR(r, i) FMOVQ VECTOR(i), r

// func FromAssembly()
TEXT ·FromAssembly(SB), NOSPLIT, $24-0
	NO_LOCAL_POINTERS
	MOVD (header_registers-const_HeaderSize)(R25), R16
	GENERAL(SAVE_GENERAL)
	VECTORS(SAVE_VECTOR)
	MOVD R16, 24(RSP)
	MOVD R25, 8(RSP)
	MOVW R26, 16(RSP)
	MRS  FPCR, R16
	TST  $const_FlushFPCR, R16
	BNE  flushing
	CALL ·Call(SB)

resume:
	MOVD 24(RSP), R16
	GENERAL(LOAD_GENERAL)
	VECTORS(LOAD_VECTOR)
	MOVD $const_Budget, R26
	RET

flushing:
	MSR  ZR, FPCR
	CALL ·Call(SB)
	MOVD $const_FlushFPCR, R16
	MSR  R16, FPCR
	JMP  resume

// func KeepSubnormals()
TEXT ·KeepSubnormals(SB), NOSPLIT, $0-0
	MSR ZR, FPCR
	RET
