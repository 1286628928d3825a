ARCH_FLAGS := -march=armv7ve+simd -mtune=cortex-a7 -mfloat-abi=hard
# The kernel's and the agent's instruction set; an application chooses its own.
ARCH_SYSTEM_FLAGS := -marm
KERNEL_SOURCES += $(addprefix target/arch/armv7a/,boot.S exceptions.S context.c mmu.c psci.c)
AGENT_SOURCES += $(addprefix target/arch/armv7a/,elf_probes.S pmu.c sampler_entry.S) $(call sources,target/arch/arm/*.c)
