/* The options that say where a firmware's bytes come from. */
#ifndef CLI_SOURCE_H
#define CLI_SOURCE_H

#include "host/cli/options.h"
#include "host/elf/image.h"
#include "host/link/link.h"

/* There must be exactly one, with only the options that go with it. */
bool check_source(const struct arguments *arguments, GError **error);

/* For messages. */
const char *source_name(const struct arguments *arguments);

/* `argument` is the struct arguments. */
struct link *open_source(const void *argument, const struct image *image, GError **error);
/* That file, or else the one that the shell would run. */
char *find_program(const char *name);
/* The image that the first operand names, if it suits the source. */
struct image *open_source_image(const struct arguments *arguments, GError **error);

#endif
