/* Functions that are hard to probe, in both instruction sets. Each takes a number in r0. */
    .syntax unified

    .macro function name, set
    .balign 4
    .\set
    .global \name\()_\set
    .type \name\()_\set, %function
\name\()_\set:
    .endm

    .macro end name, set
    .size \name\()_\set, . - \name\()_\set
    .endm

    .macro functions set
    function literal, \set
    ldr     r1, 1f
    adds    r0, r0, r1
    bx      lr
    .balign 4
1:  .word   0x12340000
    end literal, \set

    function literal_pair, \set
    ldrd    r2, r3, 1f
    mla     r0, r0, r2, r3
    bx      lr
    .balign 4
1:  .word   3, 5
    end literal_pair, \set

    function literal_float, \set
    vldr    d0, 1f
    vmov    r1, r2, d0
    adds    r0, r0, r2
    bx      lr
    .balign 8
1:  .word   0, 77
    end literal_float, \set

    function address, \set
    adr     r1, 1f
    ldrb    r0, [r1, r0]
    bx      lr
    .balign 4
1:  .byte   9, 8, 7, 6
    end address, \set

    function condition, \set
    cmp     r0, #1
    itte    gt
    addgt   r0, r0, #10
    lslgt   r0, r0, #1
    movle   r0, #7
    bx      lr
    end condition, \set

    function branch, \set
    cmp     r0, #2
    beq     1f
    adds    r0, r0, #50
1:  bx      lr
    end branch, \set

    @ It loops back to its very first instruction.
    function loop, \set
1:  adds    r0, r0, #3
    cmp     r0, #100
    blt     1b
    bx      lr
    end loop, \set

    function call_first, \set
    push    {r4, lr}
    bl      literal_\set
    adds    r0, r0, #1
    pop     {r4, pc}
    end call_first, \set

    function runs_on, \set
    adds    r0, r0, #1
    lsls    r0, r0, #2
    end runs_on, \set
    function run_into, \set
    adds    r0, r0, #2
    lsls    r0, r0, #1
2:  adds    r0, r0, #4
    bx      lr
    end run_into, \set

    function jumps_inside, \set
    adds    r0, r0, #9
    b       2b
    end jumps_inside, \set

    function empty, \set
    bx      lr
    end empty, \set

    @ Sets every flag from r0, calls a function that keeps them, and returns them with r12 and r3.
    function flags, \set
    push    {r4, lr}
    lsl     r0, r0, #30
    orr     r0, r0, #0x08000000
    orr     r0, r0, #0x00050000
    msr     APSR_nzcvqg, r0
    mov     r12, #0x40
    mov     r3, #2
    bl      empty_\set
    mrs     r0, APSR
    lsr     r0, r0, #16
    add     r0, r0, r12, lsl #16
    add     r0, r0, r3, lsl #24
    pop     {r4, pc}
    end flags, \set

    function reads_link, \set
    mov     r0, lr
    ubfx    r0, r0, #0, #20
    bx      lr
    end reads_link, \set

    function jumps_to_reader, \set
    adds    r0, r0, #1
    b       reads_link_\set
    end jumps_to_reader, \set

    function reads_pc, \set
    mov     r1, pc
    uxth    r0, r1
    bx      lr
    end reads_pc, \set

    @ It uses the link register for data when it jumps to the other's entry.
    function lends_frame, \set
    push    {r4, lr}
    mov     lr, #5
    b       borrows_frame_\set
    end lends_frame, \set

    function borrows_frame, \set
    add     r0, r0, #1
    add     r0, r0, lr
    pop     {r4, pc}
    end borrows_frame, \set
    .endm

    .text
    functions arm
    functions thumb

    function zero_test, thumb
    cbz     r0, 1f
    adds    r0, r0, #5
    bx      lr
1:  movs    r0, #99
    bx      lr
    end zero_test, thumb

    function entered_early, thumb
    adds    r0, r0, #1
3:  adds    r0, r0, #2
    bx      lr
    end entered_early, thumb

    function enters_early, thumb
    lsls    r0, r0, #4
    b       3b
    end enters_early, thumb

    @ No padding follows it.
    function crowded, thumb
    bx      lr
    end crowded, thumb
    .type neighbour_thumb, %function
neighbour_thumb:
    adds    r0, r0, #1
    bx      lr
    end neighbour, thumb

    @ The linker puts a veneer in between.
    function changes_set, thumb
    adds    r0, r0, #1
    b.w     literal_arm
    end changes_set, thumb

    @ What looks like a call is a table's entry.
    function has_data, arm
    ldr     r1, 1f
    eor     r0, r0, r1
    bx      lr
1:  .word   0xebfffff0
    end has_data, arm
