/* rtscope selftest. */
#include "host/cli/commands.h"
#include "host/cli/source.h"
#include "host/report/listing.h"
#include "host/selftest/checks.h"

#define DEFAULT_DURATION_NS INT64_C(3000000000)

static bool print_findings(const struct examination *examination, const struct report *report,
                           GError **error)
{
    static const char *const names[] = {"verdict", "check", "finding"};
    static const char *const verdicts[] = {"passed", "failed", "unchecked"};
    unsigned failures = 0;
    g_auto(Listing) listing;
    listing_init(&listing, names, G_N_ELEMENTS(names), G_N_ELEMENTS(names));
    for (const struct port_check *check = port_checks; check < port_checks + port_check_count;
         check++) {
        if (check->needs_description && examination->evidence->descriptions == 0)
            continue;
        g_autoptr(GString) words = g_string_new(NULL);
        enum finding finding = check->run(examination, words);
        failures += finding == FINDING_FAILED;
        listing_add(&listing,
                    (const struct value[]){text_value(verdicts[finding]), text_value(check->name),
                                           listing_keep(&listing, words->str)});
    }
    return listing_print(&listing, report, INT64_MAX, error) &&
           (failures == 0 ||
            FAIL_AS(error, ERROR_IS_VERDICT, "the port has failed %u of its checks", failures));
}

bool command_selftest(const struct arguments *arguments, GError **error)
{
    struct report report;
    int64_t duration_ns = DEFAULT_DURATION_NS;
    if (!check_source(arguments, error) || !read_report_options(arguments, &report, error) ||
        !option_time(arguments, OPTION_DURATION, 1, &duration_ns, error))
        return false;
    g_autoptr(Image) image = open_source_image(arguments, error);
    g_autoptr(Link) link = image ? open_source(arguments, image, error) : NULL;
    g_auto(Evidence) evidence = {0};
    return link && gather_evidence(link, image, duration_ns, &evidence, error) &&
           print_findings(&(struct examination){image, link, &evidence}, &report, error);
}
