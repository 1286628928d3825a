/* For each file its path and its text, each ended by a zero; then an empty path. */
    .section .rodata
    .globl bundled_files
bundled_files:
    .incbin "bundled_files.bin"
    .byte 0

    .section .note.GNU-stack, "", %progbits
