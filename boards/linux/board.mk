ARCH := linux
BOARD_CORES := 1 2 3 4
BOARD_LINKS := memory
