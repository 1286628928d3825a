/* A run as one page for a browser. */
#ifndef WEB_PAGE_H
#define WEB_PAGE_H

#include "host/report/report.h"

struct page_sources {
    const char *database;
    /* Either may be NULL: the run to compare with, and the image for edges that never ran. */
    const char *base_run, *image;
};

bool export_page(const struct report *report, const struct page_sources *sources, GError **error);

#endif
