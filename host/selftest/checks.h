/* The checks of a port. Each says what it found, and after a failure what to do. */
#ifndef SELFTEST_CHECKS_H
#define SELFTEST_CHECKS_H

#include "host/selftest/evidence.h"

enum finding {
    FINDING_PASSED,
    FINDING_FAILED,
    FINDING_UNCHECKED,
};

struct examination {
    struct image *image;
    const struct link *link;
    const struct evidence *evidence;
};

extern const struct port_check {
    const char *name;
    enum finding (*run)(const struct examination *examination, GString *words);
    bool needs_description;
} port_checks[];
extern const size_t port_check_count;

#endif
