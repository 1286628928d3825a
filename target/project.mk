# make          builds app.elf from the .c, .cpp and .S files here
# make record   also records a run of it, and prints the summary
# Any setting may be given on the command line too, as in: make record BOARD=mps2-an521

RTSCOPE ?= @RTSCOPE@
export RTSCOPE
OUT ?= app.elf

# virt, mps2-an521 or linux. reef.md in the manual has more settings, such as CORES and MODE.
export BOARD ?= virt
export APP_CFLAGS ?= -O2
# Sources in other folders, such as lib/*.c, and libraries to link with.
export APP_SOURCES ?=
export APP_LIBRARIES ?=

.PHONY: firmware record clean
firmware:
	@reef=$$($(RTSCOPE) sources build) && $(MAKE) --silent -f $${reef}target/firmware.mk APP=. OUT=$(OUT) BUILD=build

record: firmware
	$(RTSCOPE) record $(OUT) $(if $(filter linux,$(BOARD)),--exec,--qemu)
	$(RTSCOPE) summary

clean:
	rm -rf build $(OUT)
