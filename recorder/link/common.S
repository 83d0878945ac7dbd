/*
 * Each processor's file passes calls on, in three parts:
 *
 * - A wrapper for each function. While both its gates are 0, it jumps to the function.
 * - contrail_entry saves the registers for contrail_enter(), restores them, and jumps to the
 *   function. That finds all as its caller left it, but for a return stub as its return address.
 * - Each return stub calls contrail_exit, which does the same for contrail_leave().
 *
 * They change no register that a linker's own stubs may not, and none of the FPU's.
 */
#include "symbols.h"

#ifndef CONTRAIL_UNWINDS
.cfi_sections .debug_frame
#endif

#ifdef __linux__
.section .note.GNU-stack, "", %progbits
#endif

.macro contrail_local name
    .type \name, %function
\name:
.endm

.macro contrail_global name
    .globl \name
    .hidden \name
    contrail_local \name
.endm

.macro contrail_section name
#ifdef CONTRAIL_INSTRUMENTED
    .section .text.contrail_wrappers, "ax", %progbits
#else
    .section .text.\name, "ax", %progbits
#endif
.endm

/* The hooks of -finstrument-functions tell a wrapper by its lying between two of these. */
.macro contrail_mark name
#ifdef CONTRAIL_INSTRUMENTED
    contrail_section \name
    .globl \name
    .hidden \name
\name:
#endif
.endm

.macro contrail_begin_stubs
    .cfi_startproc simple
#ifdef CONTRAIL_PERSONALITY
    .cfi_personality 0x1b, contrail_unwind
#endif
.endm

#define DW_CFA_def_cfa_expression 0x0f
#define DW_CFA_expression 0x10
#define DW_CFA_val_expression 0x16
#define DW_OP_const1s 0x09
#define DW_OP_dup 0x12
#define DW_OP_and 0x1a
#define DW_OP_minus 0x1c
#define DW_OP_plus 0x22
#define DW_OP_plus_uconst 0x23
#define DW_OP_shl 0x24
#define DW_OP_shr 0x25
#define DW_OP_shra 0x26
#define DW_OP_xor 0x27
#define DW_OP_lit0 0x30
#define DW_OP_breg0 0x70
#define DW_OP_bregx 0x92
#define DW_OP_deref_size 0x94

/*
 * Lets unwinders pass through the stubs. `pc` + `bias` is within one, whose word at `word` is the
 * distance from there to its site's origin, plus `excess`. `unused` high bits of `pc` may hold a
 * signature. A stub has no frame, but unwinders tell frames by their CFA, so it claims one of 4
 * bytes and gives the stack pointer a rule of its own.
 */
.macro contrail_stub_rules sp, column, pc, bias, word, excess=0, unused=0
    .set .Lsign, 8 * __SIZEOF_POINTER__ - 32
    .cfi_escape DW_CFA_val_expression, \sp, 2, DW_OP_lit0 + 4, DW_OP_minus
    .cfi_escape DW_CFA_expression, \column, 25, DW_OP_bregx, \pc, \bias
    .cfi_escape DW_OP_lit0 + \unused, DW_OP_shl, DW_OP_lit0 + \unused, DW_OP_shr
    .cfi_escape DW_OP_const1s, 256 - CONTRAIL_STUB_SIZE, DW_OP_and, DW_OP_plus_uconst, \word
    .cfi_escape DW_OP_dup, DW_OP_deref_size, 4
    .cfi_escape DW_OP_const1s, .Lsign, DW_OP_shl, DW_OP_const1s, .Lsign, DW_OP_shra, DW_OP_plus
    .cfi_escape DW_OP_const1s, \excess, DW_OP_minus
.endm

/* Repeats contrail_stub, with .Lsite as the offset of its site. */
.macro contrail_stubs
    .set .Lsite, 0
    .rept 1 << CONTRAIL_SITE_BITS
    contrail_stub
    .set .Lsite, .Lsite + CONTRAIL_SITE_SIZE
    .endr
    .size contrail_returns, . - contrail_returns
.endm
