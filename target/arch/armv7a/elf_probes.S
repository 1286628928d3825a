/* The quick ways of the probes that rtscope instrument writes into an image. They are assembly
 * because they must keep every register and flag. shadow.h explains the shadow stack.
 *
 * A probed function's first instructions are replaced by a branch to its stub:
 *     push {r0, lr};  ldr r0, =WORD;  bl rts_entry_probe;  pop {r0, lr};  the displaced code */
    .syntax unified
    .arm

    .equ EXIT_FRAME, 32                 @ RTS_PORT_EXIT_FRAME_BYTES
    .equ ENTRY_FRAME, 44
    .equ STUB_FRAME, 8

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
    push    {r1-r10, lr}
    mrs     r1, cpsr
    cpsid   i
.Lenter:
    mrc     p15, 0, r2, c13, c0, 2
    ldm     r2, {r3-r6}                 @ head, limit, epoch, shadow
    cmp     r4, r3
    ldm     r6, {r4, r7, r8}            @ top, last, stack_base
    add     r9, sp, #KEY
    cmphi   r7, r4
    cmphi   r9, r8
    ldr     r8, [sp, #SAVED_RETURN]
    bls     .Lenter_slowly
    ldr     r7, [r4, #4]
    adr     r10, rts_exit_probe
    cmp     r8, r10                     @ only a tail call may have the top call's stack pointer
    addeq   r7, r7, #1
    cmp     r7, r9
    bls     .Lenter_slowly
    str     r10, [sp, #SAVED_RETURN]
    stamp   r7, r10
    cmp     r10, r5
    bne     .Lenter_in_new_epoch
    stmia   r3!, {r0, r7}
    str     r3, [r2]
    strd    r8, r9, [r4, #8]!
    str     r4, [r6]
.Lentered:
    msr     cpsr_fsc, r1
    pop     {r1-r10, pc}

.Lenter_in_new_epoch:
    str     r8, [sp, #SAVED_RETURN]
    call_slowly rts_shadow_note_epoch, r7, r10, r10
    b       .Lenter
.Lenter_slowly:
    call_slowly rts_shadow_enter_slowly, r9, r1, r8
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
    cpsid   i
.Lreturn:
    mrc     p15, 0, r2, c13, c0, 2
    ldm     r2, {r3-r6}                 @ head, limit, epoch, shadow
    cmp     r3, r4
    bhs     .Lreturn_slowly
    ldr     r4, [r6]
    ldr     r0, [r4, #4]
    subs    r0, sp, r0                  @ 0, which is also a return's word
    bne     .Lreturn_slowly
    stamp   lr, r0
    subs    r0, r0, r5
    bne     .Lreturn_in_new_epoch
    stmia   r3!, {r0, lr}
    str     r3, [r2]
    ldr     r3, [r4], #-8
    str     r4, [r6]
.Lreturned:
    str     r3, [sp, #EXIT_FRAME - 4]
    msr     cpsr_fsc, r1
    pop     {r0-r6, pc}

.Lreturn_in_new_epoch:
    add     r5, r5, r0
    call_slowly rts_shadow_note_epoch, lr, r5, r5
    b       .Lreturn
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
