# make: build/rtscope. Also: make demo | test | lint | format | bench | clean, and
# make firmware APP=DIR OUT=FILE.elf (docs/reef.md).

BUILD ?= build
MAKEFLAGS += --no-print-directory

.PHONY: all firmware demo clean
all: $(BUILD)/rtscope

include host/host.mk
include kit/kit.mk
include tests/tests.mk

firmware: $(if $(filter off,$(AGENT))$(filter compiler none,$(PROBES)),,$(BUILD)/rtscope)
	@$(MAKE) --silent -f target/firmware.mk firmware

demo: $(BUILD)/rtscope
	@$(MAKE) --silent -f target/firmware.mk APP=target/demos/drone OUT=$(BUILD)/drone.elf
	$(BUILD)/rtscope record $(BUILD)/drone.elf --qemu
	@echo
	$(BUILD)/rtscope summary

clean:
	rm -rf $(BUILD)
