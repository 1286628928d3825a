#include "host/emulate/plugin/true_core.h"

#include <glib.h>

enum {
    MAX_CORES = 64,
};

struct binding {
    void (*callback)(void);
    void *argument;
};

/* In the order in which the cores first ran, which is that of their numbers. */
static const void *states[MAX_CORES];
static unsigned running;

bool true_core_is_known(void)
{
#ifdef __x86_64__
    return true;
#else
    return false;
#endif
}

/* Each once, since QEMU translates the same code again and again. */
void *true_core_bind(void (*callback)(void), void *argument)
{
    static GHashTable *bindings;
    if (!bindings)
        bindings = g_hash_table_new_full(g_bytes_hash, g_bytes_equal, NULL, NULL);
    g_autoptr(GBytes) binding =
        g_bytes_new(&(struct binding){callback, argument}, sizeof(struct binding));
    if (!g_hash_table_contains(bindings, binding))
        g_hash_table_add(bindings, g_bytes_ref(binding));
    return (void *)g_bytes_get_data(g_hash_table_lookup(bindings, binding), NULL);
}

/* Translated code keeps the address of its core's state in the frame pointer's register. */
void true_core_on_block(unsigned translator, void *binding)
{
    const void *state = *(void **)__builtin_frame_address(0);
    if (G_UNLIKELY(state != states[running])) {
        for (running = 0; running < MAX_CORES - 1 && states[running] && states[running] != state;)
            running++;
        states[running] = state;
    }
    true_core_on_instruction(translator, binding);
}

void true_core_on_instruction(unsigned translator, void *binding)
{
    (void)translator;
    const struct binding *bound = binding;
    ((plugin_callback *)bound->callback)(running, bound->argument);
}

void true_core_on_access(unsigned translator, uint32_t access, uint64_t address, void *binding)
{
    (void)translator;
    const struct binding *bound = binding;
    ((plugin_access_callback *)bound->callback)(running, access, address, bound->argument);
}
