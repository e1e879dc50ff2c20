//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// Which side an entry falls on is hard to predict, so nothing here branches on it.

// Rows lie scattered, and each is fetched so many rows in advance.
#define ADVANCE 12

// func split(p *Packing, rows *Row, count int)
TEXT ·split(SB), NOSPLIT, $32-24
	MOVQ p+0(FP), AX
	MOVQ rows+8(FP), R15
	MOVQ count+16(FP), DX
	MOVQ DX, 0(SP)                   // rows left
	MOVQ Packing_RowOf(AX), BX
	MOVQ Packing_Sides(AX), SI       // the next entry ahead
	MOVQ (Packing_Sides+24)(AX), DI  // and behind

row:
	MOVQ p+0(FP), AX
	MOVQ Packing_Next(AX), R8
	MOVQ Packing_Weight(AX), R9
	CMPQ 0(SP), $ADVANCE
	JLE  start
	MOVQ       (ADVANCE*Row__size+Row_Lo)(R15), CX
	MOVQ       (ADVANCE*Row__size+Row_Hi)(R15), DX
	PREFETCHT0 (R8)(CX*4)
	PREFETCHT0 -4(R8)(DX*4)
	PREFETCHT0 (R9)(CX*8)
	PREFETCHT0 -8(R9)(DX*8)
	ADDQ       DX, CX
	PREFETCHT0 (R9)(CX*4)

start:
	// CX counts the entries up to R10, and X0 sums their weights.
	MOVQ   Row_Lo(R15), CX
	MOVQ   Row_Hi(R15), R10
	LEAQ   (R8)(CX*4), R8
	LEAQ   (R9)(CX*8), R9
	MOVQ   SI, 8(SP)
	MOVQ   DI, 16(SP)
	VXORPD X0, X0, X0
	SUBQ   CX, R10
	JZ     finish
	XORL   CX, CX
	TESTQ  BX, BX
	JNZ    ordered

plain:
	MOVL   (R8)(CX*4), DX
	VADDSD (R9)(CX*8), X0, X0
	MOVL   DX, (DI)
	MOVL   CX, 4(DI)
	LEAQ   8(DI), AX
	CMPL   DX, Row_State(R15)
	CMOVQNE AX, DI
	INCQ   CX
	CMPQ   CX, R10
	JLT    plain
	JMP    finish

ordered:
	// Ahead are the R12 columns from R11 on; earlier ones are the R14 from R13 on.
	MOVL Row_Number(R15), R14
	ANDL $~7, R14
	LEAL 8(R14), R11
	MOVL Packing_End(AX), R12
	SUBL R11, R12
	MOVL Packing_First(AX), R13
	SUBL R13, R14
	MOVL Packing_Offset(AX), AX
	MOVL AX, 24(SP)

entry:
	MOVL   (R8)(CX*4), DX
	VADDSD (R9)(CX*8), X0, X0
	CMPL   DX, Row_State(R15)
	JEQ    next
	MOVL   (BX)(DX*4), DX
	MOVL   DX, (SI)
	MOVL   CX, 4(SI)
	MOVL   DX, AX
	SUBL   R13, AX
	CMPL   AX, R14
	SBBL   AX, AX
	ANDL   24(SP), AX
	ADDL   DX, AX
	MOVL   AX, (DI)
	MOVL   CX, 4(DI)
	SUBL   R11, DX
	CMPL   DX, R12
	SBBQ   AX, AX
	LEAQ   8(DI)(AX*8), DI
	NEGQ   AX
	LEAQ   (SI)(AX*8), SI

next:
	INCQ CX
	CMPQ CX, R10
	JLT  entry

finish:
	MOVQ SI, AX
	SUBQ 8(SP), AX
	SHRQ $3, AX
	MOVL AX, Row_Count(R15)
	MOVQ DI, AX
	SUBQ 16(SP), AX
	SHRQ $3, AX
	MOVL AX, (Row_Count+4)(R15)
	MOVQ p+0(FP), AX
	CMPB Packing_Rates(AX), $0
	JNE  done
	VMOVSD Row_Scale(R15), X1
	VDIVSD X0, X1, X1
	VMOVSD X1, Row_Scale(R15)

done:
	ADDQ $Row__size, R15
	DECQ 0(SP)
	JNZ  row
	RET

// func place(p *Packing, rows *Row, count, side int, s *Slices)
TEXT ·place(SB), NOSPLIT, $0-40
	MOVQ  p+0(FP), AX
	MOVQ  rows+8(FP), R15
	MOVQ  count+16(FP), R14
	MOVQ  side+24(FP), R13
	MOVQ  Packing_Weight(AX), R12
	IMUL3Q $24, R13, DX
	MOVQ  Packing_Sides(AX)(DX*1), SI
	MOVQ  s+32(FP), R11

row:
	// DI runs through the row's lane of the cells, up to R10.
	MOVL   Row_Number(R15), BX
	MOVQ   BX, AX
	SUBQ   Slices_First(R11), AX
	SHRQ   $3, AX
	MOVQ   Slices_Start(R11), DX
	MOVL   (DX)(AX*4), DI
	MOVL   4(DX)(AX*4), R10
	SHLQ   $6, DI
	SHLQ   $6, R10
	MOVL   BX, AX
	ANDL   $7, AX
	MOVQ   Slices_Cells(R11), DX
	LEAQ   (DX)(AX*4), DX
	ADDQ   DX, DI
	ADDQ   DX, R10
	MOVL   Row_Count(R15)(R13*4), CX
	MOVQ   Row_Lo(R15), R9
	LEAQ   (R12)(R9*8), R9
	VMOVSD Row_Scale(R15), X1
	VMOVSS Row_Total(R15), X2
	TESTL  CX, CX
	JZ     pad

entry:
	MOVL      Entry_Column(SI), AX
	MOVL      Entry_Index(SI), DX
	VMULSD    (R9)(DX*8), X1, X0
	VCVTSD2SS X0, X0, X0
	MOVL      AX, (DI)
	VMOVSS    X0, 32(DI)
	VADDSS    X0, X2, X2
	ADDQ      $8, SI
	ADDQ      $64, DI
	DECL      CX
	JNZ       entry
	VMOVSS    X2, Row_Total(R15)

pad:
	CMPQ DI, R10
	JEQ  done
	MOVL BX, (DI)
	MOVL $0, 32(DI)
	ADDQ $64, DI
	JMP  pad

done:
	ADDQ $Row__size, R15
	DECQ R14
	JNZ  row
	RET
