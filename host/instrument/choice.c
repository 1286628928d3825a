#include "host/instrument/choice.h"

#include <fnmatch.h>

#include "host/elf/libraries.h"
#include "host/elf/pattern.h"
#include "host/elf/probes.h"
#include "host/elf/sources.h"

#define LIBRARY_PREFIX "library:"

static const char agent_reason[] = "it is the agent, or the agent calls it";

/* What must never be probed, beyond what the code itself shows. */
static const struct {
    const char *symbols, *reason;
} never[] = {
    {"rts_* __cyg_profile_func_*", agent_reason},
    {"arch_reset arch_map_memory Reset_Handler SystemInit _start", "it runs before RAM is ready"},
    {"arch_context_switch PendSV_Handler xPortPendSVHandler SVC_Handler vPortSVCHandler "
     "vTaskSwitchContext",
     "it is the context switch"},
    {"setjmp _setjmp sigsetjmp longjmp _longjmp siglongjmp __wrap_setjmp __wrap_longjmp",
     "it returns twice, or to another call"},
    {"_Unwind_* ___Unwind_* __wrap__Unwind_* __gnu_Unwind_* unwind_phase2* *restore_core_regs "
     "__cxa_end_cleanup",
     "it is the unwinder, which walks the return addresses"},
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
static void forbid_by_name(const struct program *program, struct verdict *verdicts)
{
    const GArray *symbols = program->image->function_symbols;
    for (size_t rule = 0; rule < G_N_ELEMENTS(never); rule++) {
        g_auto(GStrv) patterns = g_strsplit(never[rule].symbols, " ", -1);
        for (guint i = 0; i < symbols->len; i++) {
            const struct function_symbol *symbol =
                &g_array_index(symbols, struct function_symbol, i);
            uint32_t index = is_among(symbol->symbol, patterns)
                                 ? program_routine_at(program, (uint32_t)symbol->address)
                                 : NO_ROUTINE;
            if (index != NO_ROUTINE && !is_cost_subject(&program->routines[index]))
                verdicts[index].reason = never[rule].reason;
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
        if (!has_matched[k])
            return FAIL(error, "no function of %s matches %s %s; it may be inlined or misspelt",
                        program->image->path, option, (const char *)patterns->pdata[k]);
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
    forbid_by_name(program, verdicts);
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
