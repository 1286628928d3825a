ARCH := armv7a
BOARD_CORES := 1 2 3 4
# The fastest first.
BOARD_LINKS := virtio uart rtt
KERNEL_SOURCES += boards/virt/board.c $(call sources,boards/virt/link_$(WIRED_LINK).c) \
    target/drivers/gic.c target/drivers/pace.c target/drivers/pl011.c target/drivers/virtio_serial.c
