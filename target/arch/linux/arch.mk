# reef's calls over POSIX threads. Mutexes, semaphores, queues and waiting are the kernel's own.
include $(ROOT)target/agent/linux/agent.mk
CROSS ?= $(X86_64)
MODES := trace
ARCH_FLAGS := -pthread
# Calls of the C library then pass no entry that has a probe.
ARCH_SYSTEM_FLAGS := -D_GNU_SOURCE -fno-plt
ARCH_AGENT_FLAGS := $(LINUX_AGENT_FLAGS)
ARCH_LINK_FLAGS :=
KERNEL_SOURCES := $(addprefix target/kernel/,defaults.c list.c mutex.c queue.c sem.c wait.c) $(call sources,target/arch/linux/*.c)
AGENT_SOURCES := $(LINUX_AGENT_SOURCES) $(addprefix target/agent/linux/,hooks.c compiler_probes.c)
SUBJECT_SOURCE :=
$(if $(COUNTERS)$(filter-out 0,$(SAMPLE_RATE)),$(error BOARD=linux has no samples or counters; use perf for those))
