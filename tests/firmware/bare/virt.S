/* Nothing of reef or of a C library: two coroutines, a system call and a device, on one A15. */
#include "macros.inc"

    .arch_extension virt
    .text
    .balign 32
vectors:
    b       _start
    b       .
    b       on_svc
    .rept 5
    b       .
    .endr

    function _start
    ldr     sp, =boot_stack
    adr     r0, vectors
    mcr     p15, 0, r0, c12, c0, 0
    cps     #0x1f
    ldr     sp, =main_stack
    bl      main
    ldr     r0, =0x84000008
    hvc     #0
    done _start

    function main
    push    {r4, lr}
    mov     r4, #100
1:  bl      say_dot
    bl      copy_ten
    ldr     r3, =in_thumb
    blx     r3
    svc     #0
    ldr     r0, =main_saved
    ldr     r1, =other_saved
    bl      swap
    subs    r4, r4, #1
    bne     1b
    pop     {r4, pc}
    done main

/* 6 instructions, which QEMU leaves at the store. */
    function say_dot
    mov     r0, #0x09000000
    mov     r1, #'.'
    str     r1, [r0]
    nop
    nop
    bx      lr
    done say_dot

/* 44 instructions, with 10 loads, 10 stores and 10 branches that are taken. */
    function copy_ten
    movw    r0, #:lower16:buffer
    movt    r0, #:upper16:buffer
    mov     r1, #10
1:  ldr     r2, [r0, #4]
    str     r2, [r0], #4
    subs    r1, r1, #1
    bne     1b
    bx      lr
    done copy_ten

    function on_svc
    push    {r4, lr}
    bl      three
    ldm     sp!, {r4, pc}^
    done on_svc

    function three
    nop
    nop
    bx      lr
    done three

    function swap
    push    {r4-r11, lr}
    str     sp, [r0]
    ldr     sp, [r1]
    pop     {r4-r11, pc}
    done swap

    function coroutine
1:  bl      three
    ldr     r0, =other_saved
    ldr     r1, =main_saved
    bl      swap
    b       1b
    done coroutine

    function never_called
    bx      lr
    done never_called
    .ltorg

/* 3 instructions and a tail call. */
    .thumb
    function in_thumb
    cmp     r0, r0
    it      eq
    beq.w   tail
    done in_thumb

/* 4 instructions, the third of which lies across a page's end. */
    .balign 4096
    .space  4090
    .type tail, %function
tail:
    nop
    nop
    add.w   r0, r0, #1
    bx      lr
    done tail

    .data
    .balign 8
    .space  1024
first_frame:
    .space  32
    .word   coroutine
other_saved:
    .word   first_frame
main_saved:
    .word   0
buffer:
    .space  48
    .space  1024
boot_stack:
    .space  1024
main_stack:
