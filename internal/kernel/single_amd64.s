//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// Values that decay along a chain soon become subnormal, which some processors
// handle a hundred times more slowly. These kernels flush them to zero.
#define FLUSH_SUBNORMALS \
	VSTMXCSR 0(SP);       \
	MOVL     0(SP), AX;   \
	ORL      $0x8040, AX; \
	MOVL     AX, 4(SP);   \
	VLDMXCSR 4(SP)

#define RESTORE \
	VLDMXCSR 0(SP); \
	VZEROUPPER

#define LOAD_PAIR(offset, mask, into) \
	MOVL         offset(SI), AX;     \
	MOVL         (offset+4)(SI), DX; \
	VBROADCASTSS (BX)(AX*4), into;   \
	VBROADCASTSS (BX)(DX*4), Y7;     \
	VBLENDPS     $mask, Y7, into, into

// GATHER loads Y1 from the vector at BX by the cell at SI. Separate loads beat
// the gather instruction.
#define GATHER \
	LOAD_PAIR(0, 0x02, Y1);     \
	LOAD_PAIR(8, 0x08, Y2);     \
	LOAD_PAIR(16, 0x20, Y3);    \
	LOAD_PAIR(24, 0x80, Y4);    \
	VBLENDPS $0x0c, Y2, Y1, Y1; \
	VBLENDPS $0xc0, Y4, Y3, Y3; \
	VBLENDPS $0xf0, Y3, Y1, Y1

// CELLS_OF points SI at the first cell of the slice whose start is at R8, and CX
// past its last, and compares them. R9 has the cells.
#define CELLS_OF \
	MOVL (R8), SI;  \
	MOVL 4(R8), CX; \
	SHLQ $6, SI;    \
	SHLQ $6, CX;    \
	ADDQ R9, SI;    \
	ADDQ R9, CX;    \
	CMPQ SI, CX

// func substitute(u *Substitution, s *Slices)
TEXT ·substitute(SB), NOSPLIT, $24-16
	FLUSH_SUBNORMALS
	MOVQ         u+0(FP), AX
	MOVQ         s+8(FP), DX
	MOVQ         Slices_Cells(DX), R9
	MOVQ         Slices_Start(DX), R8
	MOVQ         (Slices_Start+8)(DX), CX
	DECQ         CX
	MOVQ         CX, 8(SP)                 // slices left
	MOVQ         Slices_First(DX), R14     // the row
	MOVQ         Substitution_Out(AX), DI
	MOVQ         Substitution_A(AX), R10
	MOVQ         Substitution_B(AX), R11
	MOVQ         Substitution_Scale(AX), R12
	MOVQ         Substitution_X(AX), BX
	MOVQ         Substitution_Weight(AX), R15
	VBROADCASTSS Substitution_Alpha(AX), Y9
	VBROADCASTSS Substitution_Beta(AX), Y10
	VBROADCASTSS Substitution_Constant(AX), Y11
	MOVQ         $4, R13                   // the direction
	CMPB         Substitution_Backward(AX), $0
	JEQ          slice
	NEGQ         R13
	LEAQ         -4(R8)(CX*4), R8
	LEAQ         -8(R14)(CX*8), R14

slice:
	VMOVAPS Y11, Y0
	CELLS_OF
	JEQ     finish

cell:
	PREFETCHT0  2048(SI)  // for either direction
	PREFETCHT0  -2048(SI)
	GATHER
	VFMADD231PS 32(SI), Y1, Y0
	ADDQ        $64, SI
	CMPQ        SI, CX
	JNE         cell

finish:
	VMULPS      (R11)(R14*4), Y10, Y2
	VMULPS      (R10)(R14*4), Y9, Y1
	VFMADD231PS (R15)(R14*4), Y2, Y1
	VFMADD231PS (R12)(R14*4), Y0, Y1
	VMOVUPS     Y1, (DI)(R14*4)
	ADDQ        R13, R8
	LEAQ        (R14)(R13*2), R14
	DECQ        8(SP)
	JNZ         slice
	RESTORE
	RET

#define ACROSS(op, y, x) \
	VEXTRACTF128 $1, y, X1;    \
	op           X1, x, x;     \
	VPERMILPS    $0x4e, x, X1; \
	op           X1, x, x;     \
	VPERMILPS    $0xb1, x, X1; \
	op           X1, x, x

// func relax(r *Relaxation, s *Slices) (least, most float32)
TEXT ·relax(SB), NOSPLIT, $8-24
	FLUSH_SUBNORMALS
	MOVQ         r+0(FP), AX
	MOVQ         s+8(FP), DX
	MOVQ         Slices_Cells(DX), R9
	MOVQ         Slices_Start(DX), R8
	MOVQ         (Slices_Start+8)(DX), R13
	DECQ         R13
	MOVQ         Slices_First(DX), R12
	MOVQ         Relaxation_To(AX), DI
	MOVQ         Relaxation_From(AX), BX
	MOVQ         Relaxation_Total(AX), R10
	VBROADCASTSS Relaxation_Keep(AX), Y10
	VBROADCASTSS Relaxation_Level(AX), Y11
	VBROADCASTSS Relaxation_Step(AX), Y12
	MOVL         $0x7f000000, AX
	VMOVD        AX, X8
	VBROADCASTSS X8, Y8
	VXORPS       Y9, Y9, Y9
	VSUBPS       Y8, Y9, Y9

slice:
	VXORPS  Y0, Y0, Y0
	VMOVUPS (BX)(R12*4), Y5
	CELLS_OF
	JEQ     finish

cell:
	PREFETCHT0  1024(SI)
	GATHER
	VSUBPS      Y5, Y1, Y1
	VFMADD231PS 32(SI), Y1, Y0
	ADDQ        $64, SI
	CMPQ        SI, CX
	JNE         cell

finish:
	VSUBPS      Y11, Y5, Y1
	VADDPS      (R10)(R12*4), Y1, Y1
	VMOVUPS     Y1, (R10)(R12*4)
	VFMSUB213PS Y11, Y10, Y5
	VFMADD231PS Y12, Y0, Y5
	VMOVUPS     Y5, (DI)(R12*4)
	VMINPS      Y5, Y8, Y8
	VMAXPS      Y5, Y9, Y9
	ADDQ        $4, R8
	ADDQ        $8, R12
	DECQ        R13
	JNZ         slice
	ACROSS(VMINPS, Y8, X8)
	ACROSS(VMAXPS, Y9, X9)
	VMOVSS      X8, least+16(FP)
	VMOVSS      X9, most+20(FP)
	RESTORE
	RET

DATA lanes<>+0(SB)/8, $0x0000000200000001
DATA lanes<>+8(SB)/8, $0x0000000400000003
DATA lanes<>+16(SB)/8, $0x0000000600000005
DATA lanes<>+24(SB)/8, $0x0000000800000007
GLOBL lanes<>(SB), RODATA|NOPTR, $32

#define SPREAD(value, x, y) \
	MOVL         value, AX; \
	VMOVD        AX, x;     \
	VPBROADCASTD x, y

// func blend(b *Blend[float32], out, other *float32, lo, hi int, sums *[3][Lanes]float32)
TEXT ·blend(SB), NOSPLIT, $8-48
	FLUSH_SUBNORMALS
	MOVQ         b+0(FP), DX
	MOVQ         out+8(FP), DI
	MOVQ         other+16(FP), SI
	MOVQ         lo+24(FP), BX
	MOVQ         hi+32(FP), CX
	MOVQ         0(DX), R8
	MOVQ         24(DX), R9
	MOVQ         48(DX), R10
	VBROADCASTSS 72(DX), Y10
	VBROADCASTSS 76(DX), Y11
	SPREAD(BX, X12, Y12)
	SPREAD($0x9e3779b1, X13, Y13)
	SPREAD($0x85ebca6b, X14, Y14)
	VPADDD       lanes<>(SB), Y12, Y12
	VPMULLD      Y13, Y12, Y12
	VPSLLD       $3, Y13, Y13
	VXORPS       Y4, Y4, Y4
	VXORPS       Y5, Y5, Y5
	VXORPS       Y6, Y6, Y6

loop:
	VMOVUPS     (R8)(BX*4), Y0
	VFMADD231PS (R9)(BX*4), Y10, Y0
	VFMADD231PS (R10)(BX*4), Y11, Y0
	VMOVUPS     Y0, (DI)(BX*4)
	VPSRLD      $15, Y12, Y1
	VPXOR       Y12, Y1, Y1
	VPMULLD     Y14, Y1, Y1
	VCVTDQ2PS   Y1, Y1
	VPADDD      Y13, Y12, Y12
	VFMADD231PS (SI)(BX*4), Y0, Y4
	VFMADD231PS Y0, Y0, Y5
	VFMADD231PS Y1, Y0, Y6
	ADDQ        $8, BX
	CMPQ        BX, CX
	JLT         loop
	MOVQ        sums+40(FP), AX
	VMOVUPS     Y4, (AX)
	VMOVUPS     Y5, 32(AX)
	VMOVUPS     Y6, 64(AX)
	RESTORE
	RET

// func pivot(p *Pivoting, ahead, behind *Slices)
TEXT ·pivot(SB), NOSPLIT, $8-24
	FLUSH_SUBNORMALS
	MOVQ         p+0(FP), DI
	MOVQ         ahead+8(FP), R10
	MOVQ         behind+16(FP), R11
	MOVQ         Slices_First(R10), R14
	XORL         R12, R12                // four times the slice
	MOVQ         (Slices_Start+8)(R10), R13
	DECQ         R13
	MOVQ         Pivoting_X(DI), BX
	VBROADCASTSS Pivoting_Shift(DI), Y10
	VBROADCASTSS Pivoting_Share(DI), Y11
	SPREAD($0x3f800000, X12, Y12)        // 1
	SPREAD($0x3d800000, X13, Y13)        // 1/16
	VADDPS       Y12, Y12, Y14

slice:
	// Y5 is the total ahead, Y6 the whole total, and Y0 what returns.
	VXORPS Y5, Y5, Y5
	VXORPS Y0, Y0, Y0
	MOVQ   Slices_Cells(R10), R9
	MOVQ   Slices_Start(R10), R8
	ADDQ   R12, R8
	CELLS_OF
	JEQ    behind

onward:
	PREFETCHT0 2048(SI)
	VADDPS     32(SI), Y5, Y5
	ADDQ       $64, SI
	CMPQ       SI, CX
	JNE        onward

behind:
	VMOVAPS Y5, Y6
	MOVQ    Slices_Cells(R11), R9
	MOVQ    Slices_Start(R11), R8
	ADDQ    R12, R8
	CELLS_OF
	JEQ     finish

back:
	PREFETCHT0  2048(SI)
	GATHER
	VFMADD231PS 32(SI), Y1, Y0
	VADDPS      32(SI), Y6, Y6
	ADDQ        $64, SI
	CMPQ        SI, CX
	JNE         back

finish:
	VXORPS       Y1, Y1, Y1
	VCMPPS       $0, Y1, Y6, Y1
	VANDPS       Y13, Y1, Y1
	MOVQ         Pivoting_Leak(DI), AX
	VADDPS       Y10, Y6, Y6
	VADDPS       (AX)(R14*4), Y6, Y6
	VADDPS       Y6, Y1, Y1
	VFNMADD231PS Y11, Y0, Y1
	VDIVPS       Y1, Y12, Y1
	VFNMADD213PS Y14, Y1, Y6
	VMULPS       Y1, Y5, Y5
	MOVQ         Pivoting_Inverse(DI), AX
	VMOVUPS      Y1, (AX)(R14*4)
	MOVQ         Pivoting_Excess(DI), AX
	VMOVUPS      Y6, (AX)(R14*4)
	MOVQ         Pivoting_Onward(DI), AX
	VMOVUPS      Y5, (AX)(R14*4)
	MOVQ         Pivoting_Right(DI), AX
	VMULPS       (AX)(R14*4), Y1, Y1
	VMOVUPS      Y1, (AX)(R14*4)
	ADDQ         $4, R12
	ADDQ         $8, R14
	DECQ         R13
	JNZ          slice
	RESTORE
	RET
