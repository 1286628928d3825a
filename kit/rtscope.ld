/* What the rtscope agent needs of the linker. Give it after the firmware's own script.
 * This file is yours: rtscope kit never replaces it. */

/* The region of that script which holds the code. */
REGION_ALIAS("RTS_CODE", FLASH)

/* Room for ELF probes: about 20 bytes for each function. */
PROVIDE(rts_stubs_bytes = 16K);

SECTIONS
{
    rts_code_start = ORIGIN(RTS_CODE);
    rts_no_probe : { *(rts_no_probe) } >RTS_CODE
    rts_code_end = ORIGIN(RTS_CODE) + LENGTH(RTS_CODE);
    .note.gnu.build-id : {
        rts_build_id_note = .;
        KEEP(*(.note.gnu.build-id))
    } >RTS_CODE
    .rts_stubs : ALIGN(4) {
        KEEP(*(.rts_stubs))
        . += DEFINED(rts_probe_count) ? rts_stubs_bytes : 0;
        rts_stubs_end = .;
    } >RTS_CODE

    /* For rtscope's plugin, under QEMU. They take no memory. */
    .rts_stamps 0 (INFO) : { *(.rts_stamps) }
    .rts_sum_stamps 0 (INFO) : { *(.rts_sum_stamps) }
    .rts_clocks 0 (INFO) : { KEEP(*(.rts_clocks)) }
}
