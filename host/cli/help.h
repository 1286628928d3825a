/* The help, and the same as a manual page. */
#ifndef CLI_HELP_H
#define CLI_HELP_H

#include "host/cli/commands.h"

void print_overview(void);
void print_command_help(const struct command *command);

#endif
