/* Serial ports, and what a user is told when one does not work. No real port is used. */
#include "tests/support/harness.h"

TEST(a_port_is_opened_and_set_up_through_libserialport)
{
    build("desk", "endless", "", "LINK=uart");
    spawn("qemu", QEMU_UART_COMMAND "-icount shift=0 -serial pty");
    await("grep /dev/pts qemu.log");
    /* The sanitizers want to be loaded first. */
    char *speed = shell("export FAKE_PORT=$(grep -o '/dev/pts/[0-9]*' qemu.log); "
                        "LD_PRELOAD=$BUILD/fake_port.so $BUILD/rtscope record"
                        " firmware.elf --serial /dev/ttyFAKE0 --baud 57600 --duration 300ms >&2 && "
                        "stty -F $FAKE_PORT speed");
    assert_string_equal(speed, "57600\n");
    assert_true(number(named(report("functions"), "filter"), "calls") > 20);
    spawn("qemu", "true");
}

TEST(noise_suggests_the_baud_rate_and_a_second_reader_is_refused)
{
    build_id();
    shell("printf '\\0\\x80\\xfe\\n%%.0s' {1..200} > noise");
    spawn("line", "socat -u open:noise,ignoreeof pty,link=line,rawer");
    await("test -e line");
    spawn("daemon", "rtscope daemon firmware.elf --serial line --baud 9600");
    await("grep 'only noise at 9600 baud' daemon.log");
    assert_refused("another program is using",
                   "rtscope record firmware.elf --serial line --db other.db");
}

TEST(a_missing_forbidden_or_wrong_device_is_named)
{
    build_id();
    assert_refused("plug it in", "rtscope record firmware.elf --serial ./ttyUSB9 --db other.db");
    assert_refused("not a serial port",
                   "rtscope record firmware.elf --serial firmware.elf --db other.db");
    assert_refused("--baud is the rate", "rtscope record firmware.elf --qemu --baud 9600");
    /* Root may open anything, unless it gives up that right. */
    assert_refused("usermod", "touch locked; chmod 0 locked; as=; [ $EUID != 0 ] || as='setpriv "
                              "--bounding-set=-dac_override,-dac_read_search';"
                              " $as rtscope record firmware.elf --serial locked --db other.db");
    assert_true(json_is_array(rows_of(report("ports"))));
}
