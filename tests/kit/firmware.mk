# Builds one scenario with the kit, which is in rtscope/. MAIN is its file here.

HERE := $(dir $(lastword $(MAKEFILE_LIST)))
CC := arm-none-eabi-gcc
CPU := cortex-m3
MEMORY := flash_start=0 ram_start=0x20000000 ram_bytes=0x40000
AGENT := rtscope.o
MAIN := bare.c
TARGET = -mcpu=$(CPU) $(FLAGS)
CFLAGS = $(TARGET) -O2 -g -Wall -Wextra -Wconversion -Werror -I$(HERE) \
    $(if $(filter clang,$(CC)),--target=arm-none-eabi -fshort-enums -isystem /usr/include/newlib)
include rtscope/rtscope.mk

firmware.elf: main.o board.o rtscope/$(AGENT) rtscope/rtscope_subject.o
	arm-none-eabi-gcc $(TARGET) $^ -nostartfiles -Wl,-z,noexecstack,--no-warn-rwx-segments $(MEMORY:%=-Wl,--defsym=%) \
	    -T $(HERE)board.ld $(RTSCOPE_LDFLAGS) -o $@

main.o: $(HERE)$(MAIN)
	$(CC) $(CFLAGS) $(RTSCOPE_CFLAGS) $(RTSCOPE_PROBE_CFLAGS) $(MAIN_FLAGS) -c $< -o $@

board.o: $(HERE)board.c
	$(CC) $(CFLAGS) $(RTSCOPE_CFLAGS) $(BOARD_FLAGS) -c $< -o $@

rtscope/ram_rtscope.o: rtscope/rtscope.o
	cp $< $@
