/* The names of a run's functions, threads and locks, each looked up once. */
#ifndef STORE_NAMES_H
#define STORE_NAMES_H

#include "host/store/queries.h"

enum named {
    NAMED_FUNCTION,
    NAMED_ROUTINE,
    NAMED_CONTEXT,
    NAMED_OBJECT,
    NAMED_KINDS,
};

struct name {
    /* With control characters escaped. The file may be NULL. */
    char *text, *file;
    int64_t id, line, priority;
    enum named kind;
    /* From 1 over all kinds, in the order of first use. */
    uint32_t number;
    /* By the filter's function or thread. */
    bool is_chosen;
    bool is_mutex;
};

struct names {
    struct store *store;
    const struct run *run;
    const struct filter *filter;
    GHashTable *known[NAMED_KINDS];
    /* By number, less 1. */
    GPtrArray *all;
};

void names_init(struct names *names, struct store *store, const struct run *run,
                const struct filter *filter);
void names_clear(struct names *names);
typedef struct names Names;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Names, names_clear)

const struct name *name_of_id(struct names *names, enum named kind, int64_t id);

static inline const struct name *name_of_function(struct names *names, uint32_t function)
{
    return name_of_id(names, NAMED_FUNCTION, (int32_t)function);
}

#endif
