// Instructions on four 32-bit lanes that Go's assembler lacks. They take the
// numbers of registers, and the last is the destination.

#define OP(code, n, m, d) WORD $((code) | (m)<<16 | (n)<<5 | (d))

#define FADD4(n, m, d) OP(0x4E20D400, n, m, d)
#define FSUB4(n, m, d) OP(0x4EA0D400, n, m, d)
#define FMUL4(n, m, d) OP(0x6E20DC00, n, m, d)
#define FDIV4(n, m, d) OP(0x6E20FC00, n, m, d)
#define FMAX4(n, m, d) OP(0x4E20F400, n, m, d)
#define FMIN4(n, m, d) OP(0x4EA0F400, n, m, d)
#define FADDP4(n, m, d) OP(0x6E20D400, n, m, d)
#define FABS4(n, d) OP(0x4EA0F800, n, 0, d)
#define FMAXV4(n, d) OP(0x6E30F800, n, 0, d)
#define FMINV4(n, d) OP(0x6EB0F800, n, 0, d)
#define SCVTF4(n, d) OP(0x4E21D800, n, 0, d)
#define FCVTNS4(n, d) OP(0x4E21A800, n, 0, d)

// These add to each lane of d the product of that of n with one lane of m.
#define BY_LANE(code, n, m, lane, d) OP((code) | ((lane)&1)<<21 | ((lane)>>1)<<11, n, m, d)
#define FMLA_LANE 0x4F801000 // of floats
#define SDOT_LANE 0x4F80E000 // of four signed bytes, summed
