#include "host/analysis/rules.h"

#include "host/analysis/deadlines.h"
#include "host/analysis/lines.h"
#include "host/analysis/quantity.h"
#include "host/store/scheduling.h"

#define AT_MOST "\\s*(?:<=|≤)\\s*"

const char *const verdict_names[VERDICT_KINDS] = {"passed", "failed", "unmatched", "undecided"};

static const struct {
    const char *keyword, *pattern, *example;
} forms[] = {
    [RULE_FUNCTION] = {"^function\\b",
                       "^function\\s+(?<subject>.+?)\\s+(?<column>max|p99|p50|total|self)" AT_MOST
                       "(?<limit>.+)$",
                       "function NAME max <= 2ms"},
    [RULE_DEADLINE] = {"^deadline\\b",
                       "^deadline\\s+(?<subject>.+?)(?:" AT_MOST
                       "|\\s*=\\s*|\\s+)(?<limit>[0-9.][0-9.,]*\\s*\\pL*)$",
                       "deadline THREAD 2ms"},
    [RULE_LOAD] = {"^load\\b", "^load\\s+(?<subject>[0-9]{1,9}|\\*)" AT_MOST "(?<limit>.+)$",
                   "load CORE <= 80%"},
    [RULE_THREAD] = {"^thread\\b",
                     "^thread\\s+(?<subject>.+?)\\s+(?<column>cpu)" AT_MOST "(?<limit>.+)$",
                     "thread NAME cpu <= 5000000 instructions"},
    [RULE_NO_LOSS] = {"^no[-_ ]?loss\\b", "^no[-_ ]?loss$", "no-loss"},
};

static void clear_rule(void *pointer)
{
    struct rule *rule = pointer;
    g_free(rule->text);
    g_free(rule->subject);
    g_free(rule->column);
    g_free(rule->remark);
}

static bool read_limit(struct rule *rule, const char *text)
{
    int64_t ns;
    if (rule->kind == RULE_LOAD)
        return parse_percent(text, &rule->limit);
    rule->is_in_instructions = rule->kind != RULE_DEADLINE && parse_instructions(text, &ns);
    bool is_read = rule->is_in_instructions || parse_time(text, &ns);
    rule->limit = (double)ns;
    return is_read;
}

static bool read_rule(struct rule *rule, const char *path, GError **error)
{
    while (rule->kind < RULE_NO_LOSS &&
           !g_regex_match_simple(forms[rule->kind].keyword, rule->text, G_REGEX_CASELESS, 0))
        rule->kind++;
    if (!g_regex_match_simple(forms[rule->kind].keyword, rule->text, G_REGEX_CASELESS, 0))
        return FAIL(
            error,
            "%s:%u: \"%s\" is no rule; start it with function, thread, deadline, load or no-loss, "
            "or with # for a comment",
            path, rule->line, rule->text);
    g_autoptr(GRegex) form = g_regex_new(forms[rule->kind].pattern, G_REGEX_CASELESS, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(form, rule->text, 0, &match))
        return FAIL(error, "%s:%u: cannot read \"%s\"; write it as in: %s", path, rule->line,
                    rule->text, forms[rule->kind].example);
    if (rule->kind == RULE_NO_LOSS)
        return true;
    rule->subject = g_match_info_fetch_named(match, "subject");
    g_autofree char *limit = g_match_info_fetch_named(match, "limit");
    if (rule->kind == RULE_FUNCTION || rule->kind == RULE_THREAD) {
        g_autofree char *column = g_match_info_fetch_named(match, "column");
        g_autofree char *lower = g_ascii_strdown(column, -1);
        rule->column = g_strconcat(lower, "_ns", NULL);
    }
    return read_limit(rule, limit) ||
           FAIL(error, "%s:%u: %s is not a number with its unit; write it as in: %s", path,
                rule->line, limit, forms[rule->kind].example);
}

GArray *read_rules(const char *path, GError **error)
{
    g_auto(GStrv) lines = read_lines(path, "a rule", error);
    g_autoptr(GArray) rules = g_array_new(false, false, sizeof(struct rule));
    g_array_set_clear_func(rules, clear_rule);
    for (unsigned i = 0; lines && lines[i]; i++) {
        if (!*lines[i])
            continue;
        g_array_append_val(rules, ((struct rule){i + 1, g_strdelimit(g_strdup(lines[i]), "\t", ' '),
                                                 .measured = -1}));
        if (!read_rule(&g_array_index(rules, struct rule, rules->len - 1), path, error))
            return NULL;
    }
    if (lines && rules->len == 0)
        return FAIL_NULL(error, "%s holds no rule; write one on each line, such as: no-loss", path);
    return lines ? g_steal_pointer(&rules) : NULL;
}

struct finding {
    bool has_matched;
    /* Why the figure may be too low, or NULL. */
    const char *doubt;
};

static void judge_column(struct rule *rule, const struct rows *row, struct finding *finding)
{
    struct value time = rows_get(row, rule->column);
    if (time.type == VALUE_NULL)
        finding->doubt =
            "the run does not have that figure: no call has returned, or totals lack it";
    else
        rule->measured = MAX(rule->measured, (double)time.integer);
}

static void judge_jobs(struct store *store, const struct run *run, struct rule *rule,
                       const struct rows *row, struct finding *finding)
{
    int64_t longest_ns = longest_response_ns(row);
    struct value missed = count_misses(store, run, &NO_FILTER, row, MAX((int64_t)rule->limit, 1));
    if (longest_ns < 0)
        finding->doubt = "the run does not have the longest response";
    if ((double)longest_ns > rule->measured && missed.integer > 0) {
        g_free(rule->remark);
        rule->remark = g_strdup_printf(
            "%" G_GINT64_FORMAT " of %" G_GINT64_FORMAT " jobs missed it", missed.integer,
            rows_get(row, "jobs").integer + (rows_get(row, "open_ns").type != VALUE_NULL));
    }
    rule->measured = MAX(rule->measured, (double)longest_ns);
}

static bool measure(struct store *store, const struct run *run, struct rule *rule,
                    struct finding *finding, GError **error)
{
    static query_function *const queries[] = {[RULE_FUNCTION] = query_functions,
                                              [RULE_DEADLINE] = query_jobs,
                                              [RULE_LOAD] = query_load,
                                              [RULE_THREAD] = query_threads};
    struct filter filter = NO_FILTER;
    filter.function = rule->kind == RULE_FUNCTION ? rule->subject : NULL;
    filter.thread = rule->kind == RULE_DEADLINE || rule->kind == RULE_THREAD ? rule->subject : NULL;
    filter.core = rule->kind == RULE_LOAD && *rule->subject != '*'
                      ? (int)g_ascii_strtoll(rule->subject, NULL, 10)
                      : -1;
    g_autoptr(Rows) rows = queries[rule->kind](store, run, &filter, error);
    for (; rows && rows_next(rows); finding->has_matched = true) {
        if (rule->column)
            judge_column(rule, rows, finding);
        else if (rule->kind == RULE_DEADLINE)
            judge_jobs(store, run, rule, rows, finding);
        else if (rows_get(rows, "load_percent").type == VALUE_NULL)
            finding->doubt = run->is_agentless
                                 ? "emulate cannot see idle time; record with the agent"
                                 : "nothing is known of that core";
        else
            rule->measured = MAX(rule->measured, rows_get(rows, "load_percent").real);
    }
    return rows && rows_check(rows, error);
}

bool judge_rule(struct store *store, const struct run *run, struct rule *rule, GError **error)
{
    static const char *const lacks[] = {"no such function was called",
                                        "no such thread has had a job", "there is no such core",
                                        "there is no such thread", NULL};
    struct finding finding = {rule->kind == RULE_NO_LOSS,
                              run->is_complete ? NULL : "the run is incomplete"};
    if (rule->kind == RULE_NO_LOSS)
        rule->measured = (double)run->lost_events;
    else if (rule->is_in_instructions && !run->is_agentless)
        finding = (struct finding){true, "only rtscope emulate counts every instruction"};
    else if (!measure(store, run, rule, &finding, error))
        return false;
    /* What was seen stays true, except a share: that may be lower in what is missing. */
    bool is_certain = run->is_complete || rule->kind != RULE_LOAD;
    if (!finding.has_matched)
        rule->verdict = VERDICT_UNMATCHED;
    else if (rule->measured > rule->limit && is_certain)
        rule->verdict = VERDICT_FAILED;
    else
        rule->verdict = finding.doubt ? VERDICT_UNDECIDED : VERDICT_PASSED;
    if (rule->verdict == VERDICT_UNMATCHED || rule->verdict == VERDICT_UNDECIDED) {
        g_free(rule->remark);
        g_autofree char *hint =
            rule->verdict == VERDICT_UNMATCHED && rule->kind != RULE_LOAD
                ? store_spelling_hint(store, run,
                                      rule->kind == RULE_FUNCTION ? FUNCTION_NAMES : THREAD_NAMES,
                                      rule->subject)
                : NULL;
        rule->remark = g_strconcat(
            rule->verdict == VERDICT_UNMATCHED ? lacks[rule->kind] : finding.doubt, hint, NULL);
    }
    return true;
}
