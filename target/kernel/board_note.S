/* Tells `rtscope record --qemu` what the image was built for. It takes no memory on the target. */
    .section .rts_board, "", %progbits
    .asciz BOARD_NOTE
