/* The agent for Linux travels inside rtscope, which copies it into each program. */
    .section .rodata
    .global linux_agent_start, linux_agent_end
    .p2align 2
linux_agent_start:
    .incbin "linux_agent.bin"
linux_agent_end:
    .section .note.GNU-stack, "", %progbits
