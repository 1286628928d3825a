/* The plugin travels inside rtscope, so that the one file works from anywhere. */
    .section .rodata
    .global turns_plugin_start, turns_plugin_end
turns_plugin_start:
    .incbin "turns_plugin.so"
turns_plugin_end:
    .section .note.GNU-stack, "", %progbits
