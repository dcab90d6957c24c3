//go:build !purego

#include "textflag.h"

TEXT ·rowsAsm(SB), NOSPLIT, $0-64
	MOVD scores_base+0(FP), R0
	MOVD scores_len+8(FP), R1
	MOVD rows+48(FP), R2
	MOVD stride+56(FP), R3

row:
	MOVD  query_base+24(FP), R4
	MOVD  query_len+32(FP), R5
	MOVD  R2, R6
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

	VADD    V1.S4, V0.S4, V0.S4
	VADDV   V0.S4, V0
	FMOVS.P F0, 4(R0)
	ADD     R3, R2
	SUBS    $1, R1
	BNE     row
	RET
