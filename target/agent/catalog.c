#include "catalog.h"

#include "names.h"
#include "shadow.h"

RTS_SURVIVING struct rts_catalog_entry rts_catalog[RTS_CATALOG_ENTRIES];

static bool has_started;
static _Atomic unsigned entry_count;
static unsigned next_to_reuse;

void rts_catalog_start(void)
{
    has_started = true;
}

unsigned rts_catalog_count(void)
{
    return entry_count;
}

/* It looks at a few entries only; a later round of names tries again. */
static struct rts_catalog_entry *find_unused(void)
{
    if (entry_count < RTS_CATALOG_ENTRIES)
        return &rts_catalog[entry_count];
    for (unsigned tries = 0; tries < 8; tries++) {
        struct rts_catalog_entry *entry = &rts_catalog[next_to_reuse++ % RTS_CATALOG_ENTRIES];
        if (entry->state == RTS_STATE_EXITED)
            return entry;
    }
    return NULL;
}

static void note_shadow(struct rts_catalog_entry *entry, const struct rts_shadow *shadow)
{
    entry->top_at = (uint32_t)(uintptr_t)&shadow->top;
    entry->first = (uint32_t)(uintptr_t)shadow->first;
    entry->last = (uint32_t)(uintptr_t)shadow->last;
    entry->call_bytes = sizeof *shadow->top;
    entry->check = entry->top_at ^ entry->first ^ entry->last ^ entry->call_bytes;
}

void rts_catalog_admit(struct rts_entity *entity)
{
    struct rts_catalog_entry *entry = entity->entry || !has_started ? NULL : find_unused();
    if (!entry)
        return;
    entry->word = entry->object = entry->object_name[0] = entry->frame_count = entry->gaps =
        entry->core = entry->call_bytes = 0;
    entry->state = RTS_STATE_READY;
    entry->thread = entity->fields[0];
    if (entity->record == RTS_WORD(THREAD) && rts_has_elf_probes())
        note_shadow(entry, &((const struct rts_thread *)((char *)entity -
                                                         offsetof(struct rts_thread, entity)))
                                ->shadow);
    entity->entry = entry;
    entry_count += entry_count < RTS_CATALOG_ENTRIES;
}

void rts_catalog_describe(const struct rts_entity *entity, const uint32_t *payload)
{
    struct rts_catalog_entry *entry = entity->entry;
    if (!entry)
        return;
    bool has_changed = entry->word != entity->record;
    for (unsigned i = 0; i < RTS_WORD_PAYLOAD(entity->record); i++) {
        has_changed |= entry->payload[i] != payload[i];
        entry->payload[i] = payload[i];
    }
    __atomic_store_n(&entry->word, entity->record, __ATOMIC_RELEASE);
    if (has_changed)
        __atomic_store_n(&entry->is_unsent, true, __ATOMIC_RELEASE);
}

void rts_catalog_retire(struct rts_entity *entity)
{
    if (entity->entry) {
        entity->entry->frame_count = entity->entry->gaps = 0;
        entity->entry->state = RTS_STATE_EXITED;
    }
    entity->entry = NULL;
}

static struct rts_catalog_entry *entry_of(const struct rts_core *core,
                                          const struct rts_shadow *shadow)
{
    bool is_kept =
        rts_is_in_flight(core) && core->state != RTS_CORE_PAUSED && shadow != &rts_no_shadow;
    return is_kept ? ((const struct rts_thread *)shadow)->entity.entry : NULL;
}

static void note_stack(struct rts_catalog_entry *entry, const struct rts_shadow *shadow,
                       uintptr_t innermost)
{
    unsigned frames = 0;
    if (innermost)
        entry->frames[frames++] = (uint32_t)innermost;
    const struct rts_return *call = rts_has_elf_probes() ? shadow->top : shadow->first;
    for (; call != shadow->first && frames < RTS_MAX_STACK_FRAMES; call--)
        entry->frames[frames++] = (uint32_t)call->address - RTS_INSIDE_CALL;
    entry->frame_count = frames;
    entry->gaps = call != shadow->first || !rts_has_elf_probes() ? RTS_LACKS_OUTER_CALLS : 0;
}

void rts_catalog_note_running(const struct rts_core *core, const void *address)
{
    const struct rts_shadow *shadow = rts_shadow_of_thread(core);
    struct rts_catalog_entry *entry = entry_of(core, shadow);
    if (entry)
        note_stack(entry, shadow,
                   address ? (uintptr_t)address - RTS_INSIDE_CALL : core->interrupted_at);
}

void rts_catalog_note_wait(const struct rts_core *core, const struct rts_object *object,
                           const void *caller)
{
    struct rts_catalog_entry *entry = entry_of(core, rts_shadow_of_thread(core));
    if (!entry)
        return;
    rts_catalog_note_running(core, caller);
    entry->state = object ? RTS_STATE_WAITING : RTS_STATE_SLEEPING;
    if (object && object->id != entry->object) {
        entry->object = object->id;
        rts_copy_name(entry->object_name, object->name);
    }
}

void rts_catalog_note_wake(const struct rts_core *core, const struct rts_thread *thread)
{
    struct rts_catalog_entry *entry = entry_of(core, &thread->shadow);
    if (entry)
        entry->state = RTS_STATE_READY;
}

void rts_catalog_note_switch(const struct rts_core *core, struct rts_shadow *next,
                             enum rts_switch_reason reason)
{
    const struct rts_shadow *shadow = rts_shadow_of_thread(core);
    struct rts_catalog_entry *entry = entry_of(core, shadow);
    enum rts_thread_state state = reason == RTS_WAITS    ? RTS_STATE_WAITING
                                  : reason == RTS_SLEEPS ? RTS_STATE_SLEEPING
                                                         : RTS_STATE_READY;
    /* Unless a hook has just said where it waits, and for what. */
    if (entry && (state == RTS_STATE_READY || entry->state != state)) {
        note_stack(entry, shadow, reason == RTS_INTERRUPTED ? core->interrupted_at : 0);
        entry->state = state;
        entry->object = entry->object_name[0] = 0;
    }
    entry = entry_of(core, next);
    if (entry) {
        entry->state = RTS_STATE_RUNNING;
        entry->core = rts_core_number(core);
    }
}
