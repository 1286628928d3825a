/* Makes the plan by which the plugin traces an image. */
#ifndef SOURCE_PLANNER_H
#define SOURCE_PLANNER_H

#include "host/emulate/plan.h"
#include "host/instrument/choice.h"

struct wishes {
    struct choice choice;
    /* Patterns, or NULL. */
    const char *start, *stop;
    /* The options of these that the plan keeps as they are. */
    struct plan settings;
};

/* NULL if a pattern matches nothing. */
GByteArray *plan_tracing(struct image *image, const struct wishes *wishes, GError **error);

static inline const struct plan_function *plan_functions(const GByteArray *plan)
{
    return (const struct plan_function *)(const void *)(plan->data + sizeof(struct plan));
}

#endif
