# The rtscope agent, for CMake:
#
#   include(rtscope/rtscope.cmake)
#   rtscope_attach(firmware)
#
# after the target has its own linker script. Flash the NAME.probed.elf that appears beside it.
# For compiler probes instead: rtscope_attach(firmware COMPILER_PROBES main.c motor.c)

option(RTSCOPE_ENABLED "Build the rtscope agent in" ON)
set(RTSCOPE_DIR "${CMAKE_CURRENT_LIST_DIR}" CACHE INTERNAL "")

function(rtscope_attach target)
    cmake_parse_arguments(PARSE_ARGV 1 ARG "" "" "COMPILER_PROBES;INSTRUMENT_FLAGS")
    target_include_directories(${target} PUBLIC "${RTSCOPE_DIR}")
    if(NOT RTSCOPE_ENABLED)
        target_compile_definitions(${target} PUBLIC RTS_ENABLED=0)
        return()
    endif()
    target_sources(${target} PRIVATE "${RTSCOPE_DIR}/rtscope.c" "${RTSCOPE_DIR}/rtscope_subject.c")

    # A probe must leave the floating-point registers alone.
    set(flags -O2 -std=gnu11 -g -fno-lto -ffunction-sections -fdata-sections -ffreestanding
        "$<IF:$<C_COMPILER_ID:GNU>,-mgeneral-regs-only,-mno-implicit-float>")
    set_source_files_properties("${RTSCOPE_DIR}/rtscope.c" PROPERTIES COMPILE_OPTIONS "${flags}")

    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${RTSCOPE_DIR}/rts_config.h")
    file(STRINGS "${RTSCOPE_DIR}/rts_config.h" chosen REGEX "^#define +RTS_WITH_[A-Z]+ +1")
    set(wrapped setjmp longjmp)
    if(chosen MATCHES "FREERTOS")
        list(APPEND wrapped vPortEnterCritical vPortExitCritical vTaskEnterCritical vTaskExitCritical)
    elseif(chosen MATCHES "HEAP")
        list(APPEND wrapped _malloc_r _calloc_r _memalign_r _realloc_r _free_r)
    endif()
    list(TRANSFORM wrapped PREPEND "LINKER:--wrap=")
    target_link_options(${target} PRIVATE "-T${RTSCOPE_DIR}/rtscope.ld" "LINKER:--build-id,--gc-sections" ${wrapped})

    if(ARG_COMPILER_PROBES)
        set_property(SOURCE ${ARG_COMPILER_PROBES} "${RTSCOPE_DIR}/rtscope_subject.c"
            APPEND PROPERTY COMPILE_OPTIONS -finstrument-functions)
    else()
        find_program(RTSCOPE rtscope REQUIRED)
        add_custom_command(TARGET ${target} POST_BUILD VERBATIM
            COMMAND "${RTSCOPE}" instrument "$<TARGET_FILE:${target}>"
                -o "$<TARGET_FILE_DIR:${target}>/$<TARGET_FILE_BASE_NAME:${target}>.probed.elf" ${ARG_INSTRUMENT_FLAGS})
    endif()
endfunction()
