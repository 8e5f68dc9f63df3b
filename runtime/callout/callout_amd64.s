//go:build !purego

#include "go_asm.h"
#include "funcdata.h"
#include "textflag.h"

#define HEADER(field) (field-const_HeaderSize)(DI)

// Each of these applies a move to some registers, and to their places in the saved registers at AX.
#define GENERAL(move) \
	move(CX, 1); move(DX, 2); move(BX, 3); move(SI, 6); move(DI, 7); move(R8, 8); move(R9, 9); \
	move(R10, 10); move(R11, 11); move(R12, 12); move(R13, 13); move(R14, 14); move(R15, 15)
#define MASKS(move) \
	move(K1, 17); move(K2, 18); move(K3, 19); move(K4, 20); move(K5, 21); move(K6, 22); move(K7, 23)
#define YMM(move) \
	move(Y0, 0); move(Y1, 1); move(Y2, 2); move(Y3, 3); move(Y4, 4); move(Y5, 5); move(Y6, 6); move(Y7, 7); \
	move(Y8, 8); move(Y9, 9); move(Y10, 10); move(Y11, 11); move(Y12, 12); move(Y13, 13); move(Y14, 14); move(Y15, 15)
#define ZMM(move) \
	move(Z0, 0); move(Z1, 1); move(Z2, 2); move(Z3, 3); move(Z4, 4); move(Z5, 5); move(Z6, 6); move(Z7, 7); \
	move(Z8, 8); move(Z9, 9); move(Z10, 10); move(Z11, 11); move(Z12, 12); move(Z13, 13); move(Z14, 14); move(Z15, 15); \
	move(Z16, 16); move(Z17, 17); move(Z18, 18); move(Z19, 19); move(Z20, 20); move(Z21, 21); move(Z22, 22); move(Z23, 23); \
	move(Z24, 24); move(Z25, 25); move(Z26, 26); move(Z27, 27); move(Z28, 28); move(Z29, 29); move(Z30, 30); move(Z31, 31)

#define SCALAR(i) (registers_scalars+i*const_wordSize)(AX)
#define VECTOR(i) (registers_vectors+i*const_largestVector)(AX)

#define SAVE_GENERAL(r, i) MOVQ r, SCALAR(i)
#define LOAD_GENERAL(r, i) MOVQ SCALAR(i), r
#define SAVE_MASK(r, i) KMOVQ r, SCALAR(i)
#define LOAD_MASK(r, i) KMOVQ SCALAR(i), r
#define SAVE_VECTOR(r, i) VMOVUPS r, VECTOR(i)
#define LOAD_VECTOR(r, i) VMOVUPS VECTOR(i), r

// func FromAssembly()
TEXT ·FromAssembly(SB), NOSPLIT, $32-0
	NO_LOCAL_POINTERS
	MOVQ AX, 0(SP)
	MOVQ HEADER(header_registers), AX
	GENERAL(SAVE_GENERAL)
	MOVQ 0(SP), BX
	SAVE_GENERAL(BX, 0)
	CMPL HEADER(header_vectorBytes), $const_largestVector
	JEQ  saveWide
	YMM(SAVE_VECTOR)
	JMP  call

saveWide:
	MASKS(SAVE_MASK)
	ZMM(SAVE_VECTOR)

call:
	VZEROUPPER
	MOVQ AX, 16(SP)
	MOVQ DI, 0(SP)
	MOVL HEADER(header_budget), BX
	MOVL BX, 8(SP)
	VSTMXCSR 24(SP)
	TESTL $const_FlushMXCSR, 24(SP)
	JNE  flushing
	CALL ·Call(SB)

resume:
	MOVQ 16(SP), AX
	GENERAL(LOAD_GENERAL)
	MOVL $const_Budget, HEADER(header_budget)
	CMPL HEADER(header_vectorBytes), $const_largestVector
	JEQ  loadWide
	YMM(LOAD_VECTOR)
	LOAD_GENERAL(AX, 0)
	RET

loadWide:
	MASKS(LOAD_MASK)
	ZMM(LOAD_VECTOR)
	LOAD_GENERAL(AX, 0)
	RET

flushing:
	CALL ·KeepSubnormals(SB)
	CALL ·Call(SB)
	VLDMXCSR 24(SP)
	JMP  resume

// func KeepSubnormals()
TEXT ·KeepSubnormals(SB), NOSPLIT, $8-0
	MOVL $const_UsualMXCSR, 0(SP)
	LDMXCSR 0(SP)
	RET
