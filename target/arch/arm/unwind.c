/* Lets ARM's unwinder, and so C++ exceptions, see through the return addresses that ELF probes
 * swap. */
#include <unwind.h>

#include "target/agent/shadow.h"

enum {
    STACK_POINTER = 13,
    PROGRAM_COUNTER = 15,
};

/* An image that never unwinds need not have the unwinder. */
#pragma weak _Unwind_VRS_Get
#pragma weak _Unwind_VRS_Set

_Unwind_Reason_Code rts_unwind_through_exit_probe(_Unwind_State state,
                                                  _Unwind_Control_Block *exception,
                                                  struct _Unwind_Context *context);
_Unwind_Reason_Code __real__Unwind_Backtrace(_Unwind_Trace_Fn visit, void *argument);
_Unwind_Reason_Code __wrap__Unwind_Backtrace(_Unwind_Trace_Fn visit, void *argument);

static uintptr_t read_register(struct _Unwind_Context *context, unsigned number)
{
    uintptr_t value;
    _Unwind_VRS_Get(context, _UVRSC_CORE, number, _UVRSD_UINT32, &value);
    return value;
}

/* The exit probe's personality routine. A search only looks; a real unwinding also ends the calls.
 */
_Unwind_Reason_Code rts_unwind_through_exit_probe(_Unwind_State state,
                                                  _Unwind_Control_Block *exception,
                                                  struct _Unwind_Context *context)
{
    (void)exception;
    uintptr_t stack_pointer = read_register(context, STACK_POINTER);
    uintptr_t address = rts_shadow_find(stack_pointer);
    if (!address)
        return _URC_FAILURE;
    if ((state & _US_ACTION_MASK) != _US_VIRTUAL_UNWIND_FRAME)
        rts_shadow_unwind(stack_pointer);
    _Unwind_VRS_Set(context, _UVRSC_CORE, PROGRAM_COUNTER, _UVRSD_UINT32, &address);
    return _URC_CONTINUE_UNWIND;
}

struct backtrace {
    _Unwind_Trace_Fn visit;
    void *argument;
    bool has_left_wrapper;
};

static _Unwind_Reason_Code rts_visit_frame(struct _Unwind_Context *context, void *argument)
{
    struct backtrace *backtrace = argument;
    bool is_hidden = !backtrace->has_left_wrapper ||
                     read_register(context, PROGRAM_COUNTER) == (uintptr_t)rts_exit_probe;
    backtrace->has_left_wrapper = true;
    return is_hidden ? _URC_NO_REASON : backtrace->visit(context, backtrace->argument);
}

/* Hides the exit probe's frames, and its own. */
_Unwind_Reason_Code __wrap__Unwind_Backtrace(_Unwind_Trace_Fn visit, void *argument)
{
    struct backtrace backtrace = {visit, argument, false};
    return __real__Unwind_Backtrace(rts_visit_frame, &backtrace);
}
