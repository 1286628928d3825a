/* Two tasks that SysTick and PendSV take turns with, on a Cortex-M3. */
#include "macros.inc"

    .thumb
    .text
    .word   main_stack, _start
    .space  4 * 12
    .word   on_pendsv, on_systick

    function _start
    ldr     r0, =scratch_stack
    msr     psp, r0
    ldr     r0, =0xe000ed20
    ldr     r1, =0x00ff0000
    str     r1, [r0]
    ldr     r0, =0xe000e010
    movs    r1, #250
    str     r1, [r0, #4]
    movs    r1, #7
    str     r1, [r0]
1:  b       1b
    done _start

    function on_systick
    ldr     r0, =0xe000ed04
    mov     r1, #1 << 28
    str     r1, [r0]
    bx      lr
    done on_systick

    function on_pendsv
    mrs     r0, psp
    stmdb   r0!, {r4-r11}
    ldr     r1, =waiting
    ldr     r2, [r1]
    ldr     r3, [r1, #4]
    cbz     r3, 1f
    mov     r0, r3
1:  str     r0, [r1]
    movs    r3, #0
    str     r3, [r1, #4]
    ldmia   r2!, {r4-r11}
    msr     psp, r2
    mvn     lr, #2
    bx      lr
    done on_pendsv

    function short_task
    movw    r4, #1000
1:  bl      run_102
    subs    r4, r4, #1
    bne     1b
2:  b       2b
    done short_task

    function long_task
    movw    r4, #3000
1:  bl      run_102
    subs    r4, r4, #1
    bne     1b
    movs    r0, #0x18
    ldr     r1, =0x20026
    bkpt    0xab
    done long_task

    function run_102
    movs    r0, #50
1:  subs    r0, r0, #1
    bne     1b
    bx      lr
    done run_102

    .macro task name, entry
    .balign 8
    .space  512
\name:
    .space  4 * 14
    .word   \entry, 1 << 24
    .endm

    .data
    task    short_frame, short_task
    task    long_frame, long_task
waiting:
    .word   short_frame, long_frame
    .space  512
scratch_stack:
    .space  512
main_stack:
