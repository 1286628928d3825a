/* Every option of every command, in one table. */
#ifndef CLI_OPTIONS_H
#define CLI_OPTIONS_H

#include <stdint.h>

#include "host/analysis/quantity.h"
#include "host/error.h"

/* O(NAME, "name", "VALUE" or NULL, help) */
/* clang-format off */
#define OPTIONS(O) \
    O(QEMU, "qemu", NULL, "start QEMU for the board that the image names") \
    O(EXEC, "exec", NULL, "run a Linux program that has probes; its arguments follow --") \
    O(CLOCK, "clock", "HZ", "the rate of QEMU's clock (default: 1 GHz, the finest)") \
    O(CONNECT, "connect", "ADDRESS", "read a socket: HOST:PORT or unix:PATH") \
    O(SERIAL, "serial", "DEVICE", "read a serial port or a pseudo-terminal; rtscope ports lists them") \
    O(BAUD, "baud", "N", "its rate (default: 115200)") \
    O(RAM_DUMP, "ram-dump", "FILE", "read the flight recording in an image of the target's memory") \
    O(KEEP_EVENTS, "keep-events", "SIZE", "drop the oldest events of all runs beyond this, such as 500MB; sums stay") \
    O(INPUT, "input", "FILE", "read a link's raw bytes; - is standard input") \
    O(SAVE_RAW, "save-raw", "FILE", "also write the link's raw bytes") \
    O(DURATION, "duration", "TIME", "stop after this much of the target's time, such as 5s; for emulate, the host's") \
    O(RUN, "run", "RUN", "the run (default: the latest, or a new one named after the ELF)") \
    O(THREAD, "thread", "THREAD", "only threads or interrupts of this name, or this thread id") \
    O(CORE, "core", "N", "only this core") \
    O(FUNCTION, "function", "GLOB", "only functions with such a name, or in file:GLOB") \
    O(FROM, "from", "TIME", "the window's start, from the start of the run") \
    O(TO, "to", "TIME", "the window's end") \
    O(INTERVAL, "interval", "TIME", "a row for each interval") \
    O(BY, "by", "WHAT", "a row for each thread or core; of samples also library, file, line or edge; of the heap stack") \
    O(LIST, "list", NULL, "the events, and whether the run's cores offer them") \
    O(DEPTH, "depth", "N", "cut the tree below this many calls") \
    O(STATIC, "static", "FILE.elf", "the image's graph; with --run, each edge's calls in that run") \
    O(STACK, "stack", NULL, "with --static: each function and the most stack that it can need") \
    O(NEVER_RAN, "never-ran", NULL, "with --static: only what the run never reached") \
    O(OUTPUT, "output", "FILE", "the file to write; also -o") \
    O(ONLY, "only", "GLOB", "only these functions: a name, file:GLOB, library:NAME or @FILE of patterns; repeatable") \
    O(SKIP, "skip", "GLOB", "not these, even if --only matches; repeatable") \
    O(BUDGET, "budget", "LIMIT", "by the calls in a run, probe what fits: 2% of CPU time, 90kB/s or 921600baud") \
    O(DEADLINE, "deadline", "THREAD=TIME", "the thread's deadline, in place of the firmware's own; repeatable") \
    O(AT, "at", "TIME", "the job that is open then, or else the next") \
    O(THRESHOLD, "threshold", "PERCENT", "exit with 1 if anything has grown by more, such as 5%") \
    O(JUNIT, "junit", "FILE", "also write the verdicts as JUnit XML") \
    O(START, "start", "GLOB", "record from the first call of this function") \
    O(STOP, "stop", "GLOB", "end at the next call of this one") \
    O(CACHE, "cache", "SIZE:WAYS:LINE", "model each core's caches, such as 32k:2:64") \
    O(BLOCKS, "blocks", NULL, "also record every block, for blocks --order") \
    O(MIX, "mix", NULL, "a row for each kind of instruction") \
    O(ORDER, "order", NULL, "the blocks of a window, as they ran") \
    O(SAMPLES, "samples", NULL, "the samples, of a run that also has calls") \
    O(BASE, "base", "RUN", "for html: the run that the flame graph compares with") \
    O(EXAMPLE, "example", "starter|drone|rover", "what to start from: one file (default), the demo, or a priority inversion") \
    O(RAW, "raw", NULL, "times as stamped, with the probes' own cost in them") \
    O(SORT, "sort", "COLUMN", "largest number first") \
    O(LIMIT, "limit", "N", "at most this many rows; 0 for all") \
    O(FORMAT, "format", "table|json|csv", "the form of the output (default: table)") \
    O(DB, "db", "FILE", "the database (default: rtscope.db)") \
    O(HELP, "help", NULL, "show this help")
/* clang-format on */

#define OPTION_NUMBER(NAME, name, value, help) OPTION_##NAME,
enum option_number {
    OPTIONS(OPTION_NUMBER) OPTION_COUNT
};

#define WITH(NAME) (UINT64_C(1) << OPTION_##NAME)

struct option_description {
    const char *name, *value, *help;
};

extern const struct option_description option_descriptions[OPTION_COUNT];

struct arguments {
    /* As typed; "" for an option without a value, and NULL for one that was not given. */
    const char *options[OPTION_COUNT];
    /* Every value of an option that may be repeated; NULL if it was not given. */
    GPtrArray *repeated[OPTION_COUNT];
    const char *command;
    char **operands;
    size_t operand_count;
    /* For a command that starts another: the words after --, or NULL. */
    char **own_command;
};

void arguments_clear(struct arguments *arguments);
typedef struct arguments Arguments;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Arguments, arguments_clear)

/* As they are typed, with their dashes. */
GPtrArray *list_options(uint64_t allowed);

/* `words` start with the command's name. */
bool parse_arguments(int count, char **words, uint64_t allowed, struct arguments *arguments,
                     GError **error);

/* Each leaves `*value` as it is if the option was not given. */
bool option_time(const struct arguments *arguments, enum option_number option, int64_t least_ns,
                 int64_t *value, GError **error);
bool option_integer(const struct arguments *arguments, enum option_number option, int64_t least,
                    int64_t most, int64_t *value, GError **error);
/* Gives the index of the choice. Those that are NULL cannot be chosen. */
bool option_choice(const struct arguments *arguments, enum option_number option,
                   const char *const *choices, unsigned count, unsigned *value, GError **error);

const char *database_path(const struct arguments *arguments);

/* Whether writing to `path` would destroy `other`, which may be NULL, or "-" for standard input. */
bool is_same_file(const char *path, const char *other);

bool option_size(const struct arguments *arguments, enum option_number option, int64_t *bytes,
                 GError **error);

#endif
