/* QEMU's virt board with its default 128 MiB. */
ENTRY(arch_reset)

board_devices_start = 0x08000000;
board_devices_end = 0x0a100000;
board_ram_start = 0x40000000;
board_ram_end = 0x48000000;
board_stacks_start = 0x50000000;

PHDRS
{
    code PT_LOAD FLAGS(5);
    data PT_LOAD FLAGS(6);
    stubs PT_LOAD FLAGS(5);
    zeroed PT_LOAD FLAGS(6);
    tls PT_TLS;
    note PT_NOTE;
}

SECTIONS
{
    . = 0x40010000;
    .text : {
        rts_code_start = .;
        *(EXCLUDE_FILE(*/system-*/*.o) .text EXCLUDE_FILE(*/system-*/*.o) .text.*)
        /* rtscope instrument leaves these alone unless it is asked. */
        rts_kernel_start = .;
        *(.text .text.*)
        rts_kernel_end = .;
    } :code
    rts_no_probe : { *(rts_no_probe) }
    .note.gnu.build-id : {
        rts_build_id_note = .;
        *(.note.gnu.build-id)
    } :code :note
    .rodata : { *(.rodata .rodata.*) } :code
    .ARM.extab : { *(.ARM.extab .ARM.extab.*) }
    .ARM.exidx : {
        __exidx_start = .;
        *(.ARM.exidx .ARM.exidx.*)
        __exidx_end = .;
    }

    . = ALIGN(4096);
    .init_array : {
        __init_array_start = .;
        KEEP(*(.preinit_array))
        KEEP(*(SORT_BY_INIT_PRIORITY(.init_array.*)))
        KEEP(*(.init_array))
        __init_array_end = .;
    } :data
    .fini_array : {
        __fini_array_start = .;
        KEEP(*(SORT_BY_INIT_PRIORITY(.fini_array.*)))
        KEEP(*(.fini_array))
        __fini_array_end = .;
    }
    .data : { *(.data .data.*) }
    .tdata : ALIGN(64) {
        reef_tls_start = .;
        *(.tdata .tdata.*)
        reef_tls_data_end = .;
    } :data :tls
    .tbss : ALIGN(64) { *(.tbss .tbss.*) } :data :tls
    reef_tls_bytes = ADDR(.tbss) + SIZEOF(.tbss) - reef_tls_start;
    reef_tls_alignment = MAX(ALIGNOF(.tdata), ALIGNOF(.tbss));

    /* rtscope instrument grows this segment into the gap after it. */
    .rts_stubs : ALIGN(4096) { KEEP(*(.rts_stubs)) } :stubs
    . += DEFINED(rts_stubs_bytes) ? rts_stubs_bytes : 4M;
    rts_stubs_end = .;
    rts_code_end = rts_stubs_end;

    .bss : ALIGN(32) {
        __bss_start__ = .;
        *(.bss .bss.* COMMON .rts_rtt)
        . = ALIGN(32);
        __bss_end__ = .;
    } :zeroed
    /* In no segment, so that a reset leaves it as it is. */
    .noinit (NOLOAD) : ALIGN(32) { *(.noinit) } :NONE
    board_surviving_start = ADDR(.noinit);
    board_surviving_end = ADDR(.noinit) + SIZEOF(.noinit);
    reef_heap_start = ALIGN(32);
    reef_heap_end = board_ram_end;
    ASSERT(. < board_ram_end, "the image does not fit the board's 128 MiB")

    /* For the host: how to start the image, and where the agent reads the clock. */
    .rts_board 0 (INFO) : { KEEP(*(.rts_board)) }
    .rts_stamps 0 (INFO) : { *(.rts_stamps) }
    .rts_sum_stamps 0 (INFO) : { *(.rts_sum_stamps) }
    .rts_clocks 0 (INFO) : { KEEP(*(.rts_clocks)) }
}
