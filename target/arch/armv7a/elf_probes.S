/* The quick ways of the probes that rtscope instrument writes into an image. They are assembly
 * because they must keep every register and flag. shadow.h explains the shadow stack.
 *
 * A probed function's first instructions are replaced by a branch to its stub:
 *     push {r0, lr};  ldr r0, =WORD;  bl rts_entry_probe;  pop {r0, lr};  the displaced code */
#ifndef RTS_WITH_TOTALS
#define RTS_WITH_TOTALS 1
#endif

    .syntax unified
    .arm

    .equ EXIT_FRAME, 32                 @ RTS_PORT_EXIT_FRAME_BYTES
    .equ ENTRY_FRAME, 56
    .equ STUB_FRAME, 8
    .equ CALL_BYTES, 8 + 32 * RTS_WITH_TOTALS   @ struct rts_return
    .equ IS_SUMMING, 16                 @ in struct rts_core

    @ The stub's lr, and the stack pointer of the probed function less EXIT_FRAME.
    .equ SAVED_RETURN, ENTRY_FRAME + 4
    .equ KEY, ENTRY_FRAME + STUB_FRAME - EXIT_FRAME

    .macro stamp low, high
.Lstamp\@:
    mrrc    p15, 1, \low, \high, c14
    .pushsection .rts_stamps, "o", %progbits, .Lstamp\@
    .word   .Lstamp\@
    .popsection
    .endm

    @ The agent's C leaves floating point alone. The result is in r3.
    .macro call_slowly function, first, second, third
    push    {r0, r1, r12, lr}
    mov     r6, sp
    bic     sp, sp, #7
    mov     r0, \first
    mov     r1, \second
    mov     r2, \third
    bl      \function
    mov     r3, r0
    mov     sp, r6
    pop     {r0, r1, r12, lr}
    .endm

    .section .text.rts_entry_probe, "ax"
    .global rts_entry_probe
    .type rts_entry_probe, %function
rts_entry_probe:
    push    {r0-r12, lr}
    mrs     r1, cpsr
    cpsid   if
.Lenter:
    mrc     p15, 0, r2, c13, c0, 2
    ldm     r2, {r3-r6}                 @ head, limit, epoch, shadow
    ldm     r6, {r7-r9}                 @ top, last, stack_base
    ldr     r10, [sp, #SAVED_RETURN]
    add     r11, sp, #KEY
    ldr     lr, [r7, #4]
    adr     r12, rts_exit_probe
    cmp     r10, r12                    @ only a tail call may have the top call's stack pointer
    addeq   lr, lr, #1
    cmp     lr, r11
    cmphi   r8, r7
    cmphi   r11, r9
    cmphi   r0, #0                      @ the probe is switched off
    bls     .Lenter_slowly
    cmp     r4, r3
    bls     .Lenter_past_limit
    stamp   r8, r9
    cmp     r9, r5
    bne     .Lenter_in_new_epoch
    stmia   r3!, {r0, r8}
    str     r3, [r2]
    str     r12, [sp, #SAVED_RETURN]
    strd    r10, r11, [r7, #CALL_BYTES]!
    str     r7, [r6]
.Lentered:
    msr     cpsr_fsc, r1
    pop     {r0-r12, pc}
.Lenter_in_new_epoch:
    call_slowly rts_shadow_note_epoch, r8, r9, r9
    b       .Lenter
.Lenter_past_limit:
#if RTS_WITH_TOTALS
    ldrb    r3, [r2, #IS_SUMMING]
    cmp     r3, #0
    beq     .Lenter_slowly
    str     r12, [sp, #SAVED_RETURN]
    strd    r10, r11, [r7, #CALL_BYTES]!
    str     r7, [r6]
    mov     r4, r1
    mov     r1, r7
    bl      rts_totals_enter
    msr     cpsr_fsc, r4
    pop     {r0-r12, pc}
#endif
.Lenter_slowly:
    cmp     r0, #0
    beq     .Lentered
    call_slowly rts_shadow_enter_slowly, r11, r1, r10
    cmp     r3, #0
    beq     .Lentered
    b       .Lenter
    .size rts_entry_probe, . - rts_entry_probe

    @ An unwinder looks up the instruction before a return address.
    .fnstart
    .personality rts_unwind_through_exit_probe
    nop
    .global rts_exit_probe
    .type rts_exit_probe, %function
rts_exit_probe:
    push    {r0-r6, lr}                 @ lr's place becomes the address to return to
    mrs     r1, cpsr
    cpsid   if
.Lreturn:
    mrc     p15, 0, r2, c13, c0, 2
    ldm     r2, {r3-r6}                 @ head, limit, epoch, shadow
    cmp     r3, r4
    bhs     .Lreturn_past_limit
    ldr     r4, [r6]
    ldr     r0, [r4, #4]
    subs    r0, sp, r0                  @ 0, which is also a return's word
    bne     .Lreturn_slowly
    stamp   lr, r0
    subs    r0, r0, r5
    bne     .Lreturn_in_new_epoch
    stmia   r3!, {r0, lr}
    str     r3, [r2]
    ldr     r3, [r4], #-CALL_BYTES
    str     r4, [r6]
.Lreturned:
    str     r3, [sp, #EXIT_FRAME - 4]
    msr     cpsr_fsc, r1
    pop     {r0-r6, pc}

.Lreturn_in_new_epoch:
    add     r5, r5, r0
    call_slowly rts_shadow_note_epoch, lr, r5, r5
    b       .Lreturn
.Lreturn_past_limit:
#if RTS_WITH_TOTALS
    ldrb    r3, [r2, #IS_SUMMING]
    ldr     r0, [r6]
    ldrd    r4, r5, [r0]
    cmp     r5, sp
    cmpeq   r3, #1
    bne     .Lreturn_slowly
    str     r4, [sp, #EXIT_FRAME - 4]
    sub     r3, r0, #CALL_BYTES
    str     r3, [r6]
    mov     r4, r1
    mov     r5, r12
    mov     r1, r2
    bl      rts_totals_return
    mov     r12, r5
    msr     cpsr_fsc, r4
    pop     {r0-r6, pc}
#endif
.Lreturn_slowly:
    mov     r4, sp
    call_slowly rts_shadow_return_slowly, r4, r1, r1
    cmp     r3, #0
    beq     .Lreturn
    b       .Lreturned
    .size rts_exit_probe, . - rts_exit_probe
    .fnend

/* What rtscope instrument needs to know. It fills in the count, and appends the stubs. */
    .section .rts_stubs, "ax"
    .global rts_probe_count
    .type rts_probe_count, %object
rts_probe_count:
    .word   0
    .size rts_probe_count, 4
    .word   rts_entry_probe, rts_code_start, rts_stubs_end, rts_kernel_start, rts_kernel_end
    .weak   rts_stubs_end, rts_kernel_start, rts_kernel_end
