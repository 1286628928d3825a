/* reef checks itself: any failed assertion ends the run as a fault. */
#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "../scenario.h"

static char order[32];
static atomic_uint order_length;

static void note(void *letter)
{
    order[order_length++] = (char)(unsigned)letter;
}

static void note_and_yield(void *letter)
{
    for (unsigned i = 0; i < 3; i++) {
        note(letter);
        reef_yield();
    }
}

static void join_all(reef_thread *const *threads, unsigned count)
{
    for (unsigned i = 0; i < count; i++)
        reef_thread_join(threads[i]);
}

SCENARIO_FUNCTION(priorities)
{
    reef_thread *threads[5];
    threads[0] = reef_thread_start("d", note, (void *)'d', 2, 1);
    threads[1] = reef_thread_start("b", note_and_yield, (void *)'b', 9, 1);
    threads[2] = reef_thread_start("c", note_and_yield, (void *)'c', 9, 1);
    threads[3] = reef_thread_start("a", note, (void *)'a', 31, 1);
    unsigned previous = reef_irq_mask();
    threads[4] = reef_thread_start("n", note, (void *)'n', 31, 1);
    note((void *)'m');
    reef_irq_restore(previous);
    SPIN(100);
    note((void *)'o');
    join_all(threads, 5);
    assert(strcmp(order, "amnobcbcbcd") == 0);
}

static volatile unsigned progress[3];

static void count_up(void *number)
{
    for (uint64_t end_ns = 31 * NS_PER_MS; reef_now_ns() < end_ns;)
        progress[(unsigned)number]++;
}

SCENARIO_FUNCTION(round_robin)
{
    reef_thread *threads[3];
    for (unsigned i = 0; i < 3; i++)
        threads[i] = reef_thread_start("equal", count_up, (void *)i, 5, 1);
    join_all(threads, 3);
    for (unsigned i = 0; i < 3; i++)
        assert(progress[i] > progress[(i + 1) % 3] / 10 * 8);
}

SCENARIO_FUNCTION(precise_sleeps)
{
    for (unsigned i = 1; i < 200; i++) {
        uint64_t due_ns = reef_now_ns() + i * 7919;
        reef_sleep_until(due_ns);
        uint64_t now_ns = reef_now_ns();
        assert(now_ns >= due_ns && now_ns - due_ns < 30 * NS_PER_US);
    }
}

static volatile unsigned rings[4];

static void count_ring(void *core)
{
    rings[(unsigned)core]++;
}

static void work_under_timer(void *core)
{
    reef_timer_start("short", (20 + 70 * (unsigned)core) * NS_PER_US, count_ring, core);
    SPIN(20000000);
}

/* Under QEMU, setting a timer ends a core's turn. */
SCENARIO_FUNCTION(short_timers)
{
    run_threads(work_under_timer, 4, true);

    for (unsigned core = 0; core < 4; core++)
        assert(rings[core] >= 20);
    assert(reef_now_ns() < 100 * NS_PER_MS);
}

static void spin_for_ever(void *unused)
{
    (void)unused;
    for (;;)
        SPIN(1000);
}

#ifndef PERIOD_NS
#define PERIOD_NS 250000
#endif

SCENARIO_FUNCTION(sleeps_beside_busy_cores)
{
    for (unsigned core = 1; core < reef_core_count(); core++)
        reef_thread_start("spinner", spin_for_ever, NULL, 5, 1U << core);
    reef_timer_start("short", PERIOD_NS, count_ring, NULL);
    for (unsigned i = 0; i < 50; i++) {
        uint64_t due_ns = reef_now_ns() + 37 * NS_PER_US;
        reef_sleep_until(due_ns);
        assert(reef_now_ns() - due_ns < 8 * NS_PER_MS);
    }
    assert(rings[0] >= 20);
}

SCENARIO_FUNCTION(drifting_timers)
{
    reef_timer_start("first", 100000, count_ring, (void *)0);
    reef_timer_start("second", 33350, count_ring, (void *)1);
    sleep_ns(200 * NS_PER_MS + 20 * NS_PER_US);
    printf("%u %u\n", rings[0], rings[1]);
}

static reef_mutex outer, inner;

static void hold_inner(void *letter)
{
    reef_mutex_lock(&inner);
    SPIN(3000000);
    note(letter);
    reef_mutex_unlock(&inner);
}

static void hold_both(void *letter)
{
    reef_mutex_lock(&outer);
    reef_mutex_lock(&inner);
    note(letter);
    reef_mutex_unlock(&inner);
    reef_mutex_unlock(&outer);
}

static void want_outer(void *letter)
{
    reef_mutex_lock(&outer);
    note(letter);
    reef_mutex_unlock(&outer);
}

static void hog(void *letter)
{
    SPIN(5000000);
    note(letter);
}

/* h waits for b, which waits for a; m is more urgent than both of those. */
static void run_chain(bool inherits)
{
    reef_mutex_init(&outer, "outer", inherits);
    reef_mutex_init(&inner, "inner", inherits);
    reef_thread *threads[4];
    threads[0] = reef_thread_start("a", hold_inner, (void *)'a', 2, 1);
    sleep_ns(100 * NS_PER_US);
    threads[1] = reef_thread_start("b", hold_both, (void *)'b', 3, 1);
    sleep_ns(100 * NS_PER_US);
    threads[2] = reef_thread_start("m", hog, (void *)'m', 8, 1);
    threads[3] = reef_thread_start("h", want_outer, (void *)'h', 12, 1);
    join_all(threads, 4);
}

SCENARIO_FUNCTION(inheritance)
{
    run_chain(false);
    run_chain(true);
    assert(strcmp(order, "mabh"
                         "abhm") == 0);
}

static void give_up_on_inner(void *letter)
{
    assert(!reef_mutex_lock_until(&inner, reef_now_ns() + 500 * NS_PER_US));
    note(letter);
}

SCENARIO_FUNCTION(timeouts)
{
    reef_sem sem;
    reef_sem_init(&sem, "empty", 1);
    assert(reef_sem_wait_until(&sem, 0) && !reef_sem_wait_until(&sem, 0));
    uint64_t due_ns = reef_now_ns() + NS_PER_MS;
    assert(!reef_sem_wait_until(&sem, due_ns) && reef_now_ns() >= due_ns);

    /* Once the waiter gives up, the owner loses what it inherited. */
    reef_mutex_init(&inner, "inner", true);
    reef_thread *threads[3];
    threads[0] = reef_thread_start("a", hold_inner, (void *)'a', 2, 1);
    sleep_ns(100 * NS_PER_US);
    threads[1] = reef_thread_start("m", hog, (void *)'m', 8, 1);
    threads[2] = reef_thread_start("h", give_up_on_inner, (void *)'h', 12, 1);
    join_all(threads, 3);
    assert(strcmp(order, "hma") == 0);
}

enum {
    ITEMS = 3000,
};

static reef_queue queue;
static reef_mutex total_lock;
static unsigned total;

static void send_or_receive(void *number)
{
    unsigned last[3] = {0};
    for (unsigned i = 1; i <= ITEMS; i++) {
        unsigned item[2] = {(unsigned)number, i};
        if ((unsigned)number < 3) {
            reef_queue_send(&queue, item);
            continue;
        }
        /* Short waits, so that timeouts race with wake-ups. */
        while (!reef_queue_receive_until(&queue, item, reef_now_ns() + 3 * NS_PER_US))
            continue;
        assert(item[1] > last[item[0]]);
        last[item[0]] = item[1];
        reef_mutex_lock(&total_lock);
        total += item[1];
        reef_mutex_unlock(&total_lock);
    }
}

SCENARIO_FUNCTION(queues)
{
    static unsigned storage[4][2];
    reef_queue_init(&queue, "items", storage, sizeof storage[0], 4);
    reef_mutex_init(&total_lock, "total", true);
    run_threads(send_or_receive, 6, false);
    assert(total == 3 * ITEMS * (ITEMS + 1) / 2);
}

WHOLE static double mix(double seed, unsigned rounds)
{
    double lanes[24];
    double sum = 0;
    for (unsigned i = 0; i < 24; i++)
        lanes[i] = seed + i;
    for (unsigned round = 0; round < rounds; round++)
#pragma GCC unroll 24
        for (unsigned i = 0; i < 24; i++)
            lanes[i] = lanes[i] * 0.999 + lanes[(i + 7) % 24] / 1024;
    for (unsigned i = 0; i < 24; i++)
        sum += lanes[i];
    return sum;
}

#ifndef MIXES
#define MIXES 50000
#endif

static double expected[8];
static _Thread_local unsigned own_number = 99;

static void disturb(void *unused)
{
    (void)unused;
    mix(3, 2);
}

static void keep_own_state(void *number)
{
    assert(own_number == 99);
    own_number = (unsigned)number;
    errno = 0;
    if (own_number % 2)
        assert(strtol("99999999999999999999", NULL, 10) > 0);
    assert(mix(own_number, MIXES) == expected[own_number]);
    assert(own_number == (unsigned)number && errno == (own_number % 2 ? ERANGE : 0));
}

SCENARIO_FUNCTION(thread_state)
{
    for (unsigned i = 0; i < 8; i++)
        expected[i] = mix(i, MIXES);
    reef_timer_start("disturb", 100 * NS_PER_US, disturb, NULL);
    run_threads(keep_own_state, 8, false);
}

/* More values than a call may clobber, in single precision. */
WHOLE static float mix_floats(unsigned seed, unsigned rounds)
{
    float lanes[28];
    float sum = 0;
#pragma GCC unroll 28
    for (unsigned i = 0; i < 28; i++)
        lanes[i] = (float)(seed + i);
    for (unsigned round = 0; round < rounds; round++) {
#pragma GCC unroll 28
        for (unsigned i = 0; i < 28; i++)
            lanes[i] = lanes[i] * 0.999F + lanes[(i + 7) % 28] / 1024;
        if (round % 5000 == 4999)
            reef_yield();
    }
#pragma GCC unroll 28
    for (unsigned i = 0; i < 28; i++)
        sum += lanes[i];
    return sum;
}

static void disturb_floats(void *unused)
{
    (void)unused;
    mix_floats(3, 2);
}

static void mix_and_keep(void *place)
{
    *(float *)place = mix_floats(*(unsigned *)place, 30000);
}

static void mix_alone_and_disturbed(void *unused)
{
    (void)unused;
    static union {
        unsigned seed;
        float sum;
    } alone[3] = {{0}, {1}, {2}}, disturbed[3] = {{0}, {1}, {2}};
    reef_thread *threads[4];
    for (unsigned i = 0; i < 3; i++)
        mix_and_keep(&alone[i]);
    reef_timer_start("disturb", 100 * NS_PER_US, disturb_floats, NULL);
    for (unsigned i = 0; i < 3; i++)
        threads[i] = reef_thread_start("floats", mix_and_keep, &disturbed[i], 5, 2);
    threads[3] = reef_thread_start("integers", count_up, NULL, 5, 2);
    join_all(threads, 4);
    for (unsigned i = 0; i < 3; i++)
        assert(disturbed[i].seed == alone[i].seed);
}

/* Only that core has floating point on the microcontroller. */
SCENARIO_FUNCTION(floats_on_the_second_core)
{
    reef_thread_join(reef_thread_start("mixer", mix_alone_and_disturbed, NULL, 6, 2));
}

WHOLE static void print_line(unsigned thread, unsigned line)
{
    size_t size = 40 + line * 37 % 500;
    char *block = malloc(size);
    memset(block, (int)thread, size);
    char number[32];
    snprintf(number, sizeof number, "%.3f", line / 8.0);
    printf("thread %u line %u %f %s\n", thread, line, thread + line / 4.0, number);
    for (size_t i = 0; i < size; i++)
        assert(block[i] == (char)thread);
    free(block);
}

static void print_lines(void *number)
{
    for (unsigned line = 0; line < 300; line++)
        print_line((unsigned)number, line);
}

SCENARIO_FUNCTION(print_and_allocate)
{
    run_threads(print_lines, 4, true);
}

static void do_nothing(void *unused)
{
    char text[32];
    snprintf(text, sizeof text, "%g", 1e100 + (unsigned)unused);
}

#ifndef STARTS
#define STARTS 2000
#endif

static void start_many(void *unused)
{
    for (unsigned i = 0; i < STARTS; i++)
        reef_thread_join(reef_thread_start("brief", do_nothing, unused, 1 + (int)i % 31, 0));
}

/* More threads than fit in memory or address space, unless each is freed. */
SCENARIO_FUNCTION(thread_churn)
{
    run_threads(start_many, 4, false);
}

SCENARIO_MAIN
