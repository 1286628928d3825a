/* What the firmware says of itself. */
#include "jobs.h"
#include "names.h"

/* One way for all, so that its cost is known. */
__attribute__((noinline)) static void mark(enum rts_mark_kind kind, const char *text, int32_t value)
{
    uint32_t payload[RTS_WORD_PAYLOAD(RTS_WORD(MARK))];
    payload[0] = kind;
    payload[1] = (uint32_t)value;
    rts_copy_name(payload + RTS_MARK_FIELDS, text);
    rts_port_mask_t unmasked = rts_port_mask();
    rts_ring_add_slowly(RTS_WORD(MARK), payload, unmasked);
    rts_port_restore(unmasked);
}

void rts_span_begin(const char *name)
{
    mark(RTS_MARK_BEGIN, name, 0);
}

void rts_span_end(const char *name)
{
    mark(RTS_MARK_END, name, 0);
}

void rts_value(const char *name, int32_t value)
{
    mark(RTS_MARK_VALUE, name, value);
}

void rts_message(const char *text)
{
    mark(RTS_MARK_MESSAGE, text, 0);
}

void rts_job_begin(void)
{
    RTS_EMIT(JOB, false);
}

void rts_job_end(void)
{
    RTS_EMIT(JOB, true);
}

void rts_set_deadline_us(uint32_t deadline_us)
{
    struct rts_thread *thread = rts_running_thread();
    if (thread)
        rts_names_set_deadline(thread, deadline_us);
}
