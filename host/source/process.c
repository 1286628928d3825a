/* A link that runs a Linux program, and delivers its rings as a firmware's frames. */
#include <signal.h>

#include "host/decode/frame_writer.h"
#include "host/process/child.h"
#include "host/process/modules.h"
#include "host/process/weaver.h"
#include "host/source/links.h"

enum {
    WAIT_NS = 10000000,
    NS_PER_SECOND = 1000000000,
};

struct process_link {
    struct link link;
    struct process_clock clock;
    struct shared *shared;
    struct switch_source *switches;
    struct modules *modules;
    struct weaver *weaver;
    struct child child;
    GArray *changes;
    GByteArray *frames;
    guint read_to;
    bool has_ended;
};

/* The probes' cost is split evenly around their stamps. On real code it differs by about half. */
static uint8_t *put_costs(uint8_t *out, const struct process_clock *clock,
                          struct rts_call_cost cost)
{
    uint64_t inner = (uint64_t)process_clock_span(clock, cost.inner) / 2;
    uint64_t outer = (uint64_t)process_clock_span(clock, cost.outer) / 2;
    out = RTS_PUT_NOTICE(out, COST, RTS_COST_ENTRY, outer, inner, (inner + outer) / 4);
    return RTS_PUT_NOTICE(out, COST, RTS_COST_RETURN, inner, outer, (inner + outer) / 4);
}

static void describe(struct process_link *self, const struct image *image, unsigned cores,
                     struct rts_call_cost cost)
{
    uint8_t build_id[RTS_MAX_TEXT_BYTES];
    unsigned id_bytes = 0;
    for (const char *hex = image->build_id; hex && *hex && id_bytes < sizeof build_id; hex += 2)
        build_id[id_bytes++] =
            (uint8_t)(g_ascii_xdigit_value(hex[0]) << 4 | g_ascii_xdigit_value(hex[1]));
    const uint32_t fields[RTS_IMAGE_FIELDS] = {
        RTS_PROTOCOL_VERSION,
        NS_PER_SECOND,
        cores,
        modules_code_base(image),
        RTS_CODE_SHIFT,
        RTS_IMAGE_IS_LINUX |
            (self->shared->process->lacks_switches ? RTS_IMAGE_ESTIMATES_SWITCHES : 0)};
    uint8_t frame[4 * RTS_MAX_RECORD_BYTES];
    uint8_t *out = rts_put_header(frame, RTS_FRAME_IMAGE, 0,
                                  &(struct rts_position){.time = self->clock.latest.ns});
    out = rts_put_typed(rts_put_head(out, RTS_TAG_TYPED, 0), RTS_IMAGE, fields, RTS_IMAGE_FIELDS,
                        build_id, id_bytes);
    frame_append(self->frames, frame, put_costs(out, &self->clock, cost));
}

static void add_end(struct process_link *self)
{
    const struct child *child = &self->child;
    bool was_stopped =
        child->asked_to_end_us != 0 ||
        (child->was_signalled &&
         (child->status == SIGINT || child->status == SIGTERM || child->status == SIGHUP));
    uint8_t frame[2 * RTS_MAX_RECORD_BYTES];
    uint8_t *out = rts_put_header(frame, RTS_FRAME_END, 0, &(struct rts_position){0});
    frame_append(
        self->frames, frame,
        RTS_PUT_NOTICE(out, END, child->was_signalled, (uint32_t)child->status, was_stopped, 0));
}

static enum link_status wait_for_bytes(struct link *link, GError **error)
{
    (void)error;
    struct process_link *self = (struct process_link *)link;
    if (self->read_to < self->frames->len)
        return LINK_READY;
    if (self->has_ended)
        return LINK_CLOSED;
    g_byte_array_set_size(self->frames, self->read_to = 0);

    if (!child_has_ended(&self->child))
        shared_wait(self->shared, WAIT_NS);
    self->has_ended = child_has_ended(&self->child);
    modules_serve(self->modules);
    uint64_t now_ns = self->switches->collect(self->switches, self->has_ended,
                                              g_array_set_size(self->changes, 0));
    weaver_advance(self->weaver, self->changes, now_ns);
    if (self->has_ended) {
        weaver_finish(self->weaver, now_ns);
        add_end(self);
    }
    return self->frames->len > 0 ? LINK_READY : LINK_QUIET;
}

static size_t read_bytes(struct link *link, uint8_t *bytes, size_t size)
{
    struct process_link *self = (struct process_link *)link;
    size = MIN(size, self->frames->len - self->read_to);
    memcpy(bytes, self->frames->data + self->read_to, size);
    self->read_to += (guint)size;
    return size;
}

static void stop(struct link *link)
{
    child_stop(&((struct process_link *)link)->child);
}

static void destroy(struct link *link)
{
    struct process_link *self = (struct process_link *)link;
    shared_close(self->shared);
    if (self->child.pid > 0)
        child_reap(&self->child);
    weaver_free(self->weaver);
    modules_free(self->modules);
    self->switches->destroy(self->switches);
    shared_free(self->shared);
    g_array_unref(self->changes);
    g_byte_array_unref(self->frames);
    g_free(self);
}

struct link *link_open_process(const struct image *program, char *const *arguments, GError **error)
{
    struct process_clock clock;
    struct rts_call_cost cost = {0};
    struct processors processors;
    struct shared *shared = image_check_runnable(program, error) &&
                                    modules_check_agent(program, error) &&
                                    child_find_processors(&processors, error) &&
                                    process_clock_start(&clock, &cost, error)
                                ? shared_new(error)
                                : NULL;
    if (!shared)
        return NULL;
    struct process_link *self = g_new(struct process_link, 1);
    *self = (struct process_link){
        .link = {wait_for_bytes, read_bytes, stop, destroy, .output = -1,
                 .name = g_strdup(program->path), .is_live = true},
        .clock = clock,
        .shared = shared,
        .changes = g_array_new(false, false, sizeof(struct change)),
        .frames = g_byte_array_new(),
    };
    self->switches = kernel_switches_new(shared, &self->clock, &processors);
    if (!self->switches)
        self->switches = estimated_switches_new(shared, &self->clock, &processors);
    self->modules = modules_new(shared, program, self->frames);
    process_clock_read(&self->clock);
    shared->process->ns_per_tick = self->clock.ns_per_tick;
    shared->process->restless_gap_ticks = process_clock_ticks(&self->clock, SHORTEST_ABSENCE_NS);
    describe(self, program, processors.count, cost);
    self->weaver = weaver_new(shared, &self->clock, processors.count, self->frames);
    if (child_start(&self->child, program->path, arguments, shared, error))
        return &self->link;
    link_close(&self->link);
    return NULL;
}
