//go:build !purego

#include "textflag.h"

TEXT ·productAsm(SB), NOSPLIT, $0-52
	MOVD  a_base+0(FP), R4
	MOVD  a_len+8(FP), R5
	MOVD  b_base+24(FP), R6
	VMOVI $0, V0.B16
	VMOVI $0, V1.B16

lane:
	VLD1.P 16(R4), [V2.B16]
	VLD1.P 16(R6), [V3.B16]
	WORD   $0x0E23C044 // SMULL  V4.8H, V2.8B, V3.8B
	WORD   $0x4E23C045 // SMULL2 V5.8H, V2.16B, V3.16B
	WORD   $0x4E606880 // SADALP V0.4S, V4.8H
	WORD   $0x4E6068A1 // SADALP V1.4S, V5.8H
	SUBS   $16, R5
	BNE    lane

	VADD  V1.S4, V0.S4, V0.S4
	VADDV V0.S4, V0
	FMOVS F0, ret+48(FP)
	RET
