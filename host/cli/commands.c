#include "host/cli/commands.h"

#include <stdio.h>

#define OUTPUT_OPTIONS (WITH(DB) | WITH(FORMAT) | WITH(LIMIT))
#define RUN_OPTIONS (OUTPUT_OPTIONS | WITH(RUN) | WITH(FROM) | WITH(TO) | WITH(CORE) | WITH(RAW))
#define LIST_OPTIONS (RUN_OPTIONS | WITH(THREAD) | WITH(BY) | WITH(SORT))

const struct command commands[] = {
    {"record", command_record, "FIRMWARE.elf",
     WITH(QEMU) | WITH(CLOCK) | WITH(CONNECT) | WITH(INPUT) | WITH(SAVE_RAW) | WITH(DURATION) |
         WITH(RUN) | WITH(DB),
     "Record a run from --qemu, --connect or --input", "motor.elf --qemu --duration 5s"},
    {"instrument", command_instrument, "IN.elf",
     WITH(OUTPUT) | WITH(ONLY) | WITH(SKIP) | WITH(FORMAT) | WITH(LIMIT) | WITH(SORT),
     "Put probes into a linked image", "motor.elf -o probed.elf --skip 'file:vendor/*'"},
    {"summary", command_summary, NULL, RUN_OPTIONS,
     "One screen: load, hot threads, hot functions, cost and loss", "--run before"},
    {"functions", command_functions, NULL, LIST_OPTIONS | WITH(FUNCTION),
     "Calls and times of each function", "--thread control --sort max"},
    {"threads", command_threads, NULL, LIST_OPTIONS,
     "CPU time, switches and migrations of each thread", "--from 100ms --to 200ms"},
    {"load", command_load, NULL, RUN_OPTIONS | WITH(INTERVAL) | WITH(SORT),
     "Who had each core: threads, interrupts, the agent or nobody", "--interval 10ms --core 1"},
    {"graph", command_graph, NULL,
     LIST_OPTIONS | WITH(FUNCTION) | WITH(DEPTH) | WITH(STATIC) | WITH(STACK) | WITH(NEVER_RAN),
     "The call graph of a run, or with --static of an image", "--function crc32"},
    {"runs", command_runs, NULL, OUTPUT_OPTIONS | WITH(SORT), "The stored runs", "--format json"},
    {"sql", command_sql, "QUERY", OUTPUT_OPTIONS, "Any query that only reads",
     "'SELECT name, calls FROM functions ORDER BY calls DESC'"},
};

const size_t command_count = G_N_ELEMENTS(commands);

void print_overview(void)
{
    puts("rtscope shows where the time goes in multicore firmware.\n\n"
         "Usage: rtscope COMMAND [OPTIONS]\n");
    for (size_t i = 0; i < command_count; i++)
        printf("  %-11s %s\n", commands[i].name, commands[i].purpose);
    puts("\nrtscope COMMAND --help lists a command's options.");
}

void print_command_help(const struct command *command)
{
    printf("%s.\n\nUsage: rtscope %s%s%s [OPTIONS]\n\n", command->purpose, command->name,
           command->operand ? " " : "", command->operand ? command->operand : "");
    for (unsigned i = 0; i < OPTION_COUNT; i++) {
        const struct option_description *option = &option_descriptions[i];
        g_autofree char *usage = g_strjoin(" ", option->name, option->value, NULL);
        if (command->options >> i & 1)
            printf("  --%-17s %s\n", usage, option->help);
    }
    printf("\nExample: rtscope %s %s\n", command->name, command->example);
}
