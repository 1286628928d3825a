/* Tells the agent of setjmp and longjmp, which the linker's --wrap sends here. In assembly, because
 * setjmp must see its caller's registers and stack. */
    .syntax unified
    .arm

    @ newlib keeps r4 to r11 before it.
    .equ JMP_BUF_SP, 32

    .macro wrap name
    .section .text.__wrap_\name, "ax"
    .global __wrap_\name
    .type __wrap_\name, %function
__wrap_\name:
    push    {r0-r2, lr}
    ldr     r1, [r0, #JMP_BUF_SP]
    bl      rts_note_\name
    pop     {r0-r2, lr}
    b       __real_\name
    .size __wrap_\name, . - __wrap_\name
    .endm

    wrap setjmp
    wrap longjmp
