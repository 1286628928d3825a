/* What -finstrument-functions calls. Its calls share the shadow stack, with their own frame as the
 * slot, so that those which a longjmp has left end at the next probe. */
#include "thread.h"

extern const char __executable_start[];

void __cyg_profile_func_enter(void *function, void *call_site);
void __cyg_profile_func_exit(void *function, void *call_site);

void __cyg_profile_func_enter(void *function, void *call_site)
{
    (void)call_site;
    struct rts_linux_thread *thread = rts_own_thread();
    uintptr_t *frame = __builtin_frame_address(0);
    if (!thread)
        return;
    rts_catch_up(thread);
    while (rts_top(thread)->slot < frame)
        rts_end_top_call(thread);
    uint32_t offset = (uint32_t)((uintptr_t)function - (uintptr_t)__executable_start);
    if (rts_top(thread) == &thread->calls[RTS_MAX_DEPTH])
        rts_count_skipped_call();
    else
        rts_record(thread, offset | 1, NULL, &(struct rts_call){frame, (uintptr_t)function, 0});
}

void __cyg_profile_func_exit(void *function, void *call_site)
{
    (void)call_site;
    struct rts_linux_thread *thread = rts_own_thread();
    if (!thread)
        return;
    rts_catch_up(thread);
    const struct rts_call *call = rts_top(thread);
    if (call == &thread->calls[RTS_MAX_DEPTH] &&
        (uintptr_t *)__builtin_frame_address(0) < call->slot)
        return;
    while (call != thread->calls && call->address != (uintptr_t)function)
        call--;
    while (call != thread->calls && rts_top(thread) >= call)
        rts_end_top_call(thread);
}
