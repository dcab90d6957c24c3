//go:build !purego

#include "textflag.h"

TEXT ·productAsm(SB), NOSPLIT, $0-52
	MOVQ  a_base+0(FP), SI
	MOVQ  a_len+8(FP), DX
	MOVQ  b_base+24(FP), BX
	VPXOR Y0, Y0, Y0
	XORQ  AX, AX

	PCALIGN $32

lane:
	VPMOVSXBW (SI)(AX*1), Y1
	VPMOVSXBW (BX)(AX*1), Y2
	VPMADDWD  Y1, Y2, Y1
	VPADDD    Y1, Y0, Y0
	ADDQ      $16, AX
	CMPQ      AX, DX
	JNE       lane

	VEXTRACTI128 $1, Y0, X1
	VPADDD       X1, X0, X0
	VPHADDD      X0, X0, X0
	VPHADDD      X0, X0, X0
	VMOVD        X0, AX
	MOVL         AX, ret+48(FP)
	VZEROUPPER
	RET
