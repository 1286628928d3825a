# The same as firmware.mk, for CMake. KIT is the kit's folder.
cmake_minimum_required(VERSION 3.18)
set(CMAKE_SYSTEM_NAME Generic)
set(CMAKE_C_COMPILER arm-none-eabi-gcc)
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
project(firmware C)

add_executable(firmware bare.c board.c)
set_target_properties(firmware PROPERTIES SUFFIX .elf)
target_include_directories(firmware PRIVATE .)
target_compile_options(firmware PRIVATE -mcpu=cortex-m3 -O2 -g -DSCENARIO=counts)
target_link_options(firmware PRIVATE -mcpu=cortex-m3 -nostartfiles
    LINKER:--defsym=flash_start=0,--defsym=ram_start=0x20000000,--defsym=ram_bytes=0x40000
    -T${CMAKE_CURRENT_SOURCE_DIR}/board.ld)
include(${KIT}/rtscope.cmake)
rtscope_attach(firmware)
