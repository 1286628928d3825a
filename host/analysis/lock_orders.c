#include "host/analysis/lock_orders.h"

#include "host/store/scheduling.h"

enum {
    MAX_CYCLES = 20,
    /* Steps of all searches: thousands of mutexes in a tangle would take minutes. */
    MAX_STEPS = 20000000,
};

static void clear_order(void *pointer)
{
    struct lock_order *order = pointer;
    g_free(order->held_name);
    g_free(order->wanted_name);
    g_free(order->thread);
    g_free(order->site);
}

static GArray *new_orders(void)
{
    GArray *orders = g_array_new(false, false, sizeof(struct lock_order));
    g_array_set_clear_func(orders, clear_order);
    return orders;
}

static void add_copy(GArray *orders, struct lock_order order)
{
    order.held_name = g_strdup(order.held_name);
    order.wanted_name = g_strdup(order.wanted_name);
    order.thread = g_strdup(order.thread ? order.thread : "?");
    order.site = g_strdup(order.site);
    g_array_append_val(orders, order);
}

struct search {
    /* Sorted by what is held; and from a mutex to its first, plus 1. */
    struct lock_order *orders;
    guint count;
    GHashTable *firsts;
    int64_t steps;
};

/* Breadth first. Lists the cycle through that order, if there is one. */
static void search_cycle(struct search *search, guint start, unsigned number, GArray *cycles)
{
    struct lock_order *orders = search->orders;
    /* From a mutex to the order that reached it. */
    g_autoptr(GHashTable) reached_by = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) queue = g_ptr_array_new();
    g_ptr_array_add(queue, &orders[start]);
    g_hash_table_insert(reached_by, GSIZE_TO_POINTER(orders[start].wanted), &orders[start]);
    for (guint next = 0; next < queue->len &&
                         !g_hash_table_contains(reached_by, GSIZE_TO_POINTER(orders[start].held));
         next++) {
        int64_t mutex = ((const struct lock_order *)queue->pdata[next])->wanted;
        for (guint i =
                 GPOINTER_TO_UINT(g_hash_table_lookup(search->firsts, GSIZE_TO_POINTER(mutex))) - 1;
             i < search->count && orders[i].held == mutex; i++, search->steps++) {
            if (!g_hash_table_contains(reached_by, GSIZE_TO_POINTER(orders[i].wanted))) {
                g_hash_table_insert(reached_by, GSIZE_TO_POINTER(orders[i].wanted), &orders[i]);
                g_ptr_array_add(queue, &orders[i]);
            }
        }
    }
    g_autoptr(GPtrArray) backwards = g_ptr_array_new();
    for (struct lock_order *step =
             g_hash_table_lookup(reached_by, GSIZE_TO_POINTER(orders[start].held));
         step && !g_ptr_array_find(backwards, step, NULL);
         step = g_hash_table_lookup(reached_by, GSIZE_TO_POINTER(step->held)))
        g_ptr_array_add(backwards, step);
    for (guint i = backwards->len; i-- > 0;) {
        ((struct lock_order *)backwards->pdata[i])->cycle = number;
        add_copy(cycles, *(const struct lock_order *)backwards->pdata[i]);
    }
}

GArray *find_lock_cycles(struct store *store, const struct run *run, GError **error)
{
    g_autoptr(Rows) rows = query_lock_orders(store, run, &NO_FILTER, error);
    g_autoptr(GArray) orders = new_orders();
    g_autoptr(GHashTable) firsts = g_hash_table_new(NULL, NULL);
    while (rows && rows_next(rows)) {
        add_copy(orders, (struct lock_order){rows_get(rows, "held").integer,
                                             rows_get(rows, "wanted").integer,
                                             (char *)rows_get(rows, "held_name").text,
                                             (char *)rows_get(rows, "wanted_name").text,
                                             (char *)rows_get(rows, "thread").text,
                                             (char *)rows_get(rows, "site").text, 0});
        if (!g_hash_table_contains(firsts, GSIZE_TO_POINTER(rows_get(rows, "held").integer)))
            g_hash_table_insert(firsts, GSIZE_TO_POINTER(rows_get(rows, "held").integer),
                                GUINT_TO_POINTER(orders->len));
    }
    if (!rows || !rows_check(rows, error))
        return NULL;
    GArray *cycles = new_orders();
    struct search search = {(struct lock_order *)(void *)orders->data, orders->len, firsts, 0};
    for (guint i = 0, number = 1;
         i < orders->len && number <= MAX_CYCLES && search.steps < MAX_STEPS; i++) {
        if (!search.orders[i].cycle) {
            search_cycle(&search, i, number, cycles);
            number += search.orders[i].cycle != 0;
        }
    }
    return cycles;
}
