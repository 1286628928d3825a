/* Functions of a known number of instructions, their return included. */
    .syntax unified
#ifdef __thumb__
    .thumb
#endif

    .macro function name
    .section .text.\name, "ax"
    .balign 4
    .global \name
    .type \name, %function
\name:
    .endm

    .macro straight count
    function run_\count
    .rept \count - 1
    add     r0, r0, #1
    .endr
    bx      lr
    .size run_\count, . - run_\count
    .endm

    .macro looping count
    function run_\count
    movw    r0, #(\count - 2) / 2
1:  subs    r0, r0, #1
    bne     1b
    bx      lr
    .size run_\count, . - run_\count
    .endm

    straight 5
    straight 20
    straight 100
    looping 1000
    looping 100000

/* 3 instructions for each of r0 calls, and 3 more. */
    function call_tiny
    push    {r4, lr}
    mov     r4, r0
1:  bl      tiny
    subs    r4, r4, #1
    bne     1b
    pop     {r4, pc}
    .size call_tiny, . - call_tiny

/* 3 instructions. */
    function tiny
    nop
    nop
    bx      lr
    .size tiny, . - tiny
