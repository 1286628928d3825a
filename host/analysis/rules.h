/* A file of limits, and a run held against it. */
#ifndef ANALYSIS_RULES_H
#define ANALYSIS_RULES_H

#include "host/store/store.h"
#include "host/store/value.h"

enum rule_kind {
    RULE_FUNCTION,
    RULE_DEADLINE,
    RULE_LOAD,
    RULE_THREAD,
    RULE_NO_LOSS,
};

/* Only the first passes. */
enum verdict_kind {
    VERDICT_PASSED,
    VERDICT_FAILED,
    VERDICT_UNMATCHED,
    VERDICT_UNDECIDED,
    VERDICT_KINDS,
};

extern const char *const verdict_names[VERDICT_KINDS];

struct rule {
    unsigned line;
    char *text;
    enum rule_kind kind;
    /* A pattern, a thread or a core; and the column of a function or thread. */
    char *subject, *column;
    /* In ns, instructions, percent or events. */
    double limit;
    bool is_in_instructions;

    enum verdict_kind verdict;
    /* In the same unit; negative if there is none. */
    double measured;
    /* Why, where the figure does not say. */
    char *remark;
};

/* Of struct rule. */
GArray *read_rules(const char *path, GError **error);

bool judge_rule(struct store *store, const struct run *run, struct rule *rule, GError **error);

#endif
