# The files that rtscope kit writes, joined from the agent's sources.

KIT_FILES := $(patsubst kit/%.in,$(BUILD)/kit/%,$(wildcard kit/*.in))
KIT_SOURCES := $(wildcard protocol/*.h target/agent/*.[ch] target/agent/include/*.h target/arch/arm/*.c \
    target/arch/cortex-m/*.[ch] kernel-hooks/*.[ch] kernel-hooks/freertos/*.[ch])

$(KIT_FILES): $(BUILD)/kit/%: kit/%.in kit/join.awk $(KIT_SOURCES)
	@mkdir -p $(@D)
	awk -f kit/join.awk $< > $@.new && mv $@.new $@
