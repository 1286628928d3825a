#include "host/cli/commands.h"

#include "host/text/spelling.h"

#define OUTPUT_OPTIONS (WITH(DB) | WITH(FORMAT) | WITH(LIMIT))
#define WINDOW_OPTIONS (OUTPUT_OPTIONS | WITH(RUN) | WITH(FROM) | WITH(TO))
#define RUN_OPTIONS (WINDOW_OPTIONS | WITH(CORE) | WITH(RAW))
#define SOURCE_OPTIONS                                                                    \
    (WITH(QEMU) | WITH(CLOCK) | WITH(SERIAL) | WITH(BAUD) | WITH(CONNECT) | WITH(INPUT) | \
     WITH(EXEC) | WITH(SAVE_RAW) | WITH(KEEP_EVENTS) | WITH(RUN) | WITH(DB))
#define LIST_OPTIONS (RUN_OPTIONS | WITH(THREAD) | WITH(BY) | WITH(SORT))

const char *const topic_titles[TOPICS] = {
    [STARTING] = "Getting started", [RECORDING] = "Recording", [REPORTS] = "Reports",
    [RUNS] = "Stored runs",         [DAEMON] = "The daemon",   [TOOLS] = "For other tools",
};

const struct command commands[] = {
    {STARTING, "demo", command_demo, NULL, WITH(RUN) | WITH(DB),
     "Build a small firmware in ./rtscope-demo, record it under QEMU, and sum it up",
     "--db demo.db"},
    {STARTING, "new", command_new, "DIR", WITH(EXAMPLE),
     "Write a small application, with a Makefile that builds and records it", "blinky"},
    {STARTING, "kit", command_kit, "DIR", 0, "Write the agent into a Cortex-M firmware's own tree",
     "vendor/rtscope"},
    {STARTING, "selftest", command_selftest, "FIRMWARE.elf",
     WITH(QEMU) | WITH(CLOCK) | WITH(SERIAL) | WITH(BAUD) | WITH(CONNECT) | WITH(INPUT) |
         WITH(DURATION) | WITH(FORMAT),
     "Check a new port's clock, hooks, link and rings", "motor.elf --serial /dev/ttyACM0"},
    {STARTING, "ports", command_ports, NULL, WITH(FORMAT), "The serial ports", "--format csv"},
    {RECORDING, "record", command_record, "FIRMWARE.elf",
     SOURCE_OPTIONS | WITH(RAM_DUMP) | WITH(DURATION),
     "Record a run from --qemu, --serial, --connect, --input, --ram-dump or --exec",
     "motor.elf --qemu --duration 5s"},
    {RECORDING, "emulate", command_emulate, "FIRMWARE.elf",
     WITH(ONLY) | WITH(SKIP) | WITH(START) | WITH(STOP) | WITH(CACHE) | WITH(BLOCKS) |
         WITH(DURATION) | WITH(KEEP_EVENTS) | WITH(RUN) | WITH(DB),
     "Trace an image that has no agent, from inside QEMU",
     "motor.elf --skip library:libc -- qemu-system-arm -M virt -serial stdio"},
    {RECORDING, "instrument", command_instrument, "IN.elf",
     WITH(OUTPUT) | WITH(ONLY) | WITH(SKIP) | WITH(BUDGET) | WITH(RUN) | WITH(DB) | WITH(FORMAT) |
         WITH(LIMIT) | WITH(SORT),
     "Put probes into a linked image", "motor.elf -o probed.elf --skip 'file:vendor/*'"},
    {REPORTS, "summary", command_report, NULL, RUN_OPTIONS,
     "One screen: load, hot threads, hot functions, cost and loss", "--run before"},
    {REPORTS, "functions", command_report, NULL, LIST_OPTIONS | WITH(FUNCTION),
     "Calls and times of each function", "--thread control --sort max"},
    {REPORTS, "threads", command_report, NULL, LIST_OPTIONS,
     "CPU time, switches and migrations of each thread", "--from 100ms --to 200ms"},
    {REPORTS, "load", command_report, NULL, RUN_OPTIONS | WITH(INTERVAL) | WITH(SORT),
     "Who had each core: threads, interrupts, the agent or nobody", "--interval 10ms --core 1"},
    {REPORTS, "graph", command_graph, NULL,
     LIST_OPTIONS | WITH(FUNCTION) | WITH(DEPTH) | WITH(STATIC) | WITH(STACK) | WITH(NEVER_RAN),
     "The call graph of a run, or with --static of an image", "--function crc32"},
    {REPORTS, "samples", command_report, NULL, (LIST_OPTIONS & ~WITH(RAW)) | WITH(FUNCTION),
     "Where the samples fell; with --function, callers and callees", "--by line"},
    {REPORTS, "annotate", command_report, "FUNCTION",
     (WINDOW_OPTIONS & ~WITH(LIMIT)) | WITH(THREAD) | WITH(CORE),
     "A function's source and instructions, with their samples or counts", "crc32"},
    {REPORTS, "counters", command_counters, NULL,
     (LIST_OPTIONS & ~WITH(RAW)) | WITH(FUNCTION) | WITH(LIST),
     "Hardware counters for each function, or with --by for each thread or core", "--by thread"},
    {REPORTS, "heap", command_report, NULL,
     WINDOW_OPTIONS | WITH(THREAD) | WITH(FUNCTION) | WITH(BY) | WITH(SORT) | WITH(INTERVAL),
     "Who allocates and who holds the heap, its peak and its growth", "--by stack"},
    {REPORTS, "blocks", command_blocks, NULL,
     WINDOW_OPTIONS | WITH(FUNCTION) | WITH(SORT) | WITH(MIX) | WITH(ORDER) | WITH(THREAD),
     "After emulate: the hot basic blocks, or the mix of instructions", "--function crc32"},
    {REPORTS, "sharing", command_report, NULL, OUTPUT_OPTIONS | WITH(RUN) | WITH(SORT),
     "After emulate --cache: the lines that cores contend for", "--limit 5"},
    {REPORTS, "jobs", command_jobs, NULL,
     WINDOW_OPTIONS | WITH(THREAD) | WITH(SORT) | WITH(DEADLINE),
     "Response times, jitter and misses of each thread's jobs", "--deadline control=2ms"},
    {REPORTS, "explain", command_explain, "THREAD", WINDOW_OPTIONS | WITH(DEADLINE) | WITH(AT),
     "Why the thread's longest job took so long", "control"},
    {REPORTS, "locks", command_report, NULL, WINDOW_OPTIONS | WITH(SORT),
     "Waits and holds; inversions, and orders that could deadlock", "--sort max_wait"},
    {REPORTS, "irqs", command_report, NULL, WINDOW_OPTIONS | WITH(SORT),
     "Count, duration, nesting and latency of each interrupt", "--sort max"},
    {REPORTS, "marks", command_report, NULL,
     WINDOW_OPTIONS | WITH(THREAD) | WITH(CORE) | WITH(SORT),
     "The firmware's own spans, values and messages", "--thread control"},
    {REPORTS, "replay", command_report, NULL, WINDOW_OPTIONS | WITH(THREAD) | WITH(CORE),
     "Calls, switches and marks as they happened", "--from 12ms --to 12.1ms"},
    {REPORTS, "states", command_report, NULL, OUTPUT_OPTIONS | WITH(RUN) | WITH(SORT),
     "Each thread's state and stack at the end of a flight recording", "--format json"},
    {RUNS, "runs", command_runs, NULL, OUTPUT_OPTIONS | WITH(SORT), "The stored runs",
     "--format json"},
    {RUNS, "diff", command_diff, "RUN_A RUN_B", OUTPUT_OPTIONS | WITH(SORT) | WITH(THRESHOLD),
     "What has changed from one run to another", "before after --threshold 5%"},
    {RUNS, "check", command_check, "RULES_FILE", WITH(DB) | WITH(FORMAT) | WITH(RUN) | WITH(JUNIT),
     "Hold a run against a file of limits", "timing.rules --junit timing.xml"},
    {RUNS, "export", command_export, "FORMAT",
     WITH(OUTPUT) | WITH(RUN) | WITH(DB) | WITH(FROM) | WITH(TO) | WITH(THREAD) | WITH(CORE) |
         WITH(FUNCTION) | WITH(RAW) | WITH(SAMPLES) | WITH(STATIC) | WITH(DEADLINE) | WITH(BASE),
     "Write a run as html, perfetto, ctf, pprof, callgrind, folded, dot or lcov",
     "html -o report.html"},
    {RUNS, "sql", command_sql, "QUERY", OUTPUT_OPTIONS, "Any query that only reads",
     "'SELECT name, calls FROM functions ORDER BY calls DESC'"},
    {RUNS, "rename", command_edit_runs, "RUN NEW_NAME", WITH(DB), "Rename a run", "motor-2 after"},
    {RUNS, "delete", command_edit_runs, "RUN", WITH(DB), "Delete a run, and give its disk back",
     "motor-2"},
    {DAEMON, "daemon", command_record, "FIRMWARE.elf", SOURCE_OPTIONS,
     "Record until told to stop, through unplugs and resets",
     "motor.elf --serial /dev/ttyACM0 --keep-events 1GB"},
    {DAEMON, "status", command_status, NULL, WITH(DB) | WITH(FORMAT), "What the daemon is doing",
     "--format json"},
    {DAEMON, "top", command_top, NULL, WITH(DB), "Load, hot threads and hot functions, live",
     "--db motor.db"},
    {DAEMON, "stat", command_stat, "[INTERVAL [COUNT]]", WITH(DB) | WITH(FORMAT),
     "A line for each interval of a live run", "1 10"},
    {DAEMON, "start", command_control, NULL, WITH(DB), "Go on recording after stop",
     "--db motor.db"},
    {DAEMON, "stop", command_control, NULL, WITH(DB), "Pause the recording; the run stays open",
     "--db motor.db"},
    {DAEMON, "dump", command_control, NULL, WITH(DB),
     "Store all that the target holds now; in flight mode, as a run", "--db motor.db"},
    {DAEMON, "reset", command_control, NULL, WITH(DB), "Begin a fresh run; nothing is deleted",
     "--db motor.db"},
    {DAEMON, "save", command_control, "NAME", WITH(DB),
     "End the run under that name, and begin another", "before"},
    {DAEMON, "mode", command_control, "trace|totals|flight", WITH(DB),
     "Change the target's mode, which begins a fresh run", "flight"},
    {DAEMON, "sample", command_control, "on|off|RATE", WITH(DB),
     "Change the target's sampling, which begins a fresh run", "5000"},
    {DAEMON, "probe", command_control, "on|off GLOB", WITH(DB),
     "Switch ELF probes of the running target", "off 'mem*'"},
    {DAEMON, "describe", command_control, NULL, WITH(DB),
     "Have the target send its description, names and sums again", "--db motor.db"},
    {DAEMON, "shutdown", command_control, NULL, WITH(DB), "End the run and the daemon",
     "--db motor.db"},
    {TOOLS, "sources", command_sources, "DIR", 0,
     "Unpack reef and the agent below a folder, and print where; for Makefiles", "build"},
    {TOOLS, "manual", command_manual, NULL, 0, "Print the manual page", "| man -l -"},
    {TOOLS, "complete", command_complete, "[WORD...]", 0,
     "Print what the last word may become; for shells", "-- functions --thr"},
};

const size_t command_count = G_N_ELEMENTS(commands);

const struct command *find_command(const char *name, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (size_t i = 0; i < command_count; i++) {
        if (strcmp(commands[i].name, name) == 0)
            return &commands[i];
        g_ptr_array_add(names, (char *)commands[i].name);
    }
    g_autofree char *hint = spelling_hint(name, names);
    return FAIL_NULL(error, "there is no command %s%s; rtscope --help lists them", name, hint);
}
