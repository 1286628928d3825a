/* Which functions get probes. */
#ifndef INSTRUMENT_CHOICE_H
#define INSTRUMENT_CHOICE_H

#include "host/instrument/program.h"

struct verdict {
    char *name;
    /* Why it has no probe, or NULL. */
    const char *reason;
    /* The reason is the user's choice or the default one, and no danger. */
    bool is_left_out;
    bool is_run_by_agent;
    /* Of enum rts_stub_flag: what the agent must know of it, with a probe or without. */
    unsigned stub_flags;
};

/* Both hold patterns, as text. */
struct choice {
    GPtrArray *only, *skip;
};

/* Marks the routines that match under any of their names. With an `option`, it is an error if a
 * pattern matches none. */
bool match_routines(const struct program *program, const GPtrArray *patterns, const char *option,
                    bool *marks, GError **error);

/* One for each routine. NULL if a pattern of `only` matches nothing. */
struct verdict *choose_probes(const struct program *program, const struct choice *choice,
                              GError **error);
void verdicts_free(struct verdict *verdicts, uint32_t count);

/* The agent times these, so they are probed whatever the choice. */
bool is_cost_subject(const struct routine *routine);

#endif
