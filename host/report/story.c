#include "host/report/story.h"

#include "host/store/scheduling.h"
#include "host/text/text.h"

enum {
    /* A part below this many hundredths is not worth a sentence. */
    TELLING_PERCENT = 5,
};

struct story {
    const struct report *report;
    const struct explanation *explanation;
    GString *text;
    /* The names that it has looked up. */
    GPtrArray *names;
};

static struct description_of keep(struct story *story, struct description_of description)
{
    g_ptr_array_add(story->names, description.name);
    return description;
}

static struct description_of context(struct story *story, int64_t id)
{
    return keep(story, describe_context(story->report->store, story->report->run, id));
}

static struct description_of mutex(struct story *story, uint32_t id)
{
    return keep(story, describe_object(story->report->store, story->report->run, id));
}

static void append_function(struct story *story, const char *format, uint32_t function)
{
    g_autofree char *name =
        function == FUNCTION_ROOT
            ? NULL
            : query_function_name(story->report->store, story->report->run, function);
    if (name)
        append_phrase(story->text, format, name);
}

/* The largest part of the firmware's own cause and culprit that add up to most; and their sum. */
static const struct part *find_culprit(const struct explanation *explanation, int64_t *group_ns)
{
    const struct part *culprit = NULL;
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    *group_ns = 0;
    for (guint i = 0; i < explanation->parts->len; i++) {
        const struct part *part = explanation->parts->pdata[i];
        if (part->cause >= CAUSE_AGENT ||
            !g_hash_table_add(seen, GSIZE_TO_POINTER((size_t)part->by * CAUSES + part->cause)))
            continue;
        int64_t ns = 0;
        for (guint k = i; k < explanation->parts->len; k++) {
            const struct part *other = explanation->parts->pdata[k];
            ns += other->cause == part->cause && other->by == part->by ? other->ns : 0;
        }
        culprit = ns > *group_ns ? part : culprit;
        *group_ns = MAX(*group_ns, ns);
    }
    return culprit;
}

static void tell_inversion(struct story *story, const struct part *part)
{
    int64_t priority = context(story, part->by).priority;
    if (part->by <= 0 || priority < 0 ||
        priority >= context(story, story->explanation->job.thread).priority)
        return;
    g_string_append(story->text, " This is a priority inversion");
    for (unsigned i = 0; i < part->chain.length; i++) {
        if (!mutex(story, part->chain.mutexes[i]).inherits) {
            append_phrase(story->text, "; %n does not inherit priority",
                          mutex(story, part->chain.mutexes[i]).name);
            break;
        }
    }
    g_string_append_c(story->text, '.');
}

static void tell_lock(struct story *story, const struct part *part, int64_t group_ns)
{
    const struct lock_chain *chain = &part->chain;
    GString *text = story->text;
    append_phrase(text, chain->length ? "it waited %t" : "it waited %t for a lock",
                  explanation_total_ns(story->explanation, CAUSE_LOCK));
    for (unsigned i = 0; i < chain->length; i++) {
        append_phrase(text, i ? ", which waited for %n" : " for %n",
                      mutex(story, chain->mutexes[i]).name);
        if (chain->holders[i])
            append_phrase(text, ", held by %n", context(story, chain->holders[i]).name);
    }
    bool is_by_holder = chain->length > 0 && part->by == chain->holders[chain->length - 1];
    if (chain->is_cycle || part->by == CONTEXT_IDLE || chain->length == 0) {
        g_string_append(text, chain->is_cycle ? ". This is a deadlock." : ".");
        return;
    }
    if (is_by_holder)
        g_string_append(text, chain->is_holder_blocked ? ", which slept or waited" : ", which ran");
    else
        append_phrase(text, part->by > 0 ? ", which %n preempted" : ", which %n interrupted",
                      context(story, part->by).name);
    append_function(story, " (in %n)", part->function);
    append_phrase(text, " for %t.", group_ns);
    if (!is_by_holder)
        tell_inversion(story, part);
}

static void tell_cause(struct story *story, const struct part *part, int64_t group_ns)
{
    static const char *const phrases[] = {[CAUSE_PREEMPTED] = "%n preempted it",
                                          [CAUSE_INTERRUPT] =
                                              "the interrupt %n kept it from running",
                                          [CAUSE_MASKED] = "%n kept interrupts masked"};
    if (part->cause == CAUSE_LOCK) {
        tell_lock(story, part, group_ns);
    } else if (part->cause == CAUSE_RUNNING) {
        append_phrase(story->text, "it ran for %t itself", group_ns);
        if (part->function != FUNCTION_ROOT && part->ns < group_ns)
            append_phrase(story->text, ", %t of that", part->ns);
        append_function(story, " in %n", part->function);
        g_string_append_c(story->text, '.');
    } else if (part->cause == CAUSE_WAITING) {
        append_phrase(story->text, "it slept, or waited for an event or for the kernel, for %t.",
                      group_ns);
    } else {
        append_phrase(story->text, phrases[part->cause], context(story, part->by).name);
        append_function(story, " (in %n)", part->function);
        append_phrase(story->text, " for %t.", group_ns);
    }
}

/* Their events show the drain, but no probe. */
static void tell_hidden_probes(const struct report *report, GString *text)
{
    double percent = report->run->mode == RTS_MODE_TOTALS ? agent_percent(report) : 0;
    if (percent > TELLING_PERCENT)
        g_string_append_printf(
            text,
            " In totals mode these times include the probes, which took %.0f%% of the "
            "run's busy time; %s.",
            percent, FEWER_PROBES);
}

char *tell_story(const struct report *report, const struct explanation *explanation,
                 int64_t deadline_ns)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    GString *text = g_string_new(NULL);
    struct story story = {report, explanation, text, names};
    const struct job *job = &explanation->job;
    int64_t response_ns = job->end_ns - job->release_ns;
    int64_t late_ns = deadline_ns ? response_ns - deadline_ns : 0;
    int64_t away_ns = explanation_total_ns(explanation, CAUSE_AWAY);
    int64_t agent_ns = explanation_total_ns(explanation, CAUSE_AGENT);
    int64_t unknown_ns = explanation_total_ns(explanation, CAUSE_UNKNOWN);
    int64_t group_ns;
    const struct part *culprit = find_culprit(explanation, &group_ns);

    append_phrase(text,
                  !job->has_ended ? "%n had not finished after %t: "
                  : late_ns > 0   ? "%n was %t late: "
                                  : "%n took %t: ",
                  context(&story, job->thread).name,
                  job->has_ended && late_ns > 0 ? late_ns : response_ns);
    if (unknown_ns > 0) {
        append_phrase(text, "events were lost for %t of it, so the cause is not known.",
                      unknown_ns);
    } else if (late_ns > 0 && away_ns >= late_ns) {
        append_phrase(text,
                      "the emulator ran other cores for %t of it. That is not the firmware's "
                      "fault; without it the job was on time.",
                      away_ns);
    } else {
        if (culprit)
            tell_cause(&story, culprit, group_ns);
        else
            g_string_append(text, "none of that was the firmware's own.");
        if (away_ns > response_ns / 100 * TELLING_PERCENT)
            append_phrase(
                text, " For %t the emulator ran other cores, which is not the firmware's fault.",
                away_ns);
        if (late_ns > 0 && agent_ns + away_ns >= late_ns)
            append_phrase(text,
                          " The probes and the agent took %t, enough to account for the miss; %n.",
                          agent_ns, FEWER_PROBES);
        else if (late_ns > 0)
            tell_hidden_probes(report, text);
    }
    if (report->run->has_shared_clock)
        g_string_append(text, " These times include the emulator's turns between cores, which are "
                              "not the firmware's fault.");
    return g_string_free(text, false);
}
