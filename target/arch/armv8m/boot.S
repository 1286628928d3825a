/* Reset, for every core. */
#include "priorities.h"

    .syntax unified
    .thumb

    .equ BOOT_STACK_SHIFT, 13
    .equ USE_PROCESS_STACK, 2

    .section .text.boot, "ax"
    .global arch_reset
    .type arch_reset, %function
arch_reset:
    movs    r0, #ARCH_KERNEL_CEILING
    msr     basepri, r0
    ldr     r4, =board_core_number_register
    ldr     r4, [r4]

    @ Until it has a stack for handlers, the core has its stack for faults.
    ldr     r0, =arch_fault_stacks
    add     r0, r0, r4, lsl #BOOT_STACK_SHIFT
    add     r1, r0, #1 << BOOT_STACK_SHIFT
    add     r0, r0, r4, lsl #3
    msr     msp, r1
    msr     msplim, r0

    ldr     r0, =boot_stacks
    add     r0, r0, r4, lsl #BOOT_STACK_SHIFT
    add     r1, r0, #1 << BOOT_STACK_SHIFT
    msr     psp, r1
    msr     psplim, r0
    movs    r0, #USE_PROCESS_STACK
    msr     control, r0
    isb

    cbnz    r4, 5f
    ldr     r0, =board_data_start
    ldr     r1, =board_data_end
    ldr     r2, =board_data_image
    b       2f
1:  ldm     r2!, {r3, r5}
    stm     r0!, {r3, r5}
2:  cmp     r0, r1
    blo     1b

    ldr     r0, =__bss_start__
    ldr     r1, =__bss_end__
    movs    r2, #0
    movs    r3, #0
3:  .rept 4
    stm     r0!, {r2, r3}
    .endr
    cmp     r0, r1
    blo     3b

5:  bl      arch_map_memory
    b       reef_boot
    .ltorg
    .size arch_reset, . - arch_reset

    @ Each of the first becomes the stack of its core's idle thread.
    .bss
    .balign 32
boot_stacks:
    .space REEF_CORES << BOOT_STACK_SHIFT
    .global arch_fault_stacks
arch_fault_stacks:
    .space REEF_CORES << BOOT_STACK_SHIFT
