/* Reset, for the first core and for those that PSCI starts. */
    .syntax unified
    .arm

    .equ MODE_SVC, 0x13
    .equ BOOT_STACK_SHIFT, 13
    /* Table walks are shareable and write-back cacheable, like the memory that holds the tables. */
    .equ TTBR_ATTRIBUTES, 0x6a
    .equ SCTLR_MMU_AND_CACHES, (1 << 0) | (1 << 2) | (1 << 11) | (1 << 12)
    /* Alignment checks, high vectors, remapped attributes, the access flag, Thumb exceptions. */
    .equ SCTLR_UNWANTED, (1 << 1) | (1 << 13) | (1 << 28) | (1 << 29) | (1 << 30)

    .weak rts_core_off

    .section .text.boot, "ax"
    .global arch_reset
    .type arch_reset, %function
arch_reset:
    cpsid   if, #MODE_SVC
    ldr     r0, =rts_core_off
    mcr     p15, 0, r0, c13, c0, 2      @ TPIDRURW: probes are harmless from here on
    ldr     r0, =arch_vectors
    mcr     p15, 0, r0, c12, c0, 0      @ VBAR
    mov     r0, #0
    mcr     p15, 0, r0, c13, c0, 4      @ TPIDRPRW: no thread yet

    mrc     p15, 0, r4, c0, c0, 5       @ MPIDR
    and     r4, r4, #0xff
    ldr     r0, =boot_stacks + (1 << BOOT_STACK_SHIFT)
    add     sp, r0, r4, lsl #BOOT_STACK_SHIFT

    mov     r0, #0xf << 20
    mcr     p15, 0, r0, c1, c0, 2       @ CPACR: allow floating point
    isb
    mov     r0, #1 << 30
    vmsr    fpexc, r0

#if RTS_ENABLED
    @ Reset leaves these unknown, and a stray overflow would interrupt for ever.
    mvn     r0, #0
    mcr     p15, 0, r0, c9, c14, 2      @ PMINTENCLR
    mcr     p15, 0, r0, c9, c12, 2      @ PMCNTENCLR
    mcr     p15, 0, r0, c9, c12, 3      @ PMOVSR
#endif

    cmp     r4, #0
    bne     2f
    ldr     r0, =__bss_start__
    ldr     r1, =__bss_end__
    vmov.i8 q0, #0
    vmov.i8 q1, #0
1:  vstm    r0!, {d0-d3}
    cmp     r0, r1
    blo     1b
    bl      arch_map_memory

    @ The other cores touch no memory before this point, so their view of it is coherent.
2:  mov     r0, #0
    mcr     p15, 0, r0, c8, c7, 0       @ TLBIALL
    mcr     p15, 0, r0, c7, c5, 0       @ ICIALLU
    mcr     p15, 0, r0, c2, c0, 2       @ TTBCR: short descriptors, one table
    ldr     r0, =arch_section_table + TTBR_ATTRIBUTES
    mcr     p15, 0, r0, c2, c0, 0       @ TTBR0
    mov     r0, #1
    mcr     p15, 0, r0, c3, c0, 0       @ DACR: check permissions in domain 0
    dsb
    isb
    mrc     p15, 0, r0, c1, c0, 0       @ SCTLR
    ldr     r1, =SCTLR_UNWANTED
    bic     r0, r0, r1
    ldr     r1, =SCTLR_MMU_AND_CACHES
    orr     r0, r0, r1
    mcr     p15, 0, r0, c1, c0, 0
    isb
    b       reef_boot
    .ltorg
    .size arch_reset, . - arch_reset

    @ Each becomes the stack of its core's idle thread.
    .bss
    .balign 8
boot_stacks:
    .space REEF_CORES << BOOT_STACK_SHIFT
