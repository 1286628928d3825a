/* A seeded random system, whose true figures are added up step by step as it runs. rtscope must
 * give the same, for the whole run and for a window that starts from a checkpoint. */
#include "tests/support/harness.h"

enum {
    CORES = 3,
    THREADS = 6,
    FUNCTIONS = 12,
    MAX_DEPTH = 10,
    MAX_NESTING = 3,
    STEPS = 600000,
};

struct stack {
    unsigned functions[MAX_DEPTH], depth;
};

struct core {
    /* 0 is idle. */
    unsigned thread, nesting;
    bool is_agent[MAX_NESTING];
    struct stack handlers[MAX_NESTING];
    /* An emulator's turn, which the next record ends. */
    int64_t away_ns;
    bool is_away;
};

struct truth {
    int64_t from_ns, to_ns;
    int64_t calls[FUNCTIONS], self_ns[FUNCTIONS], total_ns[FUNCTIONS];
    /* The last caller stands for a root. */
    int64_t edges[FUNCTIONS + 1][FUNCTIONS];
    int64_t cpu_ns[THREADS + 1], switches[THREADS + 1];
    int64_t irq_ns[CORES], agent_ns[CORES], idle_ns[CORES], away_ns[CORES];
};

struct model {
    GRand *random;
    struct capture *capture;
    int64_t now_ns;
    struct core cores[CORES];
    struct stack threads[THREADS + 1];
    struct truth truths[2];
};

static unsigned below(struct model *model, unsigned limit)
{
    return (unsigned)g_rand_int_range(model->random, 0, (int)limit);
}

static struct stack *running_stack(struct model *model, struct core *core)
{
    if (core->nesting > 0)
        return core->is_agent[core->nesting - 1] ? NULL : &core->handlers[core->nesting - 1];
    return core->thread ? &model->threads[core->thread] : NULL;
}

static void book(struct model *model, struct truth *truth, unsigned number, int64_t ns)
{
    struct core *core = &model->cores[number];
    const struct stack *stack = running_stack(model, core);
    if (core->is_away)
        truth->away_ns[number] += ns;
    else if (core->nesting > 0)
        (stack ? truth->irq_ns : truth->agent_ns)[number] += ns;
    else
        *(stack ? &truth->cpu_ns[core->thread] : &truth->idle_ns[number]) += ns;
    if (core->is_away || !stack || stack->depth == 0)
        return;
    truth->self_ns[stack->functions[stack->depth - 1]] += ns;
    unsigned open = 0;
    for (unsigned i = 0; i < stack->depth; i++)
        open |= 1U << stack->functions[i];
    for (unsigned function = 0; function < FUNCTIONS; function++)
        truth->total_ns[function] += open >> function & 1 ? ns : 0;
}

static void pass_time(struct model *model, int64_t ns)
{
    for (unsigned core = 0; core < CORES; core++) {
        for (struct truth *truth = model->truths; truth < model->truths + 2; truth++)
            book(
                model, truth, core,
                MAX(0, MIN(model->now_ns + ns, truth->to_ns) - MAX(model->now_ns, truth->from_ns)));
        model->cores[core].away_ns += model->cores[core].is_away ? ns : 0;
    }
    model->now_ns += ns;
}

static bool sees(const struct model *model, const struct truth *truth)
{
    return model->now_ns >= truth->from_ns && model->now_ns < truth->to_ns;
}

static void enter(struct model *model, unsigned core, struct stack *stack)
{
    unsigned function = below(model, FUNCTIONS);
    for (struct truth *truth = model->truths; truth < model->truths + 2; truth++) {
        truth->calls[function] += sees(model, truth);
        truth->edges[stack->depth ? stack->functions[stack->depth - 1] : FUNCTIONS][function] +=
            sees(model, truth);
    }
    stack->functions[stack->depth++] = function;
    capture_enter(model->capture, core, (uint64_t)model->now_ns, function);
}

static void switch_thread(struct model *model, unsigned core)
{
    unsigned thread = below(model, THREADS + 1);
    for (unsigned other = 0; other < CORES; other++)
        thread = model->cores[other].thread == thread ? 0 : thread;
    for (struct truth *truth = model->truths; truth < model->truths + 2; truth++)
        truth->switches[thread] += sees(model, truth);
    model->cores[core].thread = thread;
    capture_switch(model->capture, core, (uint64_t)model->now_ns, thread);
}

static void nest(struct model *model, unsigned number)
{
    struct core *core = &model->cores[number];
    bool is_agent = core->is_agent[core->nesting++] = below(model, 3) == 0;
    if (is_agent)
        capture_mark(model->capture, number, (uint64_t)model->now_ns, TYPE_AGENT_BEGIN);
    else
        capture_record(model->capture, number, (uint64_t)model->now_ns, TYPE_IRQ_ENTER, NULL,
                       FIELDS(core->nesting));
}

static void come_back(struct model *model, unsigned number)
{
    struct core *core = &model->cores[number];
    if (!core->is_away)
        return;
    int64_t ran_ns = below(model, 20);
    core->is_away = false;
    pass_time(model, ran_ns);
    capture_turn(model->capture, number, (uint64_t)core->away_ns, (uint64_t)ran_ns);
    core->away_ns = 0;
}

static void step(struct model *model)
{
    unsigned number = below(model, CORES);
    struct core *core = &model->cores[number];
    pass_time(model, 1 + below(model, 60));
    unsigned dice = below(model, 100);
    if (dice == 0 && !core->is_away) {
        core->is_away = true;
        return;
    }
    come_back(model, number);
    struct stack *stack = running_stack(model, core);
    if (dice < 4 && core->nesting < MAX_NESTING) {
        nest(model, number);
    } else if (core->nesting > 0 && (!stack || (stack->depth == 0 && dice < 70))) {
        capture_mark(model->capture, number, (uint64_t)model->now_ns,
                     core->is_agent[--core->nesting] ? TYPE_AGENT_END : TYPE_IRQ_EXIT);
    } else if (core->nesting == 0 && (!stack || dice < 9)) {
        switch_thread(model, number);
    } else if (stack->depth == MAX_DEPTH ||
               (stack->depth > 0 && dice < (core->nesting ? 75 : 54))) {
        stack->depth--;
        capture_return(model->capture, number, (uint64_t)model->now_ns);
    } else {
        enter(model, number, stack);
    }
    /* The cores' frames arrive far out of step. */
    if (below(model, 200 << 2 * number) == 0)
        capture_send(model->capture, number);
}

static void assert_truth(const struct truth *truth, const char *window)
{
    json_t *functions = report("functions %s", window);
    json_t *graph = report("graph %s", window);
    for (unsigned function = 0; function < FUNCTIONS; function++) {
        json_t *row = named(functions, name_of(function));
        assert_equal(number(row, "calls"), truth->calls[function]);
        assert_equal(number(row, "self_ns"), truth->self_ns[function]);
        assert_equal(number(row, "total_ns"), truth->total_ns[function]);
        for (unsigned caller = 0; caller <= FUNCTIONS; caller++)
            assert_equal(
                edge_calls(graph, caller < FUNCTIONS ? name_of(caller) : NULL, name_of(function)),
                truth->edges[caller][function]);
    }
    json_t *threads = report("threads %s", window);
    for (unsigned thread = 1; thread <= THREADS; thread++) {
        json_t *row = named(threads, g_strdup_printf("t%u", thread));
        assert_equal(number(row, "cpu_ns"), truth->cpu_ns[thread]);
        assert_equal(number(row, "switches"), truth->switches[thread]);
    }
    json_t *load = report("load %s", window);
    for (unsigned core = 0; core < CORES; core++) {
        assert_equal(number(row_at(load, core), "irq_ns"), truth->irq_ns[core]);
        assert_equal(number(row_at(load, core), "agent_ns"), truth->agent_ns[core]);
        assert_equal(number(row_at(load, core), "idle_ns"), truth->idle_ns[core]);
        assert_equal(number(row_at(load, core), "away_ns"), truth->away_ns[core]);
    }
}

static void assert_event_tables(const struct truth *whole, const struct truth *window)
{
    json_t *calls = report(
        "sql \"SELECT count(*) n, sum(self_ns) self FROM calls WHERE name = '%s'\"", name_of(3));
    assert_equal(number(row_at(calls, 0), "n"), whole->calls[3]);
    assert_equal(number(row_at(calls, 0), "self"), whole->self_ns[3]);
    calls = report("sql \"SELECT count(*) n FROM calls WHERE name = '%s' AND start_ns >= %" PRId64
                   " AND start_ns < %" PRId64 "\"",
                   name_of(3), window->from_ns, window->to_ns);
    assert_equal(number(row_at(calls, 0), "n"), window->calls[3]);
    json_t *slices = report("sql \"SELECT sum(wall_ns) ns FROM slices WHERE thread = 't2'\"");
    assert_equal(number(row_at(slices, 0), "ns"), whole->cpu_ns[2]);
}

static void check_seed(guint32 seed)
{
    struct model model = {.random = g_rand_new_with_seed(seed),
                          .capture = new_capture(CORES, 1000000000)};
    struct truth *window = &model.truths[1];
    model.truths[0].to_ns = INT64_MAX;
    window->from_ns = 9000000 + below(&model, 5000000);
    window->to_ns = window->from_ns + 500000 + below(&model, 2000000);
    capture_start(model.capture, 0);
    for (unsigned thread = 1; thread <= THREADS; thread++)
        capture_new_thread(model.capture, 0, 0, thread, g_strdup_printf("t%u", thread));
    for (unsigned i = 0; i < STEPS; i++)
        step(&model);
    for (unsigned core = 0; core < CORES; core++) {
        come_back(&model, core);
        capture_mark(model.capture, core, (uint64_t)model.now_ns, TYPE_TICK);
    }
    capture_end(model.capture, (uint64_t)model.now_ns);
    record_capture(model.capture);

    assert_complete(report("load"));
    assert_true(number(row_at(report("sql 'SELECT min(time_ns) t FROM checkpoints'"), 0), "t") <
                window->from_ns);
    assert_truth(&model.truths[0], "");
    assert_truth(window, g_strdup_printf("--from %" PRId64 "ns --to %" PRId64 "ns", window->from_ns,
                                         window->to_ns));
    assert_event_tables(&model.truths[0], window);
}

TEST(random_systems_give_their_true_figures)
{
    for (guint32 seed = 1; seed <= 3; seed++)
        check_seed(seed);
}
