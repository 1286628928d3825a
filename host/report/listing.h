/* Rows that are worked out, and not read from the store: gathered, sorted and written. */
#ifndef REPORT_LISTING_H
#define REPORT_LISTING_H

#include "host/report/report.h"

struct listing {
    const char *const *names;
    size_t column_count;
    /* A text table shows only the first so many. */
    size_t text_column_count;
    /* Of struct value, row after row. */
    GArray *cells;
    GStringChunk *texts;
    /* More members for JSON, or NULL. */
    const char *aside;
    /* The caller has printed the heading. */
    bool is_headless;
};

void listing_init(struct listing *listing, const char *const *names, size_t column_count,
                  size_t text_column_count);
void listing_clear(struct listing *listing);
typedef struct listing Listing;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Listing, listing_clear)

/* Text must outlive the listing, or come from listing_keep. */
void listing_add(struct listing *listing, const struct value *row);
struct value listing_keep(struct listing *listing, const char *text);

/* In the order in which the rows were added, unless the report sorts by a column. */
bool listing_print(const struct listing *listing, const struct report *report, int64_t default_rows,
                   GError **error);

#endif
