/* The source files that rtscope carries inside itself, by their paths in its own tree. */
#ifndef CLI_BUNDLE_H
#define CLI_BUNDLE_H

#include <stdint.h>

#include "host/error.h"

/* Caller: names a file that is there. */
const char *bundled_text(const char *path);

/* Changes with any of them. */
uint32_t bundle_checksum(void);

enum replacing {
    REPLACE_FILES,
    /* They are the user's to edit. */
    KEEP_FILES,
};

/* Makes the folders on the way. */
bool write_text_file(const char *path, const char *text, enum replacing replacing, GError **error);

/* Those whose paths start with `prefix`, which `folder` takes the place of. */
bool unpack_bundle(const char *prefix, const char *folder, enum replacing replacing,
                   GError **error);

#endif
