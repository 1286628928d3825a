/* The vector table, interrupt entry and the context switch. */
    .syntax unified
    .arm

    .equ MODE_SVC, 0x13
    .equ FAULT_STACK_SHIFT, 13

    .section .text.arch_vectors, "ax"
    .balign 32
    .global arch_vectors
    .type arch_vectors, %function
arch_vectors:
    b       .
    b       1f
    b       2f
    b       3f
    b       4f
    b       .
    b       arch_irq_entry
#if RTS_ENABLED
    b       rts_sampler_entry
#else
    b       .
#endif
    .irp vector, 1, 2, 3, 4
\vector:
    mov     r0, #\vector
    b       arch_fault_entry
    .endr
    .size arch_vectors, . - arch_vectors

/* Nothing resumes after a fault, so no register is kept. The old stack may be what faulted. */
    .type arch_fault_entry, %function
arch_fault_entry:
    mov     r1, lr
    mrs     r2, spsr
    cpsid   if, #MODE_SVC
    mrc     p15, 0, r3, c0, c0, 5
    and     r3, r3, #0xff
    ldr     r4, =fault_stacks + (1 << FAULT_STACK_SHIFT)
    add     sp, r4, r3, lsl #FAULT_STACK_SHIFT
    b       arch_handle_exception
    .size arch_fault_entry, . - arch_fault_entry

/* Saves what a C function may clobber on the interrupted stack, floating point included. The
 * outermost handler moves to the core's own stack, and moves back before it may switch threads. */
    .type arch_irq_entry, %function
arch_irq_entry:
    .cfi_sections .debug_frame
    .cfi_startproc
    .cfi_undefined lr                   @ a handler is a root of its own
    sub     lr, lr, #4
    srsdb   sp!, #MODE_SVC
    cps     #MODE_SVC
    push    {r0-r12, lr}
    mov     r4, sp
    bic     sp, sp, #7
    vpush   {d0-d7}
    vpush   {d16-d31}
    vmrs    r5, fpscr
    mov     r6, sp

    mrc     p15, 0, r0, c0, c0, 5
    and     r0, r0, #0xff
    ldr     r7, =arch_irq_stack_tops
    add     r7, r7, r0, lsl #2
    ldr     r8, [r7]                    @ 0 while the stack is in use
    movs    r0, r8
    movne   sp, r8
    mov     r0, #0
    str     r0, [r7]
    vmsr    fpscr, r0

    mov     r0, r4
    bl      reef_handle_irq

    str     r8, [r7]
    mov     sp, r6
    cmp     r8, #0
    blne    reef_leave_irq

    vmsr    fpscr, r5
    vpop    {d16-d31}
    vpop    {d0-d7}
    mov     sp, r4
    pop     {r0-r12, lr}
    clrex
    rfeia   sp!
    .cfi_endproc
    .ltorg
    .size arch_irq_entry, . - arch_irq_entry

/* void arch_context_switch(struct arch_context *from, const struct arch_context *to)
 * The frame is struct switch_frame in context.c. */
    .section .text.arch_context_switch, "ax"
    .global arch_context_switch
    .type arch_context_switch, %function
arch_context_switch:
    vmrs    r3, fpscr
    push    {r3-r11, lr}
    vpush   {d8-d15}
    str     sp, [r0]
    ldm     r1, {r2, r3}
    mov     sp, r2
    mcr     p15, 0, r3, c13, c0, 3      @ TPIDRURO
    vpop    {d8-d15}
    pop     {r3-r11, r12}
    vmsr    fpscr, r3
    mov     lr, #0                      @ a new thread has no caller
    bx      r12
    .size arch_context_switch, . - arch_context_switch

    .bss
    .balign 8
fault_stacks:
    .space REEF_CORES << FAULT_STACK_SHIFT
