#include "host/profile/paths.h"

enum {
    FIRST_SLOTS = 16,
    /* So that one thread with millions of paths leaves the others something. */
    GUARANTEED_NODES = 512,
};

/* Leaves the slots empty. They get three quarters full at most. */
static void reserve(struct path_tree *tree, uint32_t slots)
{
    tree->capacity = slots / 4 * 3;
    tree->nodes = g_renew(struct path_node, tree->nodes, tree->capacity);
    tree->mask = slots - 1;
    g_free(tree->slots);
    tree->slots = g_new0(uint32_t, slots);
}

static void grow(struct path_tree *tree)
{
    reserve(tree, 2 * (tree->mask + 1));
    for (uint32_t i = PATH_FIRST_NODE; i < tree->count; i++)
        *path_tree_slot(tree, tree->nodes[i].parent, tree->nodes[i].function) = i;
}

void path_tree_start(struct path_tree *tree)
{
    if (tree->nodes)
        return;
    reserve(tree, FIRST_SLOTS);
    while (tree->count < PATH_FIRST_NODE)
        tree->nodes[tree->count++] = (struct path_node){.parent = UINT32_MAX};
}

void path_tree_clear(struct path_tree *tree, struct path_budget *budget)
{
    if (tree->nodes && budget)
        budget->nodes += tree->count - PATH_FIRST_NODE;
    g_free(tree->nodes);
    g_free(tree->slots);
    *tree = (struct path_tree){0};
}

__attribute__((noinline)) uint32_t path_tree_add(struct path_tree *tree, struct path_budget *budget,
                                                 uint32_t parent, uint32_t function)
{
    if (tree->nodes[parent].function == FUNCTION_OVERFLOW)
        return PATH_NOWHERE;
    if (budget && budget->nodes <= 0 && tree->count >= GUARANTEED_NODES) {
        /* A node has one such child at most, so the tree stops at twice the budget. */
        function = FUNCTION_OVERFLOW;
        uint32_t overflow = *path_tree_slot(tree, parent, function);
        if (overflow)
            return overflow;
    }
    if (tree->count == tree->capacity)
        grow(tree);
    if (budget)
        budget->nodes--;
    tree->nodes[tree->count] = (struct path_node){.parent = parent, .function = function};
    *path_tree_slot(tree, parent, function) = tree->count;
    return tree->count++;
}

/* The parent goes as a distance, which is mostly short. */
static void archive_node(struct path_node *node, uint32_t index, struct archive *archive)
{
    node->parent =
        index - 1 - (uint32_t)archive_number(archive, index - 1 - node->parent, index - 1);
    ARCHIVE_UP_TO(archive, node->function, UINT32_MAX);
    ARCHIVE_UP_TO(archive, node->calls, INT64_MAX / 4);
    ARCHIVE_SIGNED(archive, node->total_ns);
}

void path_tree_save(const struct path_tree *tree, GByteArray *bytes)
{
    struct archive archive = archive_saving(bytes);
    for (uint32_t i = PATH_FIRST_NODE; i < tree->count; i++) {
        struct path_node node = tree->nodes[i];
        archive_node(&node, i, &archive);
    }
}

bool path_tree_merge_saved(struct path_tree *tree, uint32_t root, const void *bytes, size_t size)
{
    struct archive archive = archive_loading(bytes, size);
    g_autoptr(GArray) merged = g_array_new(false, false, sizeof(uint32_t));
    g_array_append_vals(merged, (uint32_t[]){root, PATH_NOWHERE}, PATH_FIRST_NODE);
    while (archive.next != archive.end && !archive.is_damaged) {
        struct path_node node = {0};
        archive_node(&node, merged->len, &archive);
        uint32_t index = path_tree_child(tree, NULL, g_array_index(merged, uint32_t, node.parent),
                                         node.function);
        tree->nodes[index].calls += node.calls;
        tree->nodes[index].total_ns += node.total_ns;
        g_array_append_val(merged, index);
    }
    return !archive.is_damaged;
}
