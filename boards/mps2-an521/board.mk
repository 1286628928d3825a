ARCH := armv8m
BOARD_CORES := 1 2
BOARD_LINKS := uart rtt
BOARD_FLAGS = -DBOARD_CLOCK_HZ=20000000 -DRTS_PORT_LINK_IS_RTT=$(words $(filter rtt,$(WIRED_LINK)))
TABLE ?= 4096
KERNEL_SOURCES += boards/mps2-an521/board.c $(call sources,boards/mps2-an521/link_$(WIRED_LINK).c) \
    target/drivers/cmsdk_uart.c target/drivers/pace.c
