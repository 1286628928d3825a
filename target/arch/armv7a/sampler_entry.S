/* The fast interrupt, which takes samples. It leaves the interrupt controller alone: the handler
 * puts its source off until later, and the request is gone. */
    .syntax unified
    .arm

    .equ MODE_FIQ, 0x11
    .equ MODE_SVC, 0x13
    .equ STACK_SHIFT, 11
    .equ PLACE_BYTES, 32                @ struct rts_place, rounded up

    .section .text.rts_sampler_entry, "ax"
    .global rts_sampler_entry
    .type rts_sampler_entry, %function
rts_sampler_entry:
    mrc     p15, 0, r8, c0, c0, 5
    and     r8, r8, #0xff
    ldr     sp, =stacks + (1 << STACK_SHIFT)
    add     sp, sp, r8, lsl #STACK_SHIFT
    sub     lr, lr, #4
    push    {r0-r4, lr}
    sub     sp, sp, #PLACE_BYTES
    mov     r0, lr
    cps     #MODE_SVC
    mov     r1, sp
    mov     r2, r7
    mov     r3, r11
    mov     r4, lr
    cps     #MODE_FIQ
    stm     sp, {r0-r4}
    mov     r0, sp
    bl      rts_sampler_interrupt
    add     sp, sp, #PLACE_BYTES
    clrex
    ldm     sp, {r0-r4, pc}^
    .ltorg
    .size rts_sampler_entry, . - rts_sampler_entry

    .bss
    .balign 8
stacks:
    .space RTS_CORES << STACK_SHIFT
