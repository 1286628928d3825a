# make install | uninstall [PREFIX=DIR] [DESTDIR=DIR], and make deb. The program holds all that it
# needs to run, so it may be moved.

PREFIX ?= /usr/local
ZSH_FUNCTIONS ?= site-functions
VERSION := $(shell sed -n 's/.*VERSION "\(.*\)"/\1/p' host/version.h)
MAINTAINER ?= The rtscope project

# With what the pages link to.
DOCUMENTS := README.md CHANGELOG.md LICENSE kit/rts_port.h target/arch/armv7a/pmu.h boards/virt/rts_port.h boards/virt/link.ld \
    $(wildcard docs/* kernel-hooks/*.* protocol/*.h target/demos/*/* target/*/include/*.h)
# As SOURCE:DESTINATION.
INSTALLED := $(BUILD)/rtscope:bin/rtscope $(BUILD)/rtscope.1:share/man/man1/rtscope.1 \
    packaging/completion.bash:share/bash-completion/completions/rtscope \
    packaging/completion.zsh:share/zsh/$(ZSH_FUNCTIONS)/_rtscope \
    $(foreach file,$(DOCUMENTS),$(file):share/doc/rtscope/$(file))

.PHONY: install uninstall deb

$(BUILD)/rtscope.1: $(BUILD)/rtscope
	$< manual > $@.new && mv $@.new $@

install: $(BUILD)/rtscope $(BUILD)/rtscope.1
	@for pair in $(INSTALLED); do install -D -m 644 $${pair%:*} "$(DESTDIR)$(PREFIX)/$${pair#*:}" || exit; done
	@chmod 755 "$(DESTDIR)$(PREFIX)/bin/rtscope"

uninstall:
	@for pair in $(INSTALLED); do rm -f "$(DESTDIR)$(PREFIX)/$${pair#*:}" || exit; done
	@pages="$(DESTDIR)$(PREFIX)/share/doc/rtscope"; test ! -d "$$pages" || find "$$pages" -type d -empty -delete

deb: $(BUILD)/rtscope $(BUILD)/rtscope.1
	@rm -rf $(BUILD)/deb
	@$(MAKE) install DESTDIR=$(abspath $(BUILD))/deb/debian/rtscope PREFIX=/usr ZSH_FUNCTIONS=vendor-completions
	@sed 's/@MAINTAINER@/$(MAINTAINER)/' packaging/control > $(BUILD)/deb/debian/control
	@cd $(BUILD)/deb && '$(CURDIR)/packaging/pack.sh' $(VERSION) '$(MAINTAINER)'
