/* The agent as rtscope instrument copies it: code that runs at any address, after a page of zeros. */
SECTIONS {
    .bss 0 : { *(.bss .bss.*) }
    .text 4096 : { *(.rts_header) *(.text .text.* .rodata .rodata.*) }
    .needs_relocation : { *(.data .data.* .got .got.*) }
    /DISCARD/ : { *(.note.* .comment .eh_frame) }
}
ASSERT(SIZEOF(.needs_relocation) == 0, "the agent may have no data but zeros")
