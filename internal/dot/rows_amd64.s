//go:build !purego

#include "textflag.h"

TEXT ·rowsAsm(SB), NOSPLIT, $0-64
	MOVQ scores_base+0(FP), DI
	MOVQ scores_len+8(FP), CX
	MOVQ query_base+24(FP), SI
	MOVQ query_len+32(FP), DX
	MOVQ rows+48(FP), BX
	MOVQ stride+56(FP), R8

row:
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
	VMOVD        X0, (DI)
	ADDQ         $4, DI
	ADDQ         R8, BX
	DECQ         CX
	JNE          row
	VZEROUPPER
	RET
