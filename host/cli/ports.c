/* rtscope ports. */
#include "host/cli/commands.h"
#include "host/link/link.h"
#include "host/report/listing.h"

bool command_ports(const struct arguments *arguments, GError **error)
{
    static const char *const names[] = {"port", "description"};
    struct report report;
    g_autoptr(GPtrArray) ports =
        read_report_options(arguments, &report, error) ? link_list_ports(error) : NULL;
    if (!ports)
        return false;
    if (ports->len == 0 && report.format == FORMAT_TABLE)
        return puts("There is no serial port. A pseudo-terminal is never listed, and works too.") >=
               0;
    g_auto(Listing) listing;
    listing_init(&listing, names, G_N_ELEMENTS(names), G_N_ELEMENTS(names));
    for (guint i = 0; i < ports->len; i += 2)
        listing_add(&listing, (const struct value[]){text_value(ports->pdata[i]),
                                                     text_value(ports->pdata[i + 1])});
    return listing_print(&listing, &report, INT64_MAX, error);
}
