#include "host/instrument/choice.h"

#include <fnmatch.h>

#include "host/elf/libraries.h"
#include "host/elf/probes.h"
#include "host/elf/sources.h"
#include "host/text/pattern.h"
#include "protocol/process.h"

#define LIBRARY_PREFIX "library:"

static const char agent_reason[] = "it is the agent, or the agent calls it";

/* What must never be probed, beyond what the code itself shows. A rule with flags and no reason
 * allows a probe, and needs a stub even without. */
struct rule {
    const char *symbols, *reason;
    unsigned stub_flags;
};

static const char returns_reason[] = "it returns twice, or to another call";
static const char unwinder_reason[] = "it is the unwinder, which walks the return addresses";

static const struct rule firmware_rules[] = {
    {"rts_* __cyg_profile_func_*", agent_reason, 0},
    {"arch_reset arch_map_memory Reset_Handler SystemInit _start", "it runs before RAM is ready",
     0},
    {"arch_context_switch PendSV_Handler xPortPendSVHandler SVC_Handler vPortSVCHandler "
     "vTaskSwitchContext",
     "it is the context switch", 0},
    {"setjmp _setjmp sigsetjmp longjmp _longjmp siglongjmp __wrap_setjmp __wrap_longjmp",
     returns_reason, 0},
    {"_Unwind_* ___Unwind_* __wrap__Unwind_* __gnu_Unwind_* unwind_phase2* *restore_core_regs "
     "__cxa_end_cleanup",
     unwinder_reason, 0},
    {0},
};

static const struct rule linux_rules[] = {
    {"rts_*", agent_reason, 0},
    {"_start __libc_start_main __libc_start_call_main __restore_rt __start_context _dl_runtime_* "
     "_dl_start_user _dl_tlsdesc_*",
     "no ordinary call enters it, or it never returns", 0},
    {"__cyg_profile_func_* mcount _mcount __fentry__ __morestack* __x86_*_thunk*",
     "it works on its caller's return address", 0},
    {"setjmp _setjmp sigsetjmp __sigsetjmp vfork __vfork clone __clone clone3 __clone3 getcontext "
     "setcontext swapcontext *longjmp*_chk __longjmp",
     returns_reason, 0},
    {"longjmp _longjmp siglongjmp __longjmp_chk", returns_reason, RTS_STUB_JUMPS},
    {"_Unwind_* uw_*", unwinder_reason, 0},
    {"backtrace _Unwind_Backtrace", unwinder_reason, RTS_STUB_WALKS},
    {"__cxa_throw __cxa_rethrow __cxa_begin_catch", NULL, RTS_STUB_UNWINDS},
    {0},
};

bool is_cost_subject(const struct routine *routine)
{
    return g_str_has_prefix(routine->symbol->symbol, "rts_subject_probed");
}

/* The first letter rules out most, far faster than a pattern does. */
static bool is_among(const char *symbol, char *const *patterns)
{
    for (; *patterns; patterns++)
        if ((**patterns == *symbol || **patterns == '*') && fnmatch(*patterns, symbol, 0) == 0)
            return true;
    return false;
}

/* Under any of its aliases. */
static void apply_rule(const struct program *program, const struct rule *rule,
                       struct verdict *verdicts)
{
    const GArray *symbols = program->image->function_symbols;
    g_auto(GStrv) patterns = g_strsplit(rule->symbols, " ", -1);
    for (guint i = 0; i < symbols->len; i++) {
        const struct function_symbol *symbol = &g_array_index(symbols, struct function_symbol, i);
        g_autofree char *plain = import_name(symbol);
        uint32_t index = is_among(plain ? plain : symbol->symbol, patterns)
                             ? program_routine_at(program, (uint32_t)symbol->address)
                             : NO_ROUTINE;
        if (index != NO_ROUTINE && !is_cost_subject(&program->routines[index])) {
            verdicts[index].reason = rule->reason;
            verdicts[index].stub_flags = rule->stub_flags;
        }
    }
}

/* Through direct calls: all that the agent calls by pointer is named rts_. */
static void forbid_what_the_agent_calls(const struct program *program, struct verdict *verdicts)
{
    g_autoptr(GArray) pending = g_array_new(false, false, sizeof(uint32_t));
    for (uint32_t i = 0; i < program->routine_count; i++)
        if (verdicts[i].reason == agent_reason)
            g_array_append_val(pending, i);
    for (guint next = 0; next < pending->len; next++) {
        const struct routine *routine = &program->routines[g_array_index(pending, uint32_t, next)];
        for (uint32_t i = 0; i < routine->site_count; i++) {
            uint32_t callee = routine_sites(program, routine)[i].callee;
            if (callee == NO_ROUTINE || verdicts[callee].reason ||
                is_cost_subject(&program->routines[callee]))
                continue;
            verdicts[callee].reason = agent_reason;
            g_array_append_val(pending, callee);
        }
    }
}

static bool symbol_matches(struct image *image, const struct function_symbol *symbol,
                           const char *name, const char *pattern)
{
    if (g_str_has_prefix(pattern, LIBRARY_PREFIX))
        return fnmatch(pattern + strlen(LIBRARY_PREFIX), image_library_at(image, symbol->address),
                       0) == 0;
    const char *file =
        pattern_is_for_files(pattern) ? image_source_of(image, symbol->address).file : NULL;
    return function_matches(pattern, name, file) || function_matches(pattern, symbol->symbol, NULL);
}

bool match_routines(const struct program *program, const GPtrArray *patterns, const char *option,
                    bool *marks, GError **error)
{
    const GArray *symbols = program->image->function_symbols;
    g_autofree bool *has_matched = g_new0(bool, patterns->len);
    for (guint i = 0, index = 0; patterns->len > 0 && i < symbols->len; i++) {
        const struct function_symbol *symbol = &g_array_index(symbols, struct function_symbol, i);
        index += program->routines[index].address != symbol->address;
        g_autofree char *name = readable_name(program->routines[index].symbol->symbol);
        for (guint k = 0; k < patterns->len; k++)
            if (symbol_matches(program->image, symbol, name, patterns->pdata[k]))
                marks[index] = has_matched[k] = true;
    }
    for (guint k = 0; option && k < patterns->len; k++)
        if (!has_matched[k]) {
            g_autofree char *hint = image_spelling_hint(program->image, patterns->pdata[k]);
            return FAIL(error, "no function of %s matches %s %s%s; it may be inlined or misspelt",
                        program->image->path, option, (const char *)patterns->pdata[k], hint);
        }
    return true;
}

static const char *reason_to_leave_out(const struct program *program, const struct choice *choice,
                                       uint32_t index, bool is_wanted, bool is_skipped)
{
    const struct segment *segment =
        memory_segment(program->memory, program->routines[index].address, 1);
    if (is_cost_subject(&program->routines[index]))
        return NULL;
    if (segment && strcmp(segment->name, NO_PROBE_SECTION) == 0)
        return "it is marked RTS_NO_PROBE";
    if (is_skipped)
        return "it matches --skip";
    if (choice->only->len > 0)
        return is_wanted ? NULL : "it matches no --only";
    return program_is_kernel(program, index) ? "it is inside the kernel; --only chooses it" : NULL;
}

struct verdict *choose_probes(const struct program *program, const struct choice *choice,
                              GError **error)
{
    struct verdict *verdicts = g_new0(struct verdict, program->routine_count);
    g_autofree bool *wanted = g_new0(bool, program->routine_count);
    g_autofree bool *skipped = g_new0(bool, program->routine_count);
    for (uint32_t i = 0; i < program->routine_count; i++)
        verdicts[i].name = readable_name(program->routines[i].symbol->symbol);
    match_routines(program, choice->skip, NULL, skipped, NULL);
    if (!match_routines(program, choice->only, "--only", wanted, error)) {
        verdicts_free(verdicts, program->routine_count);
        return NULL;
    }
    for (const struct rule *rule = program->image->is_linux ? linux_rules : firmware_rules;
         rule->symbols; rule++)
        apply_rule(program, rule, verdicts);
    forbid_what_the_agent_calls(program, verdicts);
    for (uint32_t i = 0; i < program->routine_count; i++) {
        const char *left_out = reason_to_leave_out(program, choice, i, wanted[i], skipped[i]);
        verdicts[i].is_run_by_agent = verdicts[i].reason == agent_reason;
        verdicts[i].is_left_out = left_out || verdicts[i].is_run_by_agent;
        if (!verdicts[i].reason)
            verdicts[i].reason = left_out ? left_out : program->routines[i].hazard;
    }
    return verdicts;
}

void verdicts_free(struct verdict *verdicts, uint32_t count)
{
    for (uint32_t i = 0; verdicts && i < count; i++)
        g_free(verdicts[i].name);
    g_free(verdicts);
}
