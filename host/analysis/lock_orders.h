/* Orders of taking mutexes that could deadlock: one thread holds A and wants B, another B and wants
 * A. */
#ifndef ANALYSIS_LOCK_ORDERS_H
#define ANALYSIS_LOCK_ORDERS_H

#include "host/store/store.h"

/* One step of a cycle. */
struct lock_order {
    int64_t held, wanted;
    char *held_name, *wanted_name, *thread, *site;
    /* Steps of one cycle have the same number, from 1, and follow each other. */
    unsigned cycle;
};

/* Of struct lock_order: the shortest cycle through each order that is in one, and in none listed
 * yet. */
GArray *find_lock_cycles(struct store *store, const struct run *run, GError **error);

#endif
