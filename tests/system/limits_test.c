/* Past a limit, rtscope refuses within a small memory. The sanitizers need a vast address space, so
 * this is the plain build. */
#include "tests/support/harness.h"

#define CAPPED "ulimit -v 1000000; $BUILD/rtscope "

enum {
    TOO_MANY = 1100000,
};

/* All below the limit is stored first, which takes a while. */
TEST_IF(g_getenv("SLOW"), a_capture_with_too_many_functions_or_threads)
{
    struct capture *functions = with_one_thread(1, GHZ);
    struct capture *threads = with_one_thread(1, GHZ);
    for (uint32_t i = 2; i < TOO_MANY; i++) {
        capture_enter(functions, 0, i, i);
        capture_return(functions, 0, i);
        capture_new_thread(threads, 0, i, i, "lasting");
    }
    capture_end(functions, TOO_MANY);
    capture_end(threads, TOO_MANY);
    save_capture(functions, "functions.raw");
    save_capture(threads, "threads.raw");
    assert_refused("a million functions", CAPPED "record firmware.elf --input functions.raw");
    assert_refused("65535 live threads", CAPPED "record firmware.elf --input threads.raw");
    assert_refused("million intervals", CAPPED "load --interval 1ns --run firmware");
}

TEST(an_image_that_is_too_large_or_has_too_many_functions)
{
    build_id();
    assert_refused("2 GiB", "cp firmware.elf huge.elf; truncate -s 3G huge.elf;" CAPPED
                            "graph --static huge.elf");
    shell("seq 1000001 | sed 's/.*/.type f&, %%function; f&: bx lr/' | arm-none-eabi-as -o many.o "
          "&& arm-none-eabi-ld -e 0x8000 many.o -o many.elf");
    assert_refused("a million functions", CAPPED "instrument many.elf -o out.elf");
}

TEST(a_file_without_end)
{
    build_id();
    assert_refused("16 MiB", CAPPED "check /dev/zero");
    assert_refused("16 MiB", CAPPED "instrument firmware.elf -o out.elf --only @/dev/zero");
    assert_refused("not an rtscope capture", CAPPED "record firmware.elf --input /dev/zero");
    assert_refused("/dev/zero", CAPPED "record firmware.elf --ram-dump /dev/zero");
}
