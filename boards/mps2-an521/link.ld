/* The AN521 board at its Secure addresses. Code stays where it is loaded, as in flash. */
ENTRY(arch_reset)

MEMORY
{
    code (rx) : ORIGIN = 0x10000000, LENGTH = 4M
    ram (rwx) : ORIGIN = 0x38000000, LENGTH = 4M
    far_ram (rw) : ORIGIN = 0x80000000, LENGTH = 16M
}

board_code_start = ORIGIN(code);
board_code_end = ORIGIN(code) + LENGTH(code);
board_ram_start = ORIGIN(ram);
board_ram_end = ORIGIN(ram) + LENGTH(ram);
board_far_ram_start = ORIGIN(far_ram);
board_far_ram_end = ORIGIN(far_ram) + LENGTH(far_ram);
board_devices_start = 0x50000000;
board_devices_end = 0x60000000;
board_core_number_register = 0x5001f000;

PHDRS
{
    code PT_LOAD FLAGS(5);
    data PT_LOAD FLAGS(7);
    stubs PT_LOAD FLAGS(5);
    tls PT_TLS;
    note PT_NOTE;
}

SECTIONS
{
    .vectors : { KEEP(*(.vectors)) } >code :code
    .text : {
        rts_code_start = .;
        *(EXCLUDE_FILE(*/system-*/*.o) .text EXCLUDE_FILE(*/system-*/*.o) .text.*)
        /* rtscope instrument leaves these alone unless it is asked. */
        rts_kernel_start = .;
        *(.text .text.*)
        rts_kernel_end = .;
    } >code
    rts_no_probe : { *(rts_no_probe) } >code
    .note.gnu.build-id : {
        rts_build_id_note = .;
        *(.note.gnu.build-id)
    } >code :code :note
    .rodata : { *(.rodata .rodata.* .got .got.plt) } >code :code
    .ARM.extab : { *(.ARM.extab .ARM.extab.*) } >code
    .ARM.exidx : {
        __exidx_start = .;
        *(.ARM.exidx .ARM.exidx.*)
        __exidx_end = .;
    } >code
    .init_array : {
        __init_array_start = .;
        KEEP(*(.preinit_array))
        KEEP(*(SORT_BY_INIT_PRIORITY(.init_array.*)))
        KEEP(*(.init_array))
        __init_array_end = .;
    } >code
    .fini_array : {
        __fini_array_start = .;
        KEEP(*(SORT_BY_INIT_PRIORITY(.fini_array.*)))
        KEEP(*(.fini_array))
        __fini_array_end = .;
    } >code
    .tdata : ALIGN(64) {
        reef_tls_start = .;
        *(.tdata .tdata.*)
        reef_tls_data_end = .;
    } >code :code :tls
    .tbss : ALIGN(64) { *(.tbss .tbss.*) } >code :code :tls
    reef_tls_bytes = ADDR(.tbss) + SIZEOF(.tbss) - reef_tls_start;
    reef_tls_alignment = MAX(ALIGNOF(.tdata), ALIGNOF(.tbss));

    .data : ALIGN(8) {
        board_data_start = .;
        *(.ramfunc .ramfunc.* .data .data.*)
        . = ALIGN(8);
        board_data_end = .;
    } >ram AT>code :data
    board_data_image = LOADADDR(.data);

    /* rtscope instrument grows this segment into the rest of the flash. */
    .rts_stubs : ALIGN(4) { KEEP(*(.rts_stubs)) } >code :stubs
    rts_stubs_end = board_code_end;
    rts_code_end = rts_stubs_end;

    .bss (NOLOAD) : ALIGN(32) {
        __bss_start__ = .;
        *(.bss .bss.* COMMON)
        . = ALIGN(32);
        __bss_end__ = .;
    } >ram :NONE
    .noinit (NOLOAD) : ALIGN(32) { *(.noinit) } >ram :NONE

    /* This is the RAM that QEMU can share with a poller. */
    .rts_rtt (NOLOAD) : { *(.rts_rtt) } >far_ram :NONE
    reef_heap_start = ALIGN(ORIGIN(far_ram) + SIZEOF(.rts_rtt), 32);
    reef_heap_end = board_far_ram_end;

    /* For the host: how to start the image, and where the agent reads the clock. */
    .rts_board 0 (INFO) : { KEEP(*(.rts_board)) }
    .rts_stamps 0 (INFO) : { *(.rts_stamps) }
    .rts_sum_stamps 0 (INFO) : { *(.rts_sum_stamps) }
    .rts_clocks 0 (INFO) : { KEEP(*(.rts_clocks)) }
}
