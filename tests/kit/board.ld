MEMORY
{
    FLASH (rx) : ORIGIN = flash_start, LENGTH = 256K
    RAM (rwx) : ORIGIN = ram_start, LENGTH = ram_bytes
}

ENTRY(Reset_Handler)
stack_top = ORIGIN(RAM) + LENGTH(RAM);

SECTIONS
{
    .vectors : { KEEP(*(.vectors)) *(.text.rts_probe_ends) } >FLASH
    .data : ALIGN(4) {
        data_start = .;
        *(.ramfunc)
        *ram_rtscope.o(.text*)
        *(.data*)
        data_end = .;
    } >RAM AT>FLASH
    data_image = LOADADDR(.data);
    .text : { *(.text*) *(.rodata*) *(.ARM.extab*) } >FLASH
    .ARM.exidx : { *(.ARM.exidx*) } >FLASH
    .shared 0x21000000 (NOLOAD) : { *(.shared) }
    .bss (NOLOAD) : { *(.bss*) bss_end = .; } >RAM
}
