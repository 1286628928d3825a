/* The plugin travels inside rtscope, so that the one file works from anywhere. */
    .section .rodata
    .global plugin_start, plugin_end
plugin_start:
    .incbin "plugin.so"
plugin_end:
    .section .note.GNU-stack, "", %progbits
