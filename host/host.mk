# The host tool, once for use and once under the sanitizers.

CFLAGS ?= -O2 -g
HOST_PACKAGES := glib-2.0 sqlite3 libzstd libdeflate libdw libelf capstone jansson libserialport ncursesw
WARNINGS := -Wall -Wextra -Werror -Wshadow -Wmissing-prototypes -Wstrict-prototypes
# A damaged capture may make any sum overflow, and must not make that undefined.
HOST_FLAGS = -std=gnu11 -D_GNU_SOURCE -fwrapv -I. $(WARNINGS) \
    $(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(HOST_PACKAGES)))
HOST_LIBRARIES = $(shell pkg-config --libs $(HOST_PACKAGES)) -liberty -lZydis
SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all -O1 -g

PLUGIN_SOURCES := $(wildcard host/emulate/plugin/*.c) host/isa/a32.c host/isa/thumb.c host/isa/x86_64.c
PLUGIN_OBJECTS := $(PLUGIN_SOURCES:%=$(BUILD)/plugin/%.o)
HOST_SOURCES := $(wildcard host/*/*.c host/*/*.S)
HOST_OBJECTS := $(HOST_SOURCES:%=$(BUILD)/host/%.o)
SANITIZED_OBJECTS := $(HOST_SOURCES:%=$(BUILD)/sanitized/%.o)

# Link-time optimisation joins the decoder and the engine into one loop.
$(BUILD)/rtscope: $(HOST_OBJECTS)
	$(CC) $(CFLAGS) -flto=auto $(LDFLAGS) $^ $(HOST_LIBRARIES) -o $@

$(BUILD)/sanitized/rtscope: $(SANITIZED_OBJECTS)
	$(CC) $(SANITIZERS) $^ $(HOST_LIBRARIES) -o $@

$(BUILD)/host/%.o: %
	@mkdir -p $(@D)
	$(CC) $(HOST_FLAGS) $(CPPFLAGS) $(CFLAGS) -flto $(EMBED_FLAGS) -MMD -MP -c $< -o $@

$(BUILD)/sanitized/%.o: %
	@mkdir -p $(@D)
	$(CC) $(HOST_FLAGS) $(SANITIZERS) $(EMBED_FLAGS) -MMD -MP -c $< -o $@

$(BUILD)/plugin/%.o: %
	@mkdir -p $(@D)
	$(CC) $(HOST_FLAGS) -O2 -flto -fPIC -fvisibility=hidden -MMD -MP -c $< -o $@

$(BUILD)/plugin.so: $(PLUGIN_OBJECTS)
	$(CC) -O2 -flto=auto -shared $^ -ldeflate -lglib-2.0 -lZydis -o $@

include target/agent/linux/agent.mk
$(BUILD)/linux_agent.bin: $(wildcard target/agent/linux/* protocol/*.h)
	@mkdir -p $(@D)
	$(X86_64)gcc -std=gnu11 -O2 -I. $(WARNINGS) $(LINUX_AGENT_FLAGS) -nostdlib -static -no-pie \
	    -Wl,--build-id=none,--no-relax,-T,target/agent/linux/agent.ld $(LINUX_AGENT_SOURCES) \
	    $(addprefix target/agent/linux/,costs.c probes.S) -o $(@:.bin=.elf)
	$(X86_64)objcopy -O binary $(@:.bin=.elf) $@

include kit/kit.mk
BUNDLED_FILES := $(KIT_FILES) $(filter-out %.in,$(wildcard kit/rts*)) \
    $(sort $(shell find boards kernel-hooks protocol target -name '*.[chS]' -o -name '*.mk' -o -name '*.ld' -o -name '*.rules'))
$(BUILD)/bundled_files.bin: $(BUNDLED_FILES)
	for file in $^; do printf '%s\0' $${file#$(BUILD)/}; cat $$file; printf '\0'; done > $@.new && mv $@.new $@

$(BUILD)/%.S.o: EMBED_FLAGS = -Wa,-I$(BUILD)
in_both_builds = $(BUILD)/host/$1.o $(BUILD)/sanitized/$1.o
$(call in_both_builds,host/emulate/embedded_plugin.S): $(BUILD)/plugin.so
$(call in_both_builds,host/cli/bundled_files.S): $(BUILD)/bundled_files.bin
$(call in_both_builds,host/elf/linux_agent.S): $(BUILD)/linux_agent.bin
$(call in_both_builds,host/web/embedded_page.S): $(wildcard host/web/page/*)
$(call in_both_builds,host/store/schema.S): $(wildcard host/store/*.sql)

-include $(HOST_OBJECTS:.o=.d) $(SANITIZED_OBJECTS:.o=.d) $(PLUGIN_OBJECTS:.o=.d)
