/* Adds to the linker's own script. reef and the agent lie apart, so that they get no probes. */
SECTIONS {
    rts_kernel : { */system-*/*(.text .text.*) }
}
INSERT AFTER .text;
