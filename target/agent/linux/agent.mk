# The agent for x86-64 Linux, which rtscope holds and copies into each program.
X86_64 ?= x86_64-linux-gnu-
# A probe must leave the vector registers alone, and may run before the C library or a thread pointer exists.
LINUX_AGENT_FLAGS := -ffreestanding -mgeneral-regs-only -mfsgsbase -fno-stack-protector -fvisibility=hidden \
    -fno-tree-loop-distribute-patterns -fcf-protection=none -fPIE
LINUX_AGENT_SOURCES := $(addprefix target/agent/linux/,attach.c ring.c shadow.c)
