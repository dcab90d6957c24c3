//go:build !purego

#include "textflag.h"
#include "neon_arm64.h"

// The formulas are those of the AVX2 kernels, which asm/rows.go explains.

#define SPLAT(value, v) FMOVS $(value), F31; VDUP V31.S[0], v.S4

// HORNER takes one step in a polynomial of V1: next = coefficient + V1·sum.
#define HORNER(coefficient, sum, next) VMOV coefficient.B16, next.B16; VFMLA V1.S4, sum.S4, next.S4

// POLYNOMIAL sets V3 to V16 + V17·V1 + … + V22·V1⁶.
#define POLYNOMIAL \
	HORNER(V21, V22, V2); \
	HORNER(V20, V2, V3);  \
	HORNER(V19, V3, V2);  \
	HORNER(V18, V2, V3);  \
	HORNER(V17, V3, V2);  \
	HORNER(V16, V2, V3)

// BUTTERFLIES does two rounds of sums and differences between V0 to V3.
#define BUTTERFLIES \
	FADD4(0, 1, 4); FSUB4(0, 1, 5); FADD4(2, 3, 6); FSUB4(2, 3, 7); \
	FADD4(4, 6, 0); FADD4(5, 7, 1); FSUB4(4, 6, 2); FSUB4(5, 7, 3)

TEXT ·rotateNEON(SB), NOSPLIT, $0-48
	MOVD out_base+0(FP), R0
	MOVD x_base+24(FP), R1
	MOVD x_len+32(FP), R2

block:
	MOVD R0, R3
	MOVD $4, R4

near: // values that are 1 and 2 apart, then 4 and 8
	VLD4.P 64(R1), [V0.S4, V1.S4, V2.S4, V3.S4]
	BUTTERFLIES
	VST4   [V0.S4, V1.S4, V2.S4, V3.S4], (R0)
	VLD1   (R0), [V0.S4, V1.S4, V2.S4, V3.S4]
	BUTTERFLIES
	VST1.P [V0.S4, V1.S4, V2.S4, V3.S4], 64(R0)
	SUBS   $1, R4
	BNE    near
	MOVD   $4, R4

far: // 16 and 32 apart
	FMOVQ (R3), F0
	FMOVQ 64(R3), F1
	FMOVQ 128(R3), F2
	FMOVQ 192(R3), F3
	BUTTERFLIES
	FMOVQ F0, (R3)
	FMOVQ F1, 64(R3)
	FMOVQ F2, 128(R3)
	FMOVQ F3, 192(R3)
	ADD   $16, R3
	SUBS  $1, R4
	BNE   far
	SUBS  $64, R2
	BNE   block
	RET

#define ROUND(v) FSUB4(v, 4, v); FMUL4(v, 6, v); FCVTNS4(v, v)

TEXT ·quantizeNEON(SB), NOSPLIT, $0-56
	MOVD codes_base+0(FP), R0
	MOVD x_base+24(FP), R1
	MOVD x_len+32(FP), R2
	MOVD R1, R3
	MOVD R2, R4
	VLD1 (R1), [V4.S4]
	VLD1 (R1), [V5.S4]

bounds:
	VLD1.P 16(R3), [V0.S4]
	FMIN4(4, 0, 4)
	FMAX4(5, 0, 5)
	SUBS   $4, R4
	BNE    bounds
	FMINV4(4, 4)
	FMAXV4(5, 5)
	FSUBS  F4, F5
	FMOVS  $(127.0), F6 // maxCode
	FDIVS  F6, F5
	FMOVS  $(1e-30), F6 // tiny
	FMAXS  F6, F5
	FMOVS  F4, low+48(FP)
	FMOVS  F5, step+52(FP)
	FMOVS  $(1.0), F6
	FDIVS  F5, F6
	VDUP   V4.S[0], V4.S4
	VDUP   V6.S[0], V6.S4

round:
	VLD1.P 64(R1), [V0.S4, V1.S4, V2.S4, V3.S4]
	ROUND(0)
	ROUND(1)
	ROUND(2)
	ROUND(3)
	VUZP1  V1.H8, V0.H8, V0.H8
	VUZP1  V3.H8, V2.H8, V2.H8
	VUZP1  V2.B16, V0.B16, V0.B16
	VST1.P [V0.B16], 16(R0)
	SUBS   $16, R2
	BNE    round
	RET

TEXT ·geluNEON(SB), NOSPLIT, $0-24
	MOVD  x_base+0(FP), R0
	MOVD  x_len+8(FP), R1
	SPLAT(1.0, V16)
	SPLAT(0.0498673470, V17)
	SPLAT(0.0211410061, V18)
	SPLAT(0.0032776263, V19)
	SPLAT(0.0000380036, V20)
	SPLAT(0.0000488906, V21)
	SPLAT(0.0000053830, V22)
	SPLAT(0.5, V23)
	VMOVI $0, V24.B16

loop:
	VLD1   (R0), [V0.S4]
	FABS4(0, 1)
	POLYNOMIAL
	FMUL4(3, 3, 3)
	FMUL4(3, 3, 3)
	FMUL4(3, 3, 3)
	FMUL4(3, 3, 3)
	FDIV4(1, 3, 3)
	FMAX4(0, 24, 0)
	VFMLS  V23.S4, V3.S4, V0.S4
	VST1.P [V0.S4], 16(R0)
	SUBS   $4, R1
	BNE    loop
	RET

TEXT ·softmaxNEON(SB), NOSPLIT, $0-28
	MOVD  x_base+0(FP), R0
	MOVD  x_len+8(FP), R1
	ADD   R1<<2, R0, R1
	FMOVS scale+24(FP), F5
	FMOVS $(1.4426950409), F6 // log₂ e
	FMULS F6, F5
	VDUP  V5.S[0], V5.S4
	SPLAT(1.0, V16)           // (ln 2)ⁿ/n!
	SPLAT(0.6931471806, V17)
	SPLAT(0.2402265070, V18)
	SPLAT(0.0555041087, V19)
	SPLAT(0.0096181291, V20)
	SPLAT(0.0013333558, V21)
	SPLAT(0.0001540353, V22)
	SPLAT(-64.0, V23)
	VLD1  (R0), [V4.S4]
	MOVD  R0, R2

peak:
	VLD1.P 16(R2), [V0.S4]
	FMAX4(4, 0, 4)
	CMP    R1, R2
	BNE    peak
	FMAXV4(4, 4)
	VDUP   V4.S[0], V4.S4
	VMOVI  $0, V6.B16
	MOVD   R0, R2

exponentiate:
	VLD1   (R2), [V1.S4]
	FSUB4(1, 4, 1)
	FMUL4(1, 5, 1)
	FMAX4(1, 23, 1)
	FCVTNS4(1, 0)
	SCVTF4(0, 2)
	FSUB4(1, 2, 1)
	POLYNOMIAL
	VSHL   $23, V0.S4, V0.S4
	VADD   V0.S4, V3.S4, V3.S4
	FADD4(6, 3, 6)
	VST1.P [V3.S4], 16(R2)
	CMP    R1, R2
	BNE    exponentiate
	FADDP4(6, 6, 6)
	FADDP4(6, 6, 6)
	FDIV4(16, 6, 6)

divide:
	VLD1   (R0), [V0.S4]
	FMUL4(0, 6, 0)
	VST1.P [V0.S4], 16(R0)
	CMP    R1, R0
	BNE    divide
	RET
