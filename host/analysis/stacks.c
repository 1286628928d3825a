#include "host/analysis/stacks.h"

#include "host/store/replay.h"
#include "host/store/samples.h"
#include "host/text/text.h"

struct sampling {
    struct names *names;
    struct path_tree *tree;
    GPtrArray *thread_names;
    /* From a name to its index, plus 1. */
    GHashTable *indexes;
};

static uint32_t thread_node(struct sampling *sampling, const struct name *context)
{
    char *text = g_strconcat(context->text, context->id < 0 ? " (interrupt)" : "", NULL);
    guint place = GPOINTER_TO_UINT(g_hash_table_lookup(sampling->indexes, text));
    if (place) {
        g_free(text);
    } else {
        g_ptr_array_add(sampling->thread_names, text);
        place = sampling->thread_names->len;
        g_hash_table_insert(sampling->indexes, text, GUINT_TO_POINTER(place));
    }
    return path_tree_child(sampling->tree, NULL, PATH_ROOT, place - 1);
}

/* A node's function is its name's number here, and its total only its own samples. */
static void add_sample(void *self, const struct sample *sample)
{
    struct sampling *sampling = self;
    struct names *names = sampling->names;
    const struct name *context = name_of_id(names, NAMED_CONTEXT, sample->context);
    if (!context->is_chosen ||
        (names->filter->core >= 0 && names->filter->core != (int)sample->core))
        return;
    uint32_t node = thread_node(sampling, context);
    for (size_t depth = sample->depth + sample->is_cut; depth > 0; depth--) {
        int64_t routine = depth > sample->depth ? ROUTINE_UNKNOWN : sample->routines[depth - 1];
        node = path_tree_child(sampling->tree, NULL, node,
                               name_of_id(names, NAMED_ROUTINE, routine)->number);
    }
    sampling->tree->nodes[node].total_ns += sample->count;
}

static void gather_samples(struct names *names, struct path_tree *tree, GPtrArray *thread_names)
{
    g_autoptr(GHashTable) indexes = g_hash_table_new(g_str_hash, g_str_equal);
    path_tree_start(tree);
    store_visit_samples(names->store, names->run, names->filter->from_ns,
                        window_end_ns(names->run, names->filter->to_ns), add_sample,
                        &(struct sampling){names, tree, thread_names, indexes});
}

static void take_out_callees(struct stacks *stacks, const struct path_node *nodes)
{
    for (uint32_t i = 0; i < stacks->count; i++) {
        const struct stack *stack = &stacks->all[i];
        if (stack->function && stacks->all[stack->parent].function &&
            stacks->all[stack->parent].function->id != (int32_t)FUNCTION_UNKNOWN)
            stacks->all[stack->parent].own -= nodes[i].total_ns;
    }
}

/* With the probes' cost taken out, a rare path can be left with less than nothing. The function's
 * other paths bear that, so that its sum stays what the reports give. */
static void settle_debts(struct stacks *stacks, const struct names *names)
{
    g_autofree int64_t *debts = g_new0(int64_t, names->all->len + 1);
    struct stack *end = stacks->all + stacks->count;
    for (struct stack *stack = stacks->all; stack < end; stack++) {
        if (stack->function && stack->own < 0) {
            debts[stack->function->number] -= stack->own;
            stack->own = 0;
        }
    }
    for (struct stack *stack = stacks->all; stack < end; stack++) {
        int64_t *debt = &debts[stack->function ? stack->function->number : 0];
        int64_t paid = MIN(*debt, stack->own);
        *debt -= paid;
        stack->own -= paid;
    }
}

static void keep_chosen(struct stacks *stacks)
{
    g_autofree bool *is_chosen = g_new0(bool, stacks->count);
    for (uint32_t i = 0; i < stacks->count; i++) {
        struct stack *stack = &stacks->all[i];
        is_chosen[i] = stack->function && (stack->function->is_chosen || is_chosen[stack->parent]);
        if (!is_chosen[i])
            stack->own = stack->calls = 0;
    }
}

static void add_up(struct stacks *stacks)
{
    for (uint32_t i = stacks->count; i-- > 0;) {
        struct stack *stack = &stacks->all[i];
        stack->total += stack->own;
        if (stack->parent != NO_STACK)
            stacks->all[stack->parent].total += stack->total;
    }
}

static struct stack stack_of(struct stacks *stacks, struct names *names,
                             const struct path_node *node, bool of_samples)
{
    if (node->parent == PATH_ROOT)
        return (struct stack){NO_STACK, .text = stacks->thread_names->pdata[node->function]};
    const struct name *function = of_samples ? names->all->pdata[node->function - 1]
                                             : name_of_function(names, node->function);
    return (struct stack){node->parent - PATH_FIRST_NODE, function, function->text,
                          .own = node->total_ns, .calls = node->calls};
}

bool stacks_gather(struct stacks *stacks, struct names *names, bool of_samples, GError **error)
{
    bool is_flat = names->run->mode == RTS_MODE_TOTALS;
    struct path_tree tree = {0};
    GPtrArray *threads = g_ptr_array_new_with_free_func(g_free);
    if (of_samples)
        gather_samples(names, &tree, threads);
    else
        (is_flat ? query_own_times : query_paths)(names->store, names->run, names->filter, &tree,
                                                  threads);
    for (guint i = 0; !of_samples && i < threads->len; i++) {
        g_autofree char *raw = threads->pdata[i];
        threads->pdata[i] = printable(raw);
    }
    uint32_t count = tree.count - PATH_FIRST_NODE;
    *stacks = (struct stacks){g_new(struct stack, count), count, threads};
    for (uint32_t i = 0; i < count; i++)
        stacks->all[i] = stack_of(stacks, names, &tree.nodes[PATH_FIRST_NODE + i], of_samples);
    if (!of_samples && !is_flat)
        take_out_callees(stacks, tree.nodes + PATH_FIRST_NODE);
    path_tree_clear(&tree, NULL);
    settle_debts(stacks, names);
    keep_chosen(stacks);
    add_up(stacks);
    return store_check(names->store, error);
}

void stacks_clear(struct stacks *stacks)
{
    g_free(stacks->all);
    g_clear_pointer(&stacks->thread_names, g_ptr_array_unref);
}
