# The rtscope agent, for Make. Include this once CC and CFLAGS are set; then
#
#   compile all with       $(RTSCOPE_CFLAGS)
#   link                   $(RTSCOPE_OBJECTS), with $(RTSCOPE_LDFLAGS) after your own -T
#   and flash              NAME.probed.elf, which the rule below makes of NAME.elf.
#
# NAME.probes.txt then lists which functions have probes.
#
# For compiler probes instead, set RTSCOPE_PROBES = compiler before the include, and add
# $(RTSCOPE_PROBE_CFLAGS) for your own sources. RTSCOPE_ENABLED = 0 leaves the agent out.

RTSCOPE_DIR := $(patsubst %/,%,$(dir $(lastword $(MAKEFILE_LIST))))
RTSCOPE ?= rtscope
RTSCOPE_PROBES ?= elf
RTSCOPE_BUILD ?= $(RTSCOPE_DIR)
RTSCOPE_OPTIMISE ?= -O2
RTSCOPE_INSTRUMENT_FLAGS ?=

rtscope_has = $(shell grep -E '^.define +RTS_WITH_$1 +1' $(RTSCOPE_DIR)/rts_config.h)
rtscope_is_clang := $(findstring clang,$(shell $(CC) --version))
rtscope_wrapped := setjmp longjmp \
    $(if $(call rtscope_has,FREERTOS),vPortEnterCritical vPortExitCritical vTaskEnterCritical vTaskExitCritical, \
        $(if $(call rtscope_has,HEAP),_malloc_r _calloc_r _memalign_r _realloc_r _free_r))

RTSCOPE_CFLAGS := -I$(RTSCOPE_DIR)
RTSCOPE_PROBE_CFLAGS := $(if $(filter compiler,$(RTSCOPE_PROBES)),-finstrument-functions)
RTSCOPE_OBJECTS := $(RTSCOPE_BUILD)/rtscope.o $(RTSCOPE_BUILD)/rtscope_subject.o
RTSCOPE_LDFLAGS := -T $(RTSCOPE_DIR)/rtscope.ld -Wl,--build-id,--gc-sections $(rtscope_wrapped:%=-Wl,--wrap=%)

ifeq ($(RTSCOPE_ENABLED),0)
RTSCOPE_CFLAGS += -DRTS_ENABLED=0
RTSCOPE_PROBE_CFLAGS :=
RTSCOPE_OBJECTS :=
RTSCOPE_LDFLAGS :=
endif

rtscope_goal := $(.DEFAULT_GOAL)

$(RTSCOPE_OBJECTS): $(wildcard $(RTSCOPE_DIR)/*.h)

# A probe must leave the floating-point registers alone.
$(RTSCOPE_BUILD)/rtscope.o: $(RTSCOPE_DIR)/rtscope.c
	$(CC) $(CPPFLAGS) $(filter-out -finstrument-functions% -std=%,$(CFLAGS)) $(RTSCOPE_CFLAGS) $(RTSCOPE_OPTIMISE) \
	    -std=gnu11 -g -fno-lto -ffunction-sections -fdata-sections -ffreestanding \
	    $(if $(rtscope_is_clang),-mno-implicit-float,-mgeneral-regs-only) -c $< -o $@

# It is built as your own code is, to measure what a probe costs there.
$(RTSCOPE_BUILD)/rtscope_subject.o: $(RTSCOPE_DIR)/rtscope_subject.c
	$(CC) $(CPPFLAGS) $(CFLAGS) $(RTSCOPE_CFLAGS) $(RTSCOPE_PROBE_CFLAGS) -c $< -o $@

%.probed.elf: %.elf
	$(RTSCOPE) instrument $< -o $@ --limit 0 $(RTSCOPE_INSTRUMENT_FLAGS) > $*.probes.txt

.DEFAULT_GOAL := $(rtscope_goal)
