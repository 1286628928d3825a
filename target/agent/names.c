#include "names.h"

#include "catalog.h"
#include "lock.h"
#include "mode.h"
#include "own_work.h"
#include "shadow.h"
#include "stacks.h"
#include "totals.h"

_Static_assert(RTS_NAME_BYTES == RTS_MAX_TEXT_BYTES, "a name fills a record's text");
_Static_assert(sizeof((struct rts_entity *)0)->fields == 4 * RTS_THREAD_FIELDS,
               "a thread's fields");

enum {
    NAME_WORDS = RTS_NAME_BYTES / 4,
    PRIORITY_FIELD = 1,
    CORE_MASK_FIELD = 2,
    IS_NEW_FIELD = 5,
    DEADLINE_FIELD = 6,
};

static struct rts_lock names_lock;
static struct rts_entity *entities, *next_to_describe;
static uint32_t last_thread_id, last_object_id;
static _Atomic uint32_t current_round;
static uint32_t round_clock, round_sent_bytes;

static uint32_t new_id(uint32_t *last)
{
    rts_port_mask_t unmasked = rts_lock(&names_lock);
    uint32_t id = ++*last;
    rts_unlock(&names_lock, unmasked);
    return id;
}

void rts_copy_name(uint32_t *words, const char *name)
{
    char *bytes = (char *)words;
    for (unsigned i = 0; i < RTS_NAME_BYTES; i++)
        bytes[i] = name && *name ? *name++ : '\0';
}

static void add_record(uint32_t word, const uint32_t *payload)
{
    rts_port_mask_t unmasked = rts_port_mask();
    rts_ring_add_slowly(word, payload, unmasked);
    rts_port_restore(unmasked);
}

/* The name follows the fields that the record has. */
static void gather(const struct rts_entity *entity, uint32_t *payload)
{
    unsigned fields = RTS_WORD_FIELDS(entity->record);
    for (unsigned i = 0; i < fields + NAME_WORDS; i++)
        payload[i] = i < fields ? entity->fields[i] : entity->name[i - fields];
    if (RTS_WITH_CATALOG)
        rts_catalog_describe(entity, payload);
}

static void describe(const struct rts_entity *entity)
{
    uint32_t payload[RTS_MAX_FIELDS + NAME_WORDS];
    gather(entity, payload);
    add_record(entity->record, payload);
}

static void admit(struct rts_entity *entity)
{
    entity->entry = NULL;
    if (RTS_WITH_CATALOG) {
        rts_port_mask_t unmasked = rts_lock(&names_lock);
        rts_catalog_admit(entity);
        rts_unlock(&names_lock, unmasked);
    }
}

static void enlist(struct rts_entity *entity)
{
    rts_port_mask_t unmasked = rts_lock(&names_lock);
    entity->next = entities;
    entity->link = &entities;
    if (entities)
        entities->link = &entity->next;
    entities = entity;
    rts_unlock(&names_lock, unmasked);
}

static void delist(struct rts_entity *entity)
{
    rts_port_mask_t unmasked = rts_lock(&names_lock);
    if (next_to_describe == entity)
        next_to_describe = entity->next;
    *entity->link = entity->next;
    if (entity->next)
        entity->next->link = entity->link;
    rts_unlock(&names_lock, unmasked);
}

uint32_t rts_names_round(void)
{
    return atomic_load_explicit(&current_round, memory_order_relaxed);
}

/* Caller: holds the lock. */
static void start_round(void)
{
    atomic_store_explicit(&current_round, rts_names_round() + 1, memory_order_relaxed);
    next_to_describe = entities;
    round_clock = (uint32_t)rts_port_clock();
}

void rts_names_start_round(void)
{
    rts_port_mask_t unmasked = rts_lock(&names_lock);
    start_round();
    rts_unlock(&names_lock, unmasked);
}

bool rts_names_round_is_old(void)
{
    return (uint32_t)rts_port_clock() - round_clock >= rts_port_clock_hz() / RTS_ROUNDS_PER_SECOND;
}

bool rts_names_start_round_if_due(uint32_t sent_bytes)
{
    rts_port_mask_t unmasked = rts_lock(&names_lock);
    /* A ring that never has room must not keep the image's description from the host. */
    bool is_due = rts_names_round_is_old() ||
                  (!next_to_describe && sent_bytes - round_sent_bytes >= RTS_BYTES_PER_ROUND);
    if (is_due) {
        struct rts_entity *unfinished = next_to_describe;
        start_round();
        next_to_describe = unfinished ? unfinished : entities;
        round_sent_bytes = sent_bytes;
    }
    rts_unlock(&names_lock, unmasked);
    return is_due;
}

bool rts_names_describe_next(void)
{
    uint32_t payload[RTS_MAX_FIELDS + NAME_WORDS];
    uint32_t word = 0;
    rts_port_mask_t unmasked = rts_lock(&names_lock);
    struct rts_entity *entity = next_to_describe;
    if (entity) {
        if (RTS_WITH_CATALOG)
            rts_catalog_admit(entity);
        gather(entity, payload);
        /* In the other modes the catalog repeats it. */
        word = !entity->entry || rts_setting_mode(rts_current_setting()) == RTS_MODE_TRACE
                   ? entity->record
                   : 0;
        next_to_describe = entity->next;
    }
    rts_unlock(&names_lock, unmasked);
    if (word)
        add_record(word, payload);
    return entity;
}

static void describe_object(struct rts_object *object)
{
    uint32_t payload[RTS_OBJECT_FIELDS + NAME_WORDS];
    payload[0] = object->id;
    payload[1] = object->kind;
    rts_copy_name(payload + RTS_OBJECT_FIELDS, object->name);
    /* One that is made before the agent starts is described at its first use after that. */
    bool is_heard = ((const struct rts_core *)rts_port_core_state())->state == RTS_CORE_RECORDING;
    object->described_in_round = (uint16_t)(rts_names_round() - !is_heard);
    add_record(RTS_WORD(OBJECT), payload);
}

uint32_t rts_names_use_object(struct rts_object *object)
{
    if (object->described_in_round != (uint16_t)rts_names_round())
        describe_object(object);
    return object->id;
}

void rts_names_keep_object(struct rts_object *object)
{
    struct rts_entity entity;
    uint32_t payload[RTS_MAX_FIELDS + NAME_WORDS];
    entity.record = RTS_WORD(OBJECT);
    entity.fields[0] = object->id;
    entity.fields[1] = object->kind;
    rts_copy_name(entity.name, object->name);
    object->is_in_catalog = true;
    admit(&entity);
    gather(&entity, payload);
    rts_catalog_retire(&entity);
}

void rts_hook_object_create(struct rts_object *object, const char *name, enum rts_object_kind kind)
{
    object->name = name;
    object->id = new_id(&last_object_id);
    object->kind = (uint8_t)kind;
    object->is_in_catalog = false;
    describe_object(object);
}

void rts_hook_object_change(struct rts_object *object, const char *name, enum rts_object_kind kind)
{
    object->name = name;
    object->kind = (uint8_t)kind;
    object->is_in_catalog = false;
    describe_object(object);
}

static bool has_name(const struct rts_entity *entity, const uint32_t *name)
{
    for (unsigned i = 0; i < NAME_WORDS; i++)
        if (entity->name[i] != name[i])
            return false;
    return true;
}

void rts_quieten_irq(const char *name)
{
    uint32_t words[NAME_WORDS];
    rts_copy_name(words, name);
    rts_port_mask_t unmasked = rts_lock(&names_lock);
    for (const struct rts_entity *entity = entities; RTS_WITH_TOTALS && entity;
         entity = entity->next)
        if (entity->record == RTS_WORD(IRQ) && has_name(entity, words))
            rts_totals_quieten(entity->fields[0]);
    rts_unlock(&names_lock, unmasked);
}

void rts_hook_irq_name(struct rts_irq *irq, uint32_t number, const char *name)
{
    irq->entity.record = RTS_WORD(IRQ);
    irq->entity.fields[0] = number;
    rts_copy_name(irq->entity.name, name);
    admit(&irq->entity);
    describe(&irq->entity);
    enlist(&irq->entity);
}

void rts_hook_thread_create(struct rts_thread *thread, const char *name, uintptr_t entry,
                            unsigned priority, uint32_t core_mask, const void *stack_base,
                            size_t stack_size, struct rts_return *returns, size_t return_count)
{
    struct rts_own_work work = rts_own_work_begin();
    struct rts_entity *entity = &thread->entity;
    /* Its first call may find the stack empty. */
    rts_shadow_init(&thread->shadow, returns, return_count, (uintptr_t)stack_base,
                    (uintptr_t)stack_base + stack_size + 1);
    thread->shadow.thread_id = new_id(&last_thread_id);
    rts_stacks_add(&thread->stack, stack_base, stack_size, thread->shadow.thread_id, entry);
    thread->shadow.born_in = rts_current_setting();
    thread->shadow.summed_in = 0;
    thread->job.release = thread->job.source = thread->job.phase = 0;
    thread->job.is_marked = thread->job.has_waited = false;
    const uint32_t fields[RTS_THREAD_FIELDS] = {
        thread->shadow.thread_id, priority, core_mask, (uint32_t)(uintptr_t)stack_base,
        (uint32_t)stack_size,     true,     0};
    entity->record = RTS_WORD(THREAD);
    for (unsigned i = 0; i < RTS_THREAD_FIELDS; i++)
        entity->fields[i] = fields[i];
    rts_copy_name(entity->name, name);
    admit(entity);
    describe(entity);
    entity->fields[IS_NEW_FIELD] = false;
    enlist(entity);
    rts_own_work_end(work);
}

void rts_hook_thread_name(struct rts_thread *thread, const char *name)
{
    struct rts_own_work work = rts_own_work_begin();
    /* Off the list meanwhile, so that no round sends half a name. */
    delist(&thread->entity);
    rts_copy_name(thread->entity.name, name);
    describe(&thread->entity);
    enlist(&thread->entity);
    rts_own_work_end(work);
}

void rts_hook_thread_priority(struct rts_thread *thread, unsigned base, unsigned effective)
{
    thread->entity.fields[PRIORITY_FIELD] = base;
    RTS_EMIT(PRIORITY, rts_thread_id(thread), base, effective);
}

void rts_names_set_deadline(struct rts_thread *thread, uint32_t deadline_us)
{
    if (deadline_us != rts_thread_deadline_us(thread)) {
        thread->entity.fields[DEADLINE_FIELD] = deadline_us;
        describe(&thread->entity);
    }
}

void rts_hook_thread_cores(struct rts_thread *thread, uint32_t core_mask)
{
    thread->entity.fields[CORE_MASK_FIELD] = core_mask;
    describe(&thread->entity);
}

void rts_hook_thread_exit(struct rts_thread *thread)
{
    struct rts_own_work work = rts_own_work_begin();
    delist(&thread->entity);
    /* The last chance for a host that attached since the last round. */
    describe(&thread->entity);
    if (RTS_WITH_CATALOG)
        rts_catalog_retire(&thread->entity);
    rts_own_work_end(work);
    RTS_EMIT(THREAD_EXIT, rts_thread_id(thread));
}
