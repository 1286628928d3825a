#include "host/process/child.h"

#include <sched.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    PATIENCE_US = 3 * G_USEC_PER_SEC,
    WAIT_US = 2000,
};

/* A program may widen its affinity, so all processors count unless that would be too many. */
bool child_find_processors(struct processors *processors, GError **error)
{
    cpu_set_t allowed;
    long online = sysconf(_SC_NPROCESSORS_ONLN);
    bool takes_all = online <= MAX_STREAMS && online == sysconf(_SC_NPROCESSORS_CONF);
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0 || CPU_COUNT(&allowed) > MAX_STREAMS)
        return FAIL(error,
                    "the program could run on more than %d cores, the limit; put taskset -c 0-%d "
                    "before rtscope",
                    MAX_STREAMS, MAX_STREAMS - 1);
    processors->count = 0;
    for (unsigned number = 0; number < CPU_SETSIZE; number++)
        if (takes_all ? number < online : CPU_ISSET(number, &allowed))
            processors->numbers[processors->count++] = number;
    return true;
}

static void end_waiting(int number)
{
    (void)number;
}

/* The signals that rtscope ignores would stay ignored. */
static void prepare(void *argument)
{
    struct shared *shared = argument;
    shared->process->pid = getpid();
    dup2(shared->file, RTS_PROCESS_DESCRIPTOR);
    signal(SIGPIPE, SIG_DFL);
    signal(SIGXFSZ, SIG_DFL);
}

bool child_start(struct child *child, const char *path, char *const *arguments,
                 struct shared *shared, GError **error)
{
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0 && files.rlim_cur <= RTS_PROCESS_DESCRIPTOR)
        return FAIL(error,
                    "the program gets its rings as file %d; raise the limit with ulimit -n 1024",
                    RTS_PROCESS_DESCRIPTOR);
    g_autoptr(GPtrArray) words = g_ptr_array_new_null_terminated(0, NULL, true);
    g_ptr_array_add(words, (char *)path);
    for (; arguments && *arguments; arguments++)
        g_ptr_array_add(words, *arguments);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = end_waiting, .sa_flags = SA_RESTART},
              NULL);
    g_autoptr(GError) failure = NULL;
    return g_spawn_async(NULL, (char **)words->pdata, NULL,
                         G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_LEAVE_DESCRIPTORS_OPEN |
                             G_SPAWN_CHILD_INHERITS_STDIN,
                         prepare, shared, &child->pid, &failure) ||
           FAIL(error, "cannot run %s: %s; pass a program that you may execute", path,
                failure->message);
}

bool child_has_ended(struct child *child)
{
    siginfo_t end = {0};
    if (!child->has_ended &&
        (waitid(P_PID, (id_t)child->pid, &end, WEXITED | WNOHANG | WNOWAIT) != 0 || end.si_pid))
        *child = (struct child){child->pid, true, end.si_status, end.si_code > CLD_EXITED,
                                child->asked_to_end_us};
    return child->has_ended;
}

void child_stop(struct child *child)
{
    int64_t now_us = g_get_monotonic_time();
    if (child->has_ended)
        return;
    if (child->asked_to_end_us == 0)
        kill(child->pid, SIGTERM);
    else if (now_us - child->asked_to_end_us > PATIENCE_US)
        kill(child->pid, SIGKILL);
    child->asked_to_end_us = child->asked_to_end_us ? child->asked_to_end_us : now_us;
}

void child_reap(struct child *child)
{
    for (; !child_has_ended(child); g_usleep(WAIT_US))
        child_stop(child);
    waitpid(child->pid, NULL, 0);
}
