# The first core of the board has neither floating point nor DSP instructions.
ARCH_FLAGS := -mthumb -march=armv8-m.main -mtune=cortex-m33 -mfloat-abi=soft
ARCH_SYSTEM_FLAGS := -I$(ROOT)target/arch/cortex-m
KERNEL_SOURCES += $(addprefix target/arch/armv8m/,boot.S exceptions.S context.c memory.c power.c) \
    target/arch/cortex-m/wide_clock.c
AGENT_SOURCES += $(addprefix target/arch/cortex-m/,elf_probes.c port.c sample_timer.c) $(call sources,target/arch/arm/*.c)
