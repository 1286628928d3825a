/* Runs rtscope as a user does, built with the sanitizers, in a scratch folder. Nothing is freed. */
#ifndef HARNESS_H
#define HARNESS_H

#include <jansson.h>

#include "tests/support/capture.h"

/* The environment's BOARD chooses the board. */
bool is_on_virt(void);
#define BOARD_CORES (is_on_virt() ? 4 : 2)
#define TICK_NS (is_on_virt() ? 1 : 50)
/* The other board is slow to emulate, so it gets a tenth of a long test. */
#define SCALED(count) (is_on_virt() ? (count) : (count) / 10)

/* A test of what only that board has: virtio, A32, a PMU, a choice of clocks, a third core; or of
 * what does not depend on the board. */
#define VIRT_TEST(name) TEST_IF(is_on_virt(), name)

struct outcome {
    int status;
    char *out, *err;
};

/* A shell command. $SOURCE is the checkout. */
G_GNUC_PRINTF(1, 2) struct outcome try_shell(const char *format, ...);
/* It must succeed. Returns its output. */
G_GNUC_PRINTF(1, 2) char *shell(const char *format, ...);
/* It must exit with 2, and say one line that holds `cause`. */
G_GNUC_PRINTF(2, 3) void assert_refused(const char *cause, const char *format, ...);

/* Repeats the command until it succeeds. */
G_GNUC_PRINTF(1, 2) void await(const char *format, ...);

/* Starts it in the background, with its output in NAME.log and, once it ends, its status in
 * NAME.status. An earlier one of that name is killed, and so is each at the end. */
G_GNUC_PRINTF(2, 3) void spawn(const char *name, const char *format, ...);
void send_signal(const char *name, const char *signal_name);
/* Waits for its end, and gives its status. */
int await_end(const char *name);

/* Builds tests/firmware/APP as firmware.elf. `flags` go to the compiler, `variables` to make.
 * Unless those choose a mode or a link, it traces. */
void build(const char *app, const char *scenario, const char *flags, const char *variables);

/* Records firmware.elf into a fresh rtscope.db. Returns the console. */
char *record(const char *options);
/* Both, and the run must be complete. */
char *run_scenario(const char *app, const char *scenario, const char *flags, const char *variables);
/* The same with the cores truly in parallel. */
char *record_in_parallel(void);
char *run_in_parallel(const char *app, const char *scenario, const char *flags);

/* QEMU for four cores, without a clock or a backend for the character device "trace". */
#define QEMU_COMMAND                                                                    \
    "qemu-system-arm -M virt -cpu cortex-a15 -smp 4 -nodefaults -display none -kernel " \
    "firmware.elf -device virtio-serial-device -device virtserialport,chardev=trace,nr=1 "

/* For LINK=uart: add the backend of -serial. */
#define QEMU_UART_COMMAND                                                               \
    "qemu-system-arm -M virt -cpu cortex-a15 -smp 4 -nodefaults -display none -kernel " \
    "firmware.elf "

/* Of firmware.elf, which is built if there is none. */
char *build_id(void);
/* A capture that passes for one of firmware.elf. */
struct capture *new_capture(unsigned cores, uint64_t clock_hz);
#define GHZ 1000000000
/* Its thread 1, named "one", has core 0 from time 0. */
struct capture *with_one_thread(unsigned cores, uint64_t clock_hz);
void save_capture(const struct capture *capture, const char *path);
void record_capture(struct capture *capture);
/* The name that a function of such a capture gets. */
char *name_of(unsigned function);
int64_t of_function(unsigned function, const char *column);

/* rtscope ARGUMENTS --format json */
G_GNUC_PRINTF(1, 2) json_t *report(const char *format, ...);
json_t *rows_of(json_t *report);
json_t *run_of(json_t *report);
json_t *row_at(json_t *report, size_t index);
/* The one row with that text in that column, or NULL; the others insist on it. */
json_t *find_row(json_t *report, const char *column, const char *value);
json_t *named(json_t *report, const char *name);
/* `caller` is NULL at a root. */
json_t *find_edge(json_t *graph, const char *caller, const char *callee);
int64_t edge_calls(json_t *graph, const char *caller, const char *callee);

int64_t number(json_t *row, const char *column);
double real(json_t *row, const char *column);
const char *text(json_t *row, const char *column);
bool flag(json_t *row, const char *column);
int64_t column_sum(json_t *report, const char *column);

void assert_complete(json_t *report);
/* On every core the six owners add up to the elapsed time, and no thread has time that no core has.
 */
void assert_shares_add_up(void);

#endif
