/* rtscope instrument --budget: from a stored run to the calls that fit. */
#ifndef CLI_BUDGET_H
#define CLI_BUDGET_H

#include "host/cli/options.h"
#include "host/instrument/choice.h"

/* Does nothing without the option. `outcome` gets a sentence on it. */
bool apply_budget(const struct arguments *arguments, const struct program *program,
                  struct verdict *verdicts, GString *outcome, GError **error);

#endif
