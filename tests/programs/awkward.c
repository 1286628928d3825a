/* What a probe could get wrong in a Linux program. Each scenario prints the same on every run. */
#include <errno.h>
#include <execinfo.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include "program.h"

void tiny(void), cramped(void), call_with_everything(uint64_t *state);
int branches_short(int), branches_on_rcx(long, long, long, long), loops_to_its_entry(int, int),
    calls_first(int), calls_by_pointer_first(void), jumps_first(int), table_comes_back(int);
long loads_by_rip(void);
uintptr_t stack_pointer(void), reads_its_return_address(void);

WHOLE static void leaf(void)
{
    WORK();
}

WHOLE static void afterwards(void)
{
    WORK();
}

WHOLE static void entries(void)
{
    tiny();
    cramped();
    printf("%ld %d %d %d %d %d %d %d %d %d %d\n", loads_by_rip(), branches_short(0),
           branches_short(1), branches_on_rcx(0, 0, 0, 0), branches_on_rcx(0, 0, 0, 1),
           loops_to_its_entry(10, 0), calls_first(0), calls_by_pointer_first(), jumps_first(1),
           table_comes_back(7), reads_its_return_address() - (uintptr_t)entries < 1000);
}

/* Often enough to take the probes' slow ways too. */
WHOLE static void registers(void)
{
    enum {
        WORDS = 47,
        RED_WORDS = 15,
        ARITHMETIC_FLAGS = 0x8d5
    };
    uint64_t state[2 * WORDS + RED_WORDS];
    uint64_t random = 1;
    unsigned spoilt = 0;
    for (unsigned round = 0; round < 50000; round++) {
        for (unsigned i = 0; i < WORDS; i++)
            state[i] = (random = random * 6364136223846793005 + 1) >> 9;
        state[0] &= ARITHMETIC_FLAGS;
        errno = EDOM;
        call_with_everything(state);
        state[WORDS] &= ARITHMETIC_FLAGS;
        spoilt += memcmp(state, state + WORDS, WORDS * sizeof *state) != 0 || errno != EDOM;
        for (unsigned i = 0; i < RED_WORDS; i++)
            spoilt += state[2 * WORDS + i] != i + 2;
    }
    printf("%u spoilt, aligned to %d\n", spoilt, (int)(stack_pointer() % 16));
}

static sigjmp_buf way_back;

WHOLE static void descend(int depth)
{
    if (depth == 0)
        siglongjmp(way_back, 1);
    if (depth > 0)
        descend(depth - 1);
    WORK();
}

/* It has no probe, so what it calls lies deeper than what the jump has left. */
__attribute__((section("rts_no_probe"))) WHOLE static void call_from_deep(void)
{
    volatile char padding[2000];
    padding[0] = 0;
    afterwards();
    padding[1] = padding[0];
}

WHOLE static void jumps(void)
{
    for (volatile int i = 0; i < 100; i++) {
        if (!sigsetjmp(way_back, 0))
            descend(5);
        call_from_deep();
    }
}

static volatile sig_atomic_t handled, jumps_out;

WHOLE static void in_handler(void)
{
    handled++;
}

WHOLE static void handler(int number)
{
    (void)number;
    in_handler();
    if (jumps_out)
        siglongjmp(way_back, 1);
}

WHOLE static void busy(void)
{
    leaf();
    WORK();
}

/* Most land inside a probe. The handler's stack lies above the calls that it interrupts. */
static void storm(int flags)
{
    char handlers_stack[65536];
    sigaltstack(&(stack_t){handlers_stack, 0, sizeof handlers_stack}, NULL);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = handler, .sa_flags = flags}, NULL);
    static long rounds;
    if (!sigsetjmp(way_back, 1))
        setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
    for (; handled < 500; rounds++)
        busy();
    signal(SIGALRM, SIG_IGN);
    sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
    afterwards();
    fprintf(stderr, "%d %ld\n", handled, rounds);
}

WHOLE static void signals(void)
{
    storm(0);
}

WHOLE static void signals_on_own_stack(void)
{
    storm(SA_ONSTACK);
}

WHOLE static void signals_that_jump(void)
{
    jumps_out = 1;
    storm(SA_ONSTACK);
}

WHOLE static void raises(void)
{
    signal(SIGUSR1, handler);
    for (int i = 0; i < 10; i++)
        raise(SIGUSR1);
    afterwards();
    printf("%d\n", handled);
}

WHOLE static void clean_up(void *text)
{
    puts(text);
}

WHOLE static void leave_thread(void *how)
{
    if (how)
        pthread_exit(how);
    pause();
    WORK();
}

WHOLE static void *doomed(void *how)
{
    pthread_cleanup_push(clean_up, how ? "exited" : "cancelled");
    leave_thread(how);
    pthread_cleanup_pop(0);
    return NULL;
}

WHOLE static void thread_ends(void)
{
    for (int i = 0; i < 6; i++) {
        pthread_t thread;
        void *result;
        pthread_create(&thread, NULL, doomed, i % 2 ? "" : NULL);
        if (i % 2 == 0)
            pthread_cancel(thread);
        pthread_join(thread, &result);
        printf("%d\n", result == PTHREAD_CANCELED);
    }
}

WHOLE static pid_t split(void)
{
    pid_t child = fork();
    WORK();
    return child;
}

WHOLE static void forks(void)
{
    int status = 0;
    pid_t child = split();
    for (int i = 0; i < (child ? 10 : 200000); i++)
        leaf();
    if (child == 0)
        _exit(7);
    waitpid(child, &status, 0);
    printf("%d %d\n", WEXITSTATUS(status), system("exit 0"));
}

WHOLE static int count_frames(int depth)
{
    void *frames[100];
    int count = depth > 0 ? count_frames(depth - 1) : backtrace(frames, 100);
    WORK();
    return count;
}

WHOLE static void backtraces(void)
{
    printf("%d\n", count_frames(7));
    afterwards();
    WORK();
}

static ucontext_t outside, inside;

WHOLE static void yield(void)
{
    swapcontext(&inside, &outside);
    WORK();
}

WHOLE static void coroutine(void)
{
    for (;;) {
        leaf();
        yield();
    }
}

WHOLE static void *resume(void *unused)
{
    swapcontext(&outside, &inside);
    return unused;
}

/* Its stack lies above the caller's, and it moves between threads. */
WHOLE static void coroutines(void)
{
    char stack[65536];
    getcontext(&inside);
    inside.uc_stack = (stack_t){stack, 0, sizeof stack};
    makecontext(&inside, coroutine, 0);
    for (int i = 0; i < 20; i++) {
        pthread_t thread;
        resume(NULL);
        pthread_create(&thread, NULL, resume, NULL);
        pthread_join(thread, NULL);
    }
}

WHOLE static int is_odd(unsigned number);

WHOLE static int is_even(unsigned number)
{
    return number == 0 ? 1 : is_odd(number - 1);
}

WHOLE static int is_odd(unsigned number)
{
    return number == 0 ? 0 : is_even(number - 1);
}

WHOLE static void tail_calls(void)
{
    printf("%d\n", is_even(200000));
    afterwards();
    WORK();
}

WHOLE static void recurse(unsigned depth)
{
    if (depth > 0)
        recurse(depth - 1);
    WORK();
}

WHOLE static void too_deep(void)
{
    recurse(70000);
    afterwards();
    WORK();
}

WHOLE static void crash(void)
{
    for (int i = 0; i < 100000; i++)
        leaf();
    *(volatile int *)(uintptr_t)handled = 0;
}

WHOLE static void killed(void)
{
    for (int i = 0; i < 1000; i++)
        leaf();
    raise(SIGKILL);
}

WHOLE static void endless(void)
{
    puts("running");
    fflush(stdout);
    for (;;) {
        leaf();
        usleep(100);
    }
}

WHOLE static void without_host(void)
{
    kill(getppid(), SIGKILL);
    for (int i = 0; i < 1000000; i++)
        leaf();
    puts("went on");
}

int main(int count, char **words)
{
    SCENARIO(entries)
    SCENARIO(registers)
    SCENARIO(jumps)
    SCENARIO(signals)
    SCENARIO(signals_on_own_stack)
    SCENARIO(signals_that_jump)
    SCENARIO(raises)
    SCENARIO(thread_ends)
    SCENARIO(forks)
    SCENARIO(backtraces)
    SCENARIO(coroutines)
    SCENARIO(tail_calls)
    SCENARIO(too_deep)
    SCENARIO(crash)
    SCENARIO(killed)
    SCENARIO(endless)
    SCENARIO(without_host)
    for (int next; (next = getchar()) != EOF;)
        putchar(next);
    for (int i = 1; i < count; i++)
        fprintf(stderr, "<%s>", words[i]);
    return 3;
}
