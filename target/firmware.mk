# Builds one application with reef and the agent. `make firmware` runs it; docs/reef.md lists the
# variables.

# Searching them for every header would take most of a rebuild's time.
MAKEFLAGS += --no-builtin-rules

# The folder that holds target/, with its slash; nothing in the checkout. Sources are named from there.
ROOT := $(patsubst %target/firmware.mk,%,$(lastword $(MAKEFILE_LIST)))
sources = $(patsubst $(ROOT)%,%,$(wildcard $(addprefix $(ROOT),$1)))

BOARD ?= virt
PROBES ?= $(if $(filter sample,$(MODE)),none,elf)
AGENT ?= on
RING ?= 16384
BAUD ?= unpaced
MODES ?= trace totals flight sample
HEAP ?= on
SAMPLE_RATE ?= $(if $(filter sample,$(MODE)),auto,0)
SAMPLE_ON ?= time
STACK_DEPTH ?= 2048
COUNTERS ?=
APP_CFLAGS ?= -O2
BUILD ?= build
RTSCOPE ?= $(BUILD)/rtscope

one_of = $(if $(filter-out 1,$(words $($1)))$(filter-out $2,$($1)), \
    $(error $1=$($1) is not one of: $2))

$(if $(APP),,$(error give the application's folder as APP=DIR))
$(if $(word 2,$(APP))$(word 2,$(OUT)),$(error make cannot build with a space in APP or OUT))
$(call one_of,BOARD,$(notdir $(call sources,boards/*)))

KERNEL_SOURCES = $(call sources,target/kernel/*.c target/kernel/libc/*.c) target/kernel/board_note.S
# It is built as the application is, so that it has the same probes.
SUBJECT_SOURCE := target/agent/cost_subject.c
TOTALS_SOURCES := $(addprefix target/agent/,totals.c totals_calls.c table.c laps.c jobs.c)
AGENT_SOURCES = $(filter-out $(SUBJECT_SOURCE) $(if $(filter totals,$(MODES)),,$(TOTALS_SOURCES)),$(call sources,target/agent/*.c)) \
    $(if $(filter on,$(HEAP)),kernel-hooks/newlib_heap.c)
WIRED_LINK = $(if $(filter on,$(AGENT)),$(LINK),none)
ARCH_LINK_FLAGS := -nostartfiles
# A probe must leave the floating-point registers alone, and cannot call the C library.
ARCH_AGENT_FLAGS := -ffreestanding -mgeneral-regs-only -fno-tree-loop-distribute-patterns
include $(ROOT)boards/$(BOARD)/board.mk
include $(ROOT)target/arch/$(ARCH)/arch.mk
CROSS ?= arm-none-eabi-
TABLE ?= 16384
CORES ?= $(lastword $(BOARD_CORES))
LINK ?= $(if $(filter unpaced,$(BAUD)),$(firstword $(BOARD_LINKS)),uart)

LINK_MODE := $(if $(and $(filter uart,$(LINK)),$(filter totals,$(MODES))),totals,trace)
MODE ?= $(if $(COUNTERS),trace,$(LINK_MODE))
# Sampling is no way of recording events, and runs beside the one that suits the link.
BOOT_MODE := $(patsubst sample,$(LINK_MODE),$(MODE))
comma := ,
COUNTED := $(subst $(comma), ,$(subst -,_,$(COUNTERS)))
SAMPLED := $(subst -,_,$(SAMPLE_ON))
EVENTS := $(shell sed -n 's/^ *E.\([a-z0-9_]*\), 0.*/\1/p' $(ROOT)protocol/records.h)

$(call one_of,CORES,$(BOARD_CORES))
$(call one_of,LINK,$(BOARD_LINKS))
$(call one_of,PROBES,elf compiler none)
$(call one_of,AGENT,on off)
$(call one_of,HEAP,on off)
$(call one_of,SAMPLED,$(EVENTS))
among = $(if $(filter-out $3,$2),$(error $1=$($1) is not among: $3))
$(call among,MODES,$(MODES),trace totals flight sample)
$(call among,COUNTERS,$(COUNTED),$(filter-out time,$(EVENTS)))
$(if $(word 5,$(COUNTED)),$(error COUNTERS names more than four events, the limit))
$(if $(and $(COUNTED),$(filter totals,$(BOOT_MODE))),$(error COUNTERS need every event; use MODE=trace))
$(call one_of,MODE,trace $(filter-out trace,$(MODES)))
at_least = $(if $(shell test '$($1)' -ge $2 2>/dev/null && echo yes),,$(error $1=$($1) is not a number from $2))
$(call at_least,TABLE,16)
$(call at_least,RING,1)
$(call at_least,STACK_DEPTH,0)
ifneq ($(filter-out auto 0,$(SAMPLE_RATE)),)
$(call at_least,SAMPLE_RATE,$(if $(filter time,$(SAMPLED)),1,1000))
$(if $(shell test $(SAMPLED) = time -a $(SAMPLE_RATE) -gt 20000 && echo yes),$(error SAMPLE_RATE is above 20000 Hz, the limit))
endif
$(if $(filter sample,$(MODES))$(filter 0,$(SAMPLE_RATE)),,$(error SAMPLE_RATE needs sample among MODES))
ifneq ($(BAUD),unpaced)
$(call at_least,BAUD,1200)
$(if $(filter uart,$(LINK)),,$(error BAUD=$(BAUD) paces the UART; add LINK=uart))
endif

# The current folder's own path may hold a space.
APP_DIR := $(if $(filter .,$(APP)),.,$(abspath $(APP)))
in_app = $(if $(filter /%,$1),$1,$(APP_DIR)/$1)
OWN_SOURCES := $(sort $(wildcard $(addprefix $(APP_DIR)/*.,c cpp S)) $(foreach pattern,$(APP_SOURCES), \
    $(or $(wildcard $(call in_app,$(pattern))),$(error APP_SOURCES names $(pattern), which is not there))))
$(if $(OWN_SOURCES),,$(error $(APP) has no .c, .cpp or .S file))
OUT ?= $(BUILD)/$(notdir $(abspath $(APP))).elf

HAS_AGENT := $(if $(filter on,$(AGENT)),1,0)
PUBLIC_FLAGS := $(ARCH_FLAGS) -g -ffunction-sections -fdata-sections -DRTS_ENABLED=$(HAS_AGENT) \
    -DRTS_WITH_TOTALS=$(words $(filter totals,$(sort $(MODES)))) -DRTS_WITH_FLIGHT=$(words $(filter flight,$(sort $(MODES)))) \
    -I$(ROOT)target/kernel/include -I$(ROOT)target/agent/include -I$(ROOT)kernel-hooks
SYSTEM_FLAGS := $(PUBLIC_FLAGS) $(ARCH_SYSTEM_FLAGS) $(BOARD_FLAGS) -std=gnu11 -O2 -Wall -Wextra -Werror \
    -Wshadow -Wmissing-prototypes -I$(ROOT). -I$(ROOT)target/kernel -I$(ROOT)target/arch/$(ARCH) -I$(ROOT)target/drivers \
    -I$(ROOT)boards/$(BOARD) -DREEF_CORES=$(CORES) -DRTS_CORES=$(CORES) -DRTS_RING_BYTES=$(RING) \
    -DRTS_BOOT_MODE=RTS_MODE_$(shell echo $(BOOT_MODE) | tr a-z A-Z) -DRTS_TABLE_ROWS=$(TABLE) \
    -DRTS_WITH_HEAP=$(words $(filter on,$(HEAP))) -DRTS_WITH_SAMPLES=$(words $(filter sample,$(sort $(MODES)))) \
    -DRTS_SAMPLE_RATE=$(SAMPLE_RATE:auto=UINT32_MAX) -DRTS_SAMPLE_ON=RTS_EVENT_$(SAMPLED) \
    -DRTS_STACK_DEPTH_BYTES=$(STACK_DEPTH) -DRTS_COUNTER_COUNT=$(words $(COUNTED)) \
    -DRTS_COUNTED_EVENTS=$(subst $() ,,$(COUNTED:%=RTS_EVENT_%$(comma))) \
    -DRTS_RTT_BYTES=$(shell expr 4 \* $(RING)) -DRTS_RTT_PLACE='__attribute__((section(".rts_rtt")))' \
    -DBOARD_BAUD=$(patsubst unpaced,0,$(BAUD)) -DBOARD_NOTE='"$(BOARD) $(CORES) $(WIRED_LINK)"'
# The libraries' inline functions would drown the application's own.
COMPILER_PROBES := -finstrument-functions \
    -finstrument-functions-exclude-file-list=/arm-none-eabi/,/include/newlib/,/usr/include/
# C++ exceptions may pass through the application's C, and must run its probes on the way.
APP_FLAGS := $(PUBLIC_FLAGS) -Wall -I$(APP_DIR) $(if $(filter %.cpp,$(OWN_SOURCES)),-fexceptions) \
    $(APP_CFLAGS) \
    $(if $(filter on-compiler,$(AGENT)-$(PROBES)),$(COMPILER_PROBES))

# Each set of flags has its own folder, so a changed variable never meets a stale object.
digest = $(shell echo '$(subst ','\'',$1)' | md5sum | cut -c-12)
SYSTEM_DIR := $(BUILD)/firmware/system-$(call digest,$(CROSS) $(SYSTEM_FLAGS) $(ARCH_AGENT_FLAGS))
APP_OBJECT_DIR := $(BUILD)/firmware/app-$(call digest,$(CROSS) $(APP_FLAGS))

AGENT_OBJECTS := $(if $(filter on,$(AGENT)),$(AGENT_SOURCES:%=$(SYSTEM_DIR)/%.o))
SYSTEM_OBJECTS := $(KERNEL_SOURCES:%=$(SYSTEM_DIR)/%.o) $(AGENT_OBJECTS)
object_of = $(APP_OBJECT_DIR)/$(subst /,+,$(1:$(APP_DIR)/%=%)).o
OWN_OBJECTS := $(foreach source,$(OWN_SOURCES),$(call object_of,$(source)))
APP_OBJECTS := $(OWN_OBJECTS) \
    $(if $(and $(filter on,$(AGENT)),$(SUBJECT_SOURCE)),$(APP_OBJECT_DIR)/cost_subject.o)
HAS_ELF_PROBES := $(filter on-elf,$(AGENT)-$(PROBES))
LINKED := $(OUT)$(if $(HAS_ELF_PROBES),.unprobed)
LINKER := $(CROSS)$(if $(filter %.cpp,$(OWN_SOURCES)),g++,gcc)

# Linking is quick, and doing it every time covers a removed source and every variable.
# The libraries are those of the board, whatever instructions the application allows itself.
.PHONY: firmware system-flags agent-sources
firmware: $(APP_OBJECTS) $(SYSTEM_OBJECTS) $(SYSTEM_DIR)/wrap.options
	@mkdir -p $(dir $(OUT))
	$(LINKER) $(ARCH_FLAGS) -g $(ARCH_LINK_FLAGS) \
	    -Wl,--gc-sections,--build-id,-z,noexecstack,@$(SYSTEM_DIR)/wrap.options \
	    $(filter-out -march=% -mfloat-abi=%,$(APP_CFLAGS)) -T $(ROOT)boards/$(BOARD)/link.ld \
	    $(APP_OBJECTS) $(SYSTEM_OBJECTS) $(APP_LIBRARIES) -lm -o $(LINKED)
ifneq ($(HAS_ELF_PROBES),)
	$(RTSCOPE) instrument $(LINKED) -o $(OUT) $(PROBE_FLAGS) >/dev/null; \
	    status=$$?; rm $(LINKED); exit $$status
endif

agent-sources:
	@echo $(AGENT_SOURCES)

system-flags:
	@echo '$(subst ','\'',$(SYSTEM_FLAGS))'

# Outputs are renamed into place, so that several builds can share a folder at once. They may spell
# its path differently, so the list of an object's headers names it through the variable.
define compile
	@mkdir -p $(@D)
	$1 -MMD -MP -MT '$$(BUILD)$(@:$(BUILD)%=%)' -MF $@.$$$$.d -c $< -o $@.$$$$ && \
	    mv $@.$$$$.d $@.d && mv $@.$$$$ $@
endef

$(SYSTEM_DIR)/wrap.options: $(SYSTEM_OBJECTS)
	$(CROSS)nm $^ | sed -n 's/.* T __wrap_/--wrap=/p' > $@.$$$$ && mv $@.$$$$ $@

$(AGENT_OBJECTS): SYSTEM_FLAGS += $(ARCH_AGENT_FLAGS)
# GCC then loads and stores a 64-bit sum with one instruction.
$(SYSTEM_DIR)/%/totals.c.o $(SYSTEM_DIR)/%/totals_calls.c.o: SYSTEM_FLAGS += -fno-split-wide-types
$(SYSTEM_DIR)/%/unwind.c.o: SYSTEM_FLAGS += -funwind-tables
$(SYSTEM_DIR)/%.o: $(ROOT)%
	$(call compile,$(CROSS)gcc $(SYSTEM_FLAGS))

$(foreach source,$(OWN_SOURCES),$(eval $(call object_of,$(source)): $(source)))
$(OWN_OBJECTS):
	$(call compile,$(CROSS)gcc $(APP_FLAGS))

$(APP_OBJECT_DIR)/cost_subject.o: $(ROOT)$(SUBJECT_SOURCE)
	$(call compile,$(CROSS)gcc $(APP_FLAGS) -w -std=gnu11)

-include $(addsuffix .d,$(SYSTEM_OBJECTS) $(APP_OBJECTS))
