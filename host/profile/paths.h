/* The tree of call paths of one thread or interrupt. Its size is capped: paths that do not fit are
 * added up in an overflow node under the last caller that fits. */
#ifndef PROFILE_PATHS_H
#define PROFILE_PATHS_H

#include "host/profile/sums.h"

enum {
    PATH_ROOT = 0,
    /* For calls below one that overflowed: their time is in that one's. */
    PATH_NOWHERE = 1,
    PATH_FIRST_NODE = 2,
};

/* A parent's index is below its children's. */
struct path_node {
    uint32_t parent, function;
    int64_t calls, total_ns;
};

/* All zero is an empty tree. */
struct path_tree {
    struct path_node *nodes;
    uint32_t count, capacity;
    /* Open addressing over node indices; 0 is free. */
    uint32_t *slots;
    uint32_t mask;
    /* The node that was looked up last. */
    uint32_t latest;
};

/* How many more nodes the trees that share it may have. */
struct path_budget {
    int64_t nodes;
};

void path_tree_start(struct path_tree *tree);
void path_tree_clear(struct path_tree *tree, struct path_budget *budget);

uint32_t path_tree_add(struct path_tree *tree, struct path_budget *budget, uint32_t parent,
                       uint32_t function);

static inline uint32_t *path_tree_slot(const struct path_tree *tree, uint32_t parent,
                                       uint32_t function)
{
    for (uint32_t index = hash_of_pair((uint64_t)function << 20 ^ parent);; index++) {
        uint32_t *slot = &tree->slots[index & tree->mask];
        const struct path_node *node = &tree->nodes[*slot];
        if (G_LIKELY(node->parent == parent && node->function == function) || *slot == 0)
            return slot;
    }
}

/* Caller: has started the tree. */
static inline uint32_t path_tree_child(struct path_tree *tree, struct path_budget *budget,
                                       uint32_t parent, uint32_t function)
{
    if (parent == PATH_NOWHERE)
        return PATH_NOWHERE;
    /* Calls mostly come in the order in which they first came, and that saves two cache misses. */
    uint32_t node = tree->latest + 1;
    if (node >= tree->count || tree->nodes[node].parent != parent ||
        tree->nodes[node].function != function)
        node = *path_tree_slot(tree, parent, function);
    tree->latest = G_LIKELY(node) ? node : path_tree_add(tree, budget, parent, function);
    return tree->latest;
}

void path_tree_save(const struct path_tree *tree, GByteArray *bytes);

/* Adds a saved tree's paths below `root`. False if it is damaged. */
bool path_tree_merge_saved(struct path_tree *tree, uint32_t root, const void *bytes, size_t size);

#endif
