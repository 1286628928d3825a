# make: build/rtscope. Also: make demo | test | lint | format | bench | install | uninstall | deb | clean, and
# make firmware APP=DIR OUT=FILE.elf (docs/reef.md).

BUILD ?= build
MAKEFLAGS += --no-print-directory --no-builtin-rules

.PHONY: all firmware demo clean
all: $(BUILD)/rtscope

include host/host.mk
include packaging/packaging.mk
include tests/tests.mk

firmware: $(if $(filter off,$(AGENT))$(filter compiler none,$(PROBES)),,$(BUILD)/rtscope)
	@$(MAKE) --silent -f target/firmware.mk firmware

demo: $(BUILD)/rtscope
	@cd $(BUILD) && rm -rf rtscope-demo && ./rtscope demo --db '$(CURDIR)/rtscope.db'
	@echo 'The program is $(BUILD)/rtscope, and sudo make install puts it on your PATH.'

clean:
	rm -rf $(BUILD)
