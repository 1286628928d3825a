/* What the timeline draws, as varints. items.js reads them. */
#ifndef WEB_ITEMS_H
#define WEB_ITEMS_H

#include <jansson.h>

#include "host/analysis/timeline.h"
#include "host/export/bytes.h"

struct items {
    struct bytes bytes;
    /* What the items' numbers stand for. */
    json_t *texts;
    GHashTable *text_indexes;
    size_t text_bytes;
    /* By a name's number: struct standing. */
    GArray *standings;
    /* From "thread text" to when that span began. */
    GHashTable *open_spans;
    int64_t from_ns, latest_start_ns;
    size_t most_bytes;
};

void items_init(struct items *items);
void items_clear(struct items *items);
typedef struct items Items;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Items, items_clear)

static inline size_t items_size(const struct items *items)
{
    return items->bytes.size + items->text_bytes;
}

/* Windows come in order of time. It stops early once the items have `most_bytes`, and gives the
 * time at which it has. */
int64_t items_add_window(struct items *items, struct names *names, int64_t from_ns, int64_t to_ns,
                         size_t most_bytes);

#endif
