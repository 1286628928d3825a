# Tests, linters and benchmarks. docs/contributing.md says how to use them.

.PHONY: test test-programs fuzz lint format bench

UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/*_test.c))
SYSTEM_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/system/*_test.c))
BOTH_BOARDS := counts flight times emulate accuracy $(if $(SLOW),kernel samples totals memory jobs libraries)
# They start early, so that no processor waits for one at the end.
LONG_TESTS := $(patsubst %,$(BUILD)/tests/system/%_test,kit libraries samples totals)
TEST_LIBRARIES = $(HOST_LIBRARIES) -lcmocka
TEST_SUPPORT := tests/support/testing.c tests/support/capture.c

$(UNIT_TESTS): $(BUILD)/%: $(BUILD)/sanitized/%.c.o $(TEST_SUPPORT:%=$(BUILD)/sanitized/%.o) \
    $(filter-out %/main.c.o,$(SANITIZED_OBJECTS))
	@mkdir -p $(@D)
	$(CC) $(SANITIZERS) $^ $(TEST_LIBRARIES) -o $@

$(SYSTEM_TESTS): $(BUILD)/%: $(BUILD)/host/%.c.o $(TEST_SUPPORT:%=$(BUILD)/host/%.o) \
    $(BUILD)/host/tests/support/harness.c.o
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) -flto=auto $^ $(TEST_LIBRARIES) -o $@

$(BUILD)/generate_workload: $(BUILD)/host/tests/bench/generate_workload.c.o
$(BUILD)/print_tables: $(BUILD)/host/protocol/print_tables.c.o
$(BUILD)/rtt_poller: $(BUILD)/host/tests/support/rtt_poller.c.o
$(BUILD)/generate_workload $(BUILD)/print_tables $(BUILD)/rtt_poller:
	$(CC) $(CFLAGS) -flto $^ -o $@

FUZZERS := $(patsubst tests/%.c,$(BUILD)/%,$(wildcard tests/fuzz/*.c))
FUZZED_OBJECTS := $(patsubst %,$(BUILD)/fuzzed/%.o,$(filter-out host/cli/%,$(filter %.c,$(HOST_SOURCES)))) \
    $(filter %.S.o,$(SANITIZED_OBJECTS))

$(BUILD)/fuzzed/%.o: %
	@mkdir -p $(@D)
	clang $(HOST_FLAGS) $(SANITIZERS) -fsanitize=fuzzer-no-link -w -MMD -MP -c $< -o $@

$(FUZZERS): $(BUILD)/%: $(BUILD)/fuzzed/tests/%.c.o $(FUZZED_OBJECTS)
	@mkdir -p $(@D)
	clang $(SANITIZERS) -fsanitize=fuzzer $^ $(HOST_LIBRARIES) -o $@

# FUZZ=NAME chooses one harness.
fuzz: all $(FUZZERS)
	@BUILD=$(BUILD) FUZZ_SECONDS=$${FUZZ_SECONDS:-600} tests/run.sh tests/fuzz/run.sh

$(BUILD)/fake_port.so: tests/support/fake_port.c
	$(CC) $(HOST_FLAGS) -shared -fPIC $< -o $@

$(BUILD)/fuzz/commands: $(BUILD)/fuzzed/target/agent/command_parser.c.o $(BUILD)/fuzzed/target/agent/crc32.c.o

node_modules: package-lock.json
	npm ci --silent --no-fund --no-audit --ignore-scripts
	@touch $@

test-programs: node_modules $(BUILD)/fake_port.so $(BUILD)/rtt_poller $(FUZZERS) $(UNIT_TESTS) $(SYSTEM_TESTS) $(BUILD)/sanitized/rtscope $(BUILD)/print_tables

test: all test-programs
	@BUILD=$(BUILD) tests/run.sh tests/lint.sh tests/fuzz/run.sh $(LONG_TESTS) \
	    $(foreach name,counts times,'PROBES=compiler $(BUILD)/tests/system/$(name)_test') \
	    $(foreach name,$(BOTH_BOARDS),'BOARD=mps2-an521 $(BUILD)/tests/system/$(name)_test') \
	    $(filter-out $(LONG_TESTS),$(SYSTEM_TESTS)) $(UNIT_TESTS)

lint: node_modules $(BUILD)/print_tables
	@BUILD=$(BUILD) tests/run.sh tests/lint.sh

# Also writes the message table into its page.
format: $(BUILD)/print_tables node_modules
	$< | sed -i -e '/^| Type | Record/{e cat' -e '}' -e '/^| Type | Record/,/^$$/{/^$$/!d}' docs/protocol.md
	clang-format -i $$(find boards host kernel-hooks kit protocol target tests -name '*.[ch]' -o -name '*.cpp')
	npx prettier --log-level warn --write '{host,tests}/**/*.{js,mjs,css}' *.mjs

bench: all node_modules $(BUILD)/generate_workload
	@for part in $${PARTS:-target size accuracy image host exports samples emulate linux loads}; do MAKEFLAGS= BUILD=$(BUILD) tests/bench/$$part.sh || exit; done

.PHONY: host-flags
host-flags:
	@echo $(HOST_FLAGS)

-include $(wildcard $(BUILD)/*/tests/*/*.d $(BUILD)/fuzzed/*/*/*.d $(BUILD)/host/protocol/*.d)
