/* rtscope check. */
#include <errno.h>

#include "host/analysis/rules.h"
#include "host/cli/commands.h"
#include "host/report/listing.h"
#include "host/text/text.h"

static char *measured_text(const struct rule *rule)
{
    if (rule->measured < 0)
        return NULL;
    if (rule->kind == RULE_LOAD)
        return g_strdup_printf("%.2f%%", rule->measured);
    return cell_text(rule->kind == RULE_NO_LOSS || rule->is_in_instructions ? COLUMN_COUNT
                                                                            : COLUMN_DURATION,
                     &INTEGER(rule->measured));
}

static void append_xml(GString *xml, const char *format, const char *text)
{
    g_autofree char *shown = printable(text);
    g_autofree char *escaped = g_markup_escape_text(shown, -1);
    g_string_append_printf(xml, format, escaped);
}

static bool write_junit(const char *path, const struct run *run, const GArray *rules,
                        unsigned failures, GError **error)
{
    g_autoptr(GString) xml =
        g_string_new("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n");
    g_autofree char *suite =
        g_strconcat("rtscope ", run->name, run->is_emulated ? " (emulated)" : "", NULL);
    append_xml(xml, "<testsuite name=\"%s\"", suite);
    g_string_append_printf(xml, " tests=\"%u\" failures=\"%u\" errors=\"0\">\n", rules->len,
                           failures);
    for (guint i = 0; i < rules->len; i++) {
        const struct rule *rule = &g_array_index(rules, struct rule, i);
        g_autofree char *measured = measured_text(rule);
        g_autofree char *message = g_strconcat("measured ", measured ? measured : "nothing",
                                               run->is_emulated ? " under emulation" : "",
                                               rule->remark ? "; " : NULL, rule->remark, NULL);
        append_xml(xml, "  <testcase classname=\"rtscope\" name=\"%s\">", rule->text);
        if (rule->verdict != VERDICT_PASSED)
            g_string_append_printf(xml, "<failure type=\"%s\"", verdict_names[rule->verdict]);
        append_xml(xml,
                   rule->verdict != VERDICT_PASSED ? " message=\"%s\"/></testcase>\n"
                                                   : "<system-out>%s</system-out></testcase>\n",
                   message);
    }
    FILE *out = fopen(path, "we");
    bool is_written = out && fprintf(out, "%s</testsuite>\n</testsuites>\n", xml->str) > 0;
    return (out && fclose(out) == 0 && is_written) ||
           FAIL(error, "cannot write %s: %s; choose another --junit", path, g_strerror(errno));
}

static bool print_verdicts(const struct report *report, const GArray *rules, GError **error)
{
    static const char *const names[] = {"verdict", "measured", "rule",  "remark",
                                        "line",    "passed",   "value", "limit"};
    g_auto(Listing) listing;
    listing_init(&listing, names, G_N_ELEMENTS(names), 4);
    for (guint i = 0; i < rules->len; i++) {
        const struct rule *rule = &g_array_index(rules, struct rule, i);
        g_autofree char *measured = measured_text(rule);
        bool is_share = rule->kind == RULE_LOAD;
        listing_add(&listing,
                    (const struct value[]){text_value(verdict_names[rule->verdict]),
                                           listing_keep(&listing, measured), text_value(rule->text),
                                           text_value(rule->remark), INTEGER(rule->line),
                                           INTEGER(rule->verdict == VERDICT_PASSED),
                                           !measured  ? NULL_VALUE
                                           : is_share ? REAL(rule->measured)
                                                      : INTEGER(rule->measured),
                                           is_share ? REAL(rule->limit) : INTEGER(rule->limit)});
    }
    return listing_print(&listing, report, INT64_MAX, error);
}

bool command_check(const struct arguments *arguments, GError **error)
{
    const char *junit = arguments->options[OPTION_JUNIT];
    if (junit && (is_same_file(junit, arguments->operands[0]) ||
                  is_same_file(junit, database_path(arguments))))
        return FAIL(error,
                    "--junit would overwrite %s, which this check reads; choose another file",
                    junit);
    struct report report;
    g_auto(Run) run = {0};
    g_autoptr(GArray) rules = read_report_options(arguments, &report, error)
                                  ? read_rules(arguments->operands[0], error)
                                  : NULL;
    g_autoptr(Store) store = rules ? open_run(arguments, &report, &run, false, error) : NULL;
    unsigned failures = 0;
    for (guint i = 0; store && i < rules->len; i++) {
        if (!judge_rule(store, &run, &g_array_index(rules, struct rule, i), error))
            return false;
        failures += g_array_index(rules, struct rule, i).verdict != VERDICT_PASSED;
    }
    if (!store || !print_verdicts(&report, rules, error) ||
        (junit && !write_junit(junit, &run, rules, failures, error)))
        return false;
    const char *where = run.is_emulated ? ", on an emulated run: hardware will differ" : "";
    if (failures == 0 && report.format == FORMAT_TABLE)
        printf("\nEvery rule has passed%s.\n", where);
    return failures == 0 || FAIL_AS(error, ERROR_IS_VERDICT, "%u of %u rules did not pass%s",
                                    failures, rules->len, where);
}
