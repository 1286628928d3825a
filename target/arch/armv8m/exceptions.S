/* Interrupt entry and the context switch. */
#include "priorities.h"

    .syntax unified
    .thumb
    .fpu fpv5-sp-d16
    @ They run only for a thread that has used floating point.

    .equ FAULT_STACK_SHIFT, 13
    .equ FRAME_BYTES, 32
    .equ THUMB, 1 << 24
    @ Bits of an exception's return value, and of CONTROL.
    .equ TO_THREAD, 1 << 3
    .equ PLAIN_FRAME, 1 << 4
    .equ USES_FLOATING_POINT, 1 << 2

    .macro function name
    .section .text.\name, "ax"
    .global \name
    .type \name, %function
\name:
    .endm

    .macro core_number register
    mrs     \register, msplim
    ubfx    \register, \register, #3, #2
    .endm

    .macro find_frame
    tst     lr, #4
    ite     eq
    mrseq   r0, msp
    mrsne   r0, psp
    .endm

/* Nothing resumes after a fault, so no register is kept. The old stack may be what faulted. */
    function arch_fault_entry
    find_frame
    core_number r1
    ldr     r2, =arch_fault_stacks
    add     r2, r2, r1, lsl #FAULT_STACK_SHIFT
    add     r3, r2, #1 << FAULT_STACK_SHIFT
    lsls    r1, r1, #3
    msr     msplim, r1
    msr     msp, r3
    b       arch_handle_fault
    .ltorg
    .size arch_fault_entry, . - arch_fault_entry

/* reef switches threads in plain calls, on their own stacks. So the outermost handler does not
 * return to the thread, but to arch_leave_irq, through a second frame on top of the thread's. */
    function arch_irq_entry
    movs    r0, #ARCH_KERNEL_CEILING
    msr     basepri, r0
    find_frame
    push    {r4, lr}
    bl      reef_handle_irq
    pop     {r4, lr}
    tst     lr, #TO_THREAD
    bne     1f
    movs    r0, #0
    msr     basepri, r0
    bx      lr

    @ The frame only has room for the floating-point registers until one is touched.
1:  tst     lr, #PLAIN_FRAME
    it      eq
    vmoveq  r0, s0
    mrs     r0, psp
    subs    r0, #FRAME_BYTES
    @ A write to the process stack pointer is not held against its limit.
    mrs     r1, psplim
    cmp     r0, r1
    blo     2f
    ldr     r1, =arch_leave_irq
    bic     r1, r1, #1
    mov     r2, #THUMB
    str     lr, [r0]
    strd    r1, r2, [r0, #24]
    msr     psp, r0
    orr     lr, lr, #PLAIN_FRAME
    bx      lr
2:  adds    r0, #FRAME_BYTES
    b       arch_handle_overflow
    .ltorg
    .size arch_irq_entry, . - arch_irq_entry

/* In thread mode, with interrupts masked and the handler's return value in r0. */
    function arch_leave_irq
    push    {r0, r1}
    tst     r0, #PLAIN_FRAME
    it      eq
    vpusheq {s16-s31}
    push    {r0, r1}
    bl      reef_leave_irq
    pop     {r0, r1}
    tst     r0, #PLAIN_FRAME
    it      eq
    vpopeq  {s16-s31}
    pop     {r0, r1}
    @ So that the call pushes a plain frame.
    mrs     r1, control
    bic     r1, r1, #USES_FLOATING_POINT
    msr     control, r1
    isb
    svc     #0
    .size arch_leave_irq, . - arch_leave_irq

/* Drops its own frame, and returns through the one below. */
    function arch_supervisor_entry
    find_frame
    ldr     r1, [r0, #24]
    ldr     r2, =arch_leave_irq_end
    cmp     r1, r2
    bne     arch_fault_entry
    ldr     lr, [r0], #FRAME_BYTES
    msr     psp, r0
    movs    r0, #0
    msr     basepri, r0
    bx      lr
    .ltorg
    .size arch_supervisor_entry, . - arch_supervisor_entry

    .section .text.arch_leave_irq, "ax"
arch_leave_irq_end:

/* void arch_context_switch(struct arch_context *from, const struct arch_context *to)
 * The frame is struct switch_frame in context.c, and under it any floating-point registers. */
    function arch_context_switch
    mrs     r2, control
    tst     r2, #USES_FLOATING_POINT
    beq     1f
    vmrs    r3, fpscr
    vpush   {s16-s31}
    push    {r2, r3}
1:  mrs     r3, psplim
    push    {r2-r11, lr}
    str     sp, [r0]

    ldr     r3, [r1, #4]
    core_number r0
    ldr     r2, =arch_running + 4
    str     r3, [r2, r0, lsl #3]
    ldr     r2, [r1]
    movs    r0, #0
    msr     psplim, r0
    mov     sp, r2
    pop     {r2-r12}
    msr     psplim, r3
    msr     control, r2
    isb
    tst     r2, #USES_FLOATING_POINT
    beq     2f
    pop     {r2, r3}
    vpop    {s16-s31}
    vmsr    fpscr, r3
2:  mov     lr, #0                      @ a new thread has no caller
    bx      r12
    .ltorg
    .size arch_context_switch, . - arch_context_switch

/* The compiler expects it to change only r0, ip, lr and the flags. */
    function __aeabi_read_tp
    push    {r1, lr}
    mrs     r1, basepri
    movs    r0, #ARCH_KERNEL_CEILING
    msr     basepri_max, r0
    core_number r0
    ldr     lr, =arch_running + 4
    ldr     r0, [lr, r0, lsl #3]
    msr     basepri, r1
    pop     {r1, pc}
    .ltorg
    .size __aeabi_read_tp, . - __aeabi_read_tp
