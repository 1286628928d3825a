/* Interrupt priorities; lower is more urgent. A core may have only the top three bits. Assembly
 * includes this too. */
#ifndef ARCH_PRIORITIES_H
#define ARCH_PRIORITIES_H

/* Nothing masks priority 0. The agent masks from the first of these, which its sampler has, and the
 * kernel from the second. */
#define ARCH_AGENT_CEILING 0x20
#define ARCH_KERNEL_CEILING 0x40
#define ARCH_PRIORITY_STEP 0x20

#endif
