/* The entry points that compiled code and the linker's wrappers of setjmp and longjmp reach. */
#ifndef RTS_PROBES_H
#define RTS_PROBES_H

#include <stdint.h>

/* `used`, because link-time optimisation adds the calls after it has dropped unused functions. */
__attribute__((used)) void __cyg_profile_func_enter(void *function, void *call_site);
__attribute__((used)) void __cyg_profile_func_exit(void *function, void *call_site);

void rts_note_setjmp(const void *buffer);
/* `stack_pointer` is the one that the jump restores. */
void rts_note_longjmp(const void *buffer, uintptr_t stack_pointer);

#endif
