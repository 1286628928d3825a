/* Works out who called whom from the words that the target has copied of a stack. */
#ifndef DAEMON_UNWINDER_H
#define DAEMON_UNWINDER_H

#include "host/decode/notes.h"
#include "host/instrument/program.h"

enum {
    MAX_BACKTRACE_FRAMES = 256,
};

struct backtrace {
    /* The innermost first. The address is inside the instruction that runs, or the call. */
    struct backtrace_frame {
        uint32_t routine, address;
    } frames[MAX_BACKTRACE_FRAMES];
    unsigned count;
    /* The outermost frame is not known to be the root. */
    bool is_cut;
    /* It is the entry of an exception. */
    bool is_in_exception;
};

struct unwinder;

struct unwinder *unwinder_new(const struct program *program, uint32_t code_base);
void unwinder_free(struct unwinder *unwinder);

/* There are no frames if the note's address is in no function. */
void unwind(struct unwinder *unwinder, const struct note *note, struct backtrace *backtrace);

#endif
