//go:build !purego

#include "textflag.h"
#include "neon_arm64.h"

// Both products work on tiles of 4 rows by 16 outputs, whose sums are V0 to V15.
// A lane of input, be it one float or a quad of codes, meets 64 bytes of the panel.
//
//	R0, R1  out, and its stride in bytes
//	R2, R3  in, and its stride in bytes
//	R4      the rows that remain
//	R5      the bytes in a row of in
//	R6      the panel

#define ROW(op, input, lane, sum) \
	BY_LANE(op, 20, input, lane, sum);   \
	BY_LANE(op, 21, input, lane, sum+1); \
	BY_LANE(op, 22, input, lane, sum+2); \
	BY_LANE(op, 23, input, lane, sum+3)

#define LANE(op, lane) \
	VLD1.P 64(R13), [V20.S4, V21.S4, V22.S4, V23.S4]; \
	ROW(op, 16, lane, 0); \
	ROW(op, 17, lane, 4); \
	ROW(op, 18, lane, 8); \
	ROW(op, 19, lane, 12)

// Below the last row, a tile repeats that row.
#define NEXT_ROW(index, above, row) \
	ADD  R3, above, row; \
	CMP  $index, R4;     \
	CSEL GT, row, above, row

#define CLEAR(a, b, c, d) VMOVI $0, a.B16; VMOVI $0, b.B16; VMOVI $0, c.B16; VMOVI $0, d.B16

// TILE computes the sums, and moves in past their rows.
#define TILE(op) \
	CLEAR(V0, V1, V2, V3);     \
	CLEAR(V4, V5, V6, V7);     \
	CLEAR(V8, V9, V10, V11);   \
	CLEAR(V12, V13, V14, V15); \
	MOVD   R2, R9;             \
	NEXT_ROW(1, R9, R10);      \
	NEXT_ROW(2, R10, R11);     \
	NEXT_ROW(3, R11, R12);     \
	ADD    R3, R12, R2;        \
	MOVD   R6, R13;            \
	MOVD   R5, R14;            \
lanes:                         \
	VLD1.P 16(R9), [V16.S4];   \
	VLD1.P 16(R10), [V17.S4];  \
	VLD1.P 16(R11), [V18.S4];  \
	VLD1.P 16(R12), [V19.S4];  \
	LANE(op, 0);               \
	LANE(op, 1);               \
	LANE(op, 2);               \
	LANE(op, 3);               \
	SUBS   $16, R14;           \
	BNE    lanes

// STORE writes V16 to V19 as a row of out, and returns after the last.
#define STORE \
	VST1 [V16.S4, V17.S4, V18.S4, V19.S4], (R0); \
	ADD  R1, R0; \
	SUBS $1, R4; \
	BEQ  done

// SCALE adds sum·step·Scale + low·Total to out, with the row's grid in V28.
#define SCALE(sum, column) \
	SCVTF4(sum, sum);                                \
	FMUL4(sum, 20+column, sum);                      \
	BY_LANE(FMLA_LANE, 24+column, 28, 0, 16+column); \
	BY_LANE(FMLA_LANE, sum, 28, 1, 16+column)

#define STORE_SCALED(sum) \
	VLD1.P 8(R7), [V28.S2];                        \
	VLD1   (R15), [V16.S4, V17.S4, V18.S4, V19.S4]; \
	SCALE(sum, 0);   \
	SCALE(sum+1, 1); \
	SCALE(sum+2, 2); \
	SCALE(sum+3, 3); \
	STORE

TEXT ·multiplyCodesAsm(SB), NOSPLIT, $0-64
	MOVD out+0(FP), R0
	MOVD outStride+8(FP), R1
	MOVD in+16(FP), R2
	MOVD rows+24(FP), R4
	MOVD cols+32(FP), R3
	MOVD grids+40(FP), R7
	MOVD panel+48(FP), R6
	MOVD columns+56(FP), R8
	LSL  $2, R1
	MOVD R3, R5
	ADD  $64, R8, R15
	VLD1.P 64(R15), [V24.S4, V25.S4, V26.S4, V27.S4] // Total; R15 goes on to Bias

tile:
	TILE(SDOT_LANE)
	VLD1 (R8), [V20.S4, V21.S4, V22.S4, V23.S4] // Scale
	STORE_SCALED(0)
	STORE_SCALED(4)
	STORE_SCALED(8)
	STORE_SCALED(12)
	B tile

done:
	RET

#define STORE_BIASED(sum) \
	FADD4(sum, 24, 16);   \
	FADD4(sum+1, 25, 17); \
	FADD4(sum+2, 26, 18); \
	FADD4(sum+3, 27, 19); \
	STORE

TEXT ·multiplyAsm(SB), NOSPLIT, $0-64
	MOVD out+0(FP), R0
	MOVD outStride+8(FP), R1
	MOVD in+16(FP), R2
	MOVD inStride+24(FP), R3
	MOVD rows+32(FP), R4
	MOVD cols+40(FP), R5
	MOVD panel+48(FP), R6
	MOVD bias+56(FP), R8
	LSL  $2, R1
	LSL  $2, R3
	LSL  $2, R5
	VLD1 (R8), [V24.S4, V25.S4, V26.S4, V27.S4]

tile:
	TILE(FMLA_LANE)
	STORE_BIASED(0)
	STORE_BIASED(4)
	STORE_BIASED(8)
	STORE_BIASED(12)
	B tile

done:
	RET
