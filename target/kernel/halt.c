/* The end of a run, by exit or by fault. Nothing here takes a lock or calls the C library: either
 * may be what broke. */
#include <stdarg.h>
#include <stdatomic.h>

#include "kernel.h"

enum {
    /* A core with interrupts masked may never answer. */
    PARKING_WAITS_PER_SECOND = 50,
    FAULT_STATUS = 1,
};

/* The number of the core that ends the run, plus one. */
static atomic_uint halting_core;
static atomic_uint parked_cores;

bool halt_has_begun(void)
{
    return atomic_load_explicit(&halting_core, memory_order_relaxed);
}

RTS_NO_PROBE void halt_this_core(void)
{
    arch_irq_mask();
    rts_hook_core_stop();
    atomic_fetch_add(&parked_cores, 1);
    arch_stop_core();
}

/* Returns on one core only. */
static void stop_other_cores(void)
{
    arch_irq_mask();
    unsigned first = 0;
    unsigned self = arch_core_number() + 1;
    if (!atomic_compare_exchange_strong(&halting_core, &first, self)) {
        /* A fault while halting. */
        if (first == self)
            board_power_off();
        halt_this_core();
    }
    board_irq_raise(REEF_IRQ_HALT, ALL_CORES & ~(1U << arch_core_number()));
    uint64_t deadline = arch_clock() + arch_clock_hz() / PARKING_WAITS_PER_SECOND;
    while (parked_cores + 1 < REEF_CORES && arch_clock() < deadline)
        arch_relax();
}

void halt(int status)
{
    stop_other_cores();
    rts_stop(false, status);
    board_power_off();
}

void reef_reset(void)
{
    arch_reset_board();
}

static void print_text(const char *text)
{
    size_t length = 0;
    while (text && text[length])
        length++;
    board_console_write(text, length);
}

static void print_number(uintptr_t value, unsigned base, unsigned least_digits)
{
    char digits[3 * sizeof value];
    unsigned count = 0;
    for (; value || count < least_digits; value /= base)
        digits[sizeof digits - ++count] = "0123456789abcdef"[value % base];
    board_console_write(digits + sizeof digits - count, count);
}

static void print_list(const char *format, va_list arguments)
{
    for (; *format; format++) {
        if (*format != '%') {
            board_console_write(format, 1);
        } else if (*++format == 's') {
            print_text(va_arg(arguments, const char *));
        } else if (*format == 'p') {
            print_text("0x");
            print_number((uintptr_t)va_arg(arguments, void *), 16, 2 * sizeof(void *));
        } else {
            print_number(va_arg(arguments, unsigned), 10, 1);
        }
    }
}

__attribute__((format(printf, 1, 2))) static void print(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_list(format, arguments);
    va_end(arguments);
}

void reef_fault(uintptr_t pc, const char *format, ...)
{
    stop_other_cores();
    print("\nreef: fault in %sthread %s on core %u at pc %p: ",
          this_core()->irq_depth > 0 ? "an interrupt of " : "",
          this_thread() ? this_thread()->name : "idle", arch_core_number(),
          (void *)(pc & ~(uintptr_t)1));
    va_list arguments;
    va_start(arguments, format);
    print_list(format, arguments);
    va_end(arguments);
    print("\n");
    rts_stop(true, FAULT_STATUS);
    board_power_off();
}
