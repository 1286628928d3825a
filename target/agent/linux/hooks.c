/* The hooks and marks, for a program that is built with reef. The host sees switches and the ends
 * of threads by itself, and knows a thread by the kernel's id. */
#include "rtscope_hooks.h"
#include "thread.h"

#include <linux/time.h>

enum {
    DEADLINE_FIELD = 6,
};

extern const char __executable_start[];

static _Thread_local struct rts_thread *running;

static void add(uint32_t word, const uint32_t *fields, const char *text)
{
    uint32_t payload[RTS_WORD_PAYLOAD(~0U)];
    char *name = (char *)(payload + RTS_WORD_FIELDS(word));
    for (unsigned i = 0; i < RTS_WORD_FIELDS(word); i++)
        payload[i] = fields[i];
    for (unsigned i = 0; RTS_WORD_HAS_TEXT(word) && i < RTS_MAX_TEXT_BYTES; i++)
        name[i] = text && *text ? *text++ : '\0';
    struct rts_linux_thread *thread = rts_own_thread();
    if (thread)
        rts_record(thread, word, payload, NULL);
}

#define ADD_NAMED(NAME, text, ...) \
    add(RTS_WORD(NAME), (const uint32_t[RTS_##NAME##_FIELDS + 1]){__VA_ARGS__}, text)
#define ADD(NAME, ...) ADD_NAMED(NAME, NULL, __VA_ARGS__)

static uint32_t id_of(const struct rts_thread *thread)
{
    return thread ? thread->entity.fields[0] : 0;
}

static uint32_t code_offset(const void *address)
{
    return (uint32_t)((uintptr_t)address - (uintptr_t)__executable_start);
}

static uint64_t read_clock(int clock)
{
    struct timespec now = {0};
    RTS_SYSTEM(clock_gettime, clock, (long)&now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

/* Sleeps are on the monotonic clock, and the recording on the raw one. */
static void add_due(uint32_t word, uint64_t due)
{
    if (!rts_own_thread())
        return;
    uint64_t raw = read_clock(CLOCK_MONOTONIC_RAW);
    due += raw - read_clock(CLOCK_MONOTONIC);
    add(word, (const uint32_t[]){(uint32_t)due, (uint32_t)(due >> 32)}, NULL);
}

/* Caller: the new thread itself. */
void rts_hook_thread_create(struct rts_thread *thread, const char *name, uintptr_t entry,
                            unsigned priority, uint32_t core_mask, const void *stack_base,
                            size_t stack_size, struct rts_return *returns, size_t return_count)
{
    (void)entry, (void)core_mask, (void)stack_base, (void)stack_size, (void)returns,
        (void)return_count;
    running = thread;
    thread->entity.fields[0] = (uint32_t)RTS_SYSTEM(gettid, 0);
    thread->entity.fields[1] = priority;
    for (unsigned i = 0; i < RTS_NAME_BYTES && name[i]; i++)
        ((char *)thread->entity.name)[i] = name[i];
    rts_set_deadline_us(0);
}

void rts_set_deadline_us(uint32_t deadline_us)
{
    if (!running)
        return;
    running->entity.fields[DEADLINE_FIELD] = deadline_us;
    add(RTS_WORD(THREAD), running->entity.fields, (const char *)running->entity.name);
}

/* These two say why the thread will next leave its core, unless it is preempted. */
void rts_hook_idle(enum rts_switch_reason reason)
{
    ADD(SWITCH, RTS_IDLE_THREAD, reason);
}

void rts_hook_switch(struct rts_thread *next, enum rts_switch_reason reason)
{
    ADD(SWITCH, id_of(next), reason);
}

void rts_hook_wake(struct rts_thread *thread, enum rts_wake_cause cause)
{
    ADD(WAKE, id_of(thread), cause);
}

void rts_hook_sleep(uint64_t due, const void *caller)
{
    (void)caller;
    add_due(RTS_WORD(SLEEP), due);
}

void rts_hook_irq_name(struct rts_irq *irq, uint32_t number, const char *name)
{
    (void)irq;
    ADD_NAMED(IRQ, name, number);
}

void rts_hook_irq_enter(uint32_t number, const void *interrupted)
{
    (void)interrupted;
    ADD(IRQ_ENTER, number);
}

void rts_hook_irq_due(uint64_t due)
{
    add_due(RTS_WORD(IRQ_DUE), due);
}

void rts_hook_irq_exit(void)
{
    ADD(IRQ_EXIT, 0);
}

void rts_hook_object_create(struct rts_object *object, const char *name, enum rts_object_kind kind)
{
    static uint32_t last_id;
    object->id = __atomic_add_fetch(&last_id, 1, __ATOMIC_RELAXED);
    object->kind = (uint8_t)kind;
    ADD_NAMED(OBJECT, name, object->id, kind);
}

void rts_hook_wait(struct rts_object *object, struct rts_thread *holder, const void *caller)
{
    ADD(WAIT, object->id, code_offset(caller), object->kind, id_of(holder));
}

void rts_hook_take(struct rts_object *object, struct rts_thread *receiver, const void *caller)
{
    ADD(TAKE, object->id, code_offset(caller), id_of(receiver));
}

void rts_hook_release(struct rts_object *object)
{
    ADD(RELEASE, object->id);
}

void rts_hook_timeout(struct rts_object *object)
{
    ADD(TIMEOUT, object->id);
}

void rts_job_begin(void)
{
    ADD(JOB, false);
}

void rts_job_end(void)
{
    ADD(JOB, true);
}

void rts_span_begin(const char *name)
{
    ADD_NAMED(MARK, name, RTS_MARK_BEGIN);
}

void rts_span_end(const char *name)
{
    ADD_NAMED(MARK, name, RTS_MARK_END);
}

void rts_value(const char *name, int32_t value)
{
    ADD_NAMED(MARK, name, RTS_MARK_VALUE, (uint32_t)value);
}

void rts_message(const char *text)
{
    ADD_NAMED(MARK, text, RTS_MARK_MESSAGE);
}

/* These three act only in other modes, and on Linux there is only the trace. */
void rts_freeze(void)
{
}

void rts_quieten_irq(const char *name)
{
    (void)name;
}

size_t rts_previous_flight(const void **bytes)
{
    *bytes = NULL;
    return 0;
}
