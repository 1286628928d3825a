/* The daemon's verbs. Each is a few steps, some of which wait for the target while the recording
 * goes on. */
#include <unistd.h>

#include "host/daemon/control.h"
#include "host/daemon/recorder_state.h"
#include "host/elf/probes.h"
#include "host/elf/sources.h"
#include "host/text/pattern.h"

enum {
    ANSWER_WAIT_US = 3 * G_USEC_PER_SEC,
    /* For a target that did not answer the last time either. */
    SHORT_ANSWER_WAIT_US = G_USEC_PER_SEC / 2,
    REPEAT_SPACING_US = G_USEC_PER_SEC / 4,
    /* A lap of a full table over a slow line. */
    FLUSH_WAIT_US = 90 * G_USEC_PER_SEC,
    MAX_STEPS = 6,
};

struct request {
    int client;
    char **words;
    const struct verb *verb;
    unsigned step;
    /* When the current step sent its command, and last repeated it; 0 before. */
    int64_t asked_us, repeated_us;
    bool was_heard;
    unsigned earlier_runs;
    uint64_t heard_at_ticks;
    /* The next probe to look at, and how many have matched. */
    size_t probe, probe_count;
    GString *reply;
    GError *failure;
};

/* True when it is over, for good or ill. */
typedef bool step_function(struct recorder *recorder, struct request *request);

static bool ask(struct recorder *recorder, struct request *request, enum rts_verb verb,
                uint32_t value, uint32_t address)
{
    const struct description *description = &recorder->target.description;
    int64_t now_us = g_get_monotonic_time();
    bool is_repeat = request->asked_us != 0;
    request->was_heard = is_repeat && description->mode.mode.command == recorder->last_command;
    bool is_over =
        request->was_heard ||
        (is_repeat && now_us - request->asked_us >
                          (recorder->is_target_deaf ? SHORT_ANSWER_WAIT_US : ANSWER_WAIT_US));
    if (!is_over && (!is_repeat || now_us - request->repeated_us > REPEAT_SPACING_US)) {
        is_over = !recorder_command(recorder, verb, value, address, is_repeat);
        request->asked_us = is_repeat ? request->asked_us : now_us;
        request->repeated_us = now_us;
    }
    if (is_over) {
        recorder->is_target_deaf = !request->was_heard;
        request->heard_at_ticks = description->time_ticks;
        request->asked_us = 0;
    }
    return is_over;
}

static bool ask_to_dump(struct recorder *recorder, struct request *request)
{
    return ask(recorder, request, RTS_VERB_DUMP, 0, 0);
}

/* A flight recording is sent only for `dump` and `save`. */
static bool ask_to_flush(struct recorder *recorder, struct request *request)
{
    return description_mode(&recorder->target.description) == RTS_MODE_FLIGHT ||
           ask_to_dump(recorder, request);
}

static bool ask_to_describe(struct recorder *recorder, struct request *request)
{
    return ask(recorder, request, RTS_VERB_DESCRIBE, 0, 0);
}

static bool ask_to_follow_pause(struct recorder *recorder, struct request *request)
{
    if (!ask(recorder, request, recorder->is_paused ? RTS_VERB_STOP : RTS_VERB_START, 0, 0))
        return false;
    if (!request->was_heard && recorder->is_paused)
        g_string_append(
            request->reply,
            "The target does not answer, so it goes on sending; the daemon stores none of it.\n");
    return true;
}

static bool has_flushed(const struct recorder *recorder, const struct request *request)
{
    const struct recording *recording = recorder->recording;
    enum rts_mode mode = description_mode(&recorder->target.description);
    if (recorder->stored_runs > request->earlier_runs ||
        (recorder->is_paused && mode != RTS_MODE_FLIGHT))
        return true;
    if (!recording || !recording->player || mode == RTS_MODE_FLIGHT)
        return false;
    if (mode == RTS_MODE_TOTALS)
        return totals_state(recorder->target.totals).lapped_ticks >= request->heard_at_ticks;
    return recording->player->now_ns >= recording_ns(recording, request->heard_at_ticks);
}

static bool await_flush(struct recorder *recorder, struct request *request)
{
    int64_t now_us = g_get_monotonic_time();
    bool is_trace = description_mode(&recorder->target.description) == RTS_MODE_TRACE;
    return !request->was_heard || has_flushed(recorder, request) ||
           now_us - recorder->heard_us > ANSWER_WAIT_US ||
           now_us - request->repeated_us > (is_trace ? ANSWER_WAIT_US : FLUSH_WAIT_US);
}

static bool insist_on_answer(struct recorder *recorder, struct request *request)
{
    if (!request->was_heard)
        (void)FAIL(&request->failure, "the target does not answer; check that it runs, and that "
                                      "the link also carries bytes to it");
    else if (recorder->target.description.mode.mode.was_refused)
        (void)FAIL(&request->failure,
                   "the target has refused that; build the mode in with MODES, "
                   "sample at no more than 20000 Hz, and keep stubs in RAM to switch probes");
    return true;
}

static bool insist_in_flight(struct recorder *recorder, struct request *request)
{
    return description_mode(&recorder->target.description) != RTS_MODE_FLIGHT ||
           insist_on_answer(recorder, request);
}

static bool commit(struct recorder *recorder, struct request *request)
{
    (void)request;
    if (recorder->recording)
        recording_commit(recorder->recording);
    return true;
}

static bool set_pause(struct recorder *recorder, struct request *request)
{
    recorder->is_paused = strcmp(request->words[0], "stop") == 0;
    if (recorder->recording && recorder->recording->is_described)
        recording_pause(recorder->recording, recorder->is_paused);
    return commit(recorder, request);
}

static bool end_run(struct recorder *recorder, struct request *request)
{
    recorder_finish_run(recorder, RUN_STOPPED, &request->failure);
    return true;
}

static bool check_name(struct recorder *recorder, struct request *request)
{
    const struct recording *recording = recorder->recording;
    if (!recording || strcmp(recording->run.name, request->words[1]) != 0)
        store_check_new_name(recorder->plan->recording.store, request->words[1], &request->failure);
    return true;
}

/* A run that has nothing yet gives up its name and its place in the transaction, and starts again.
 */
static void drop_empty_run(struct recorder *recorder)
{
    if (recorder->recording && !recorder->recording->has_events)
        recorder_finish_run(recorder, RUN_CUT, NULL);
}

static bool name_ended_run(struct recorder *recorder, struct request *request)
{
    if (recorder->stored_runs == request->earlier_runs)
        (void)FAIL(&request->failure, "nothing has been recorded since the last run ended; see "
                                      "rtscope status, or use rtscope rename");
    else if (strcmp(recorder->last_run_name, request->words[1]) != 0)
        store_rename_run(recorder->plan->recording.store, recorder->last_run_name,
                         request->words[1], &request->failure);
    return true;
}

static bool edit_runs(struct recorder *recorder, struct request *request)
{
    struct store *store = recorder->plan->recording.store;
    drop_empty_run(recorder);
    const struct recording *recording = recorder->recording;
    if (recording && (!recording->player || strcmp(recording->run.name, request->words[1]) == 0))
        (void)FAIL(&request->failure,
                   "run %s is being recorded; end it first with rtscope save NAME or rtscope reset",
                   recording->run.name);
    else if (commit(recorder, request) && request->words[2])
        store_rename_run(store, request->words[1], request->words[2], &request->failure);
    else
        store_delete_run(store, request->words[1], &request->failure);
    return true;
}

static bool ask_for_mode(struct recorder *recorder, struct request *request)
{
    uint32_t mode = 0;
    while (mode < RTS_MODES && g_ascii_strcasecmp(mode_names[mode], request->words[1]) != 0)
        mode++;
    if (mode == RTS_MODES)
        return !FAIL(&request->failure,
                     "there is no mode %s; choose trace, totals or flight, or see rtscope sample",
                     request->words[1]);
    return ask(recorder, request, RTS_VERB_SET_MODE, mode, 0);
}

static bool read_rate(const char *text, uint32_t *rate)
{
    guint64 number = g_ascii_strcasecmp(text, "on") == 0 ? UINT32_MAX : 0;
    bool is_read = number || g_ascii_strcasecmp(text, "off") == 0 ||
                   g_ascii_string_to_unsigned(text, 10, 1, INT32_MAX, &number, NULL);
    *rate = (uint32_t)number;
    return is_read;
}

static bool check_rate(struct recorder *recorder, struct request *request)
{
    (void)recorder;
    return read_rate(request->words[1], &(uint32_t){0}) ||
           !FAIL(&request->failure, "%s is no rate; write on, off or a number such as 1000",
                 request->words[1]);
}

static bool ask_to_sample(struct recorder *recorder, struct request *request)
{
    uint32_t rate;
    read_rate(request->words[1], &rate);
    return ask(recorder, request, RTS_VERB_SAMPLE, rate, 0);
}

static bool probe_matches(struct image *image, size_t index, const char *pattern)
{
    const struct function_symbol *function =
        image_function_at(image, image_probe(image, index).address);
    g_autofree char *name = function ? readable_name(function->symbol) : NULL;
    return name && function_matches(pattern, name,
                                    pattern_is_for_files(pattern)
                                        ? image_source_of(image, function->address).file
                                        : NULL);
}

static bool switch_probes(struct recorder *recorder, struct request *request)
{
    struct image *image = recorder->plan->recording.image;
    bool is_on = g_ascii_strcasecmp(request->words[1], "on") == 0;
    if (!is_on && g_ascii_strcasecmp(request->words[1], "off") != 0)
        return !FAIL(&request->failure, "a probe cannot be %s; write on or off", request->words[1]);
    for (; request->probe < image_probe_count(image) && !request->failure; request->probe++) {
        if (!probe_matches(image, request->probe, request->words[2]))
            continue;
        if (!ask(recorder, request, is_on ? RTS_VERB_PROBE_ON : RTS_VERB_PROBE_OFF,
                 (uint32_t)request->probe, image_probe(image, request->probe).word_address))
            return false;
        request->probe_count += insist_on_answer(recorder, request);
    }
    if (request->probe_count == 0) {
        g_autofree char *hint = image_spelling_hint(image, request->words[2]);
        (void)FAIL(&request->failure,
                   "no ELF probe of %s matches %s%s; rtscope functions lists those that ran",
                   image->path, request->words[2], hint);
    }
    g_string_printf(request->reply, "Switched %zu %s %s.\n", request->probe_count,
                    request->probe_count == 1 ? "probe" : "probes", is_on ? "on" : "off");
    return true;
}

static bool write_status(struct recorder *recorder, struct request *request)
{
    g_autofree char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    recorder_write_status(recorder, request->words[1], out);
    fclose(out);
    g_string_assign(request->reply, text);
    return true;
}

static bool shut_down(struct recorder *recorder, struct request *request)
{
    (void)request;
    recorder->is_stopping = true;
    return false;
}

static const struct verb {
    const char *name;
    unsigned operands;
    step_function *steps[MAX_STEPS];
} verbs[] = {
    {"status", 1, {write_status}},
    {"start", 0, {set_pause, ask_to_follow_pause}},
    {"stop", 0, {ask_to_flush, await_flush, set_pause, ask_to_follow_pause}},
    {"dump", 0, {ask_to_dump, insist_in_flight, await_flush, commit}},
    {"reset", 0, {ask_to_flush, await_flush, end_run, ask_to_describe}},
    {"save", 1, {check_name, ask_to_dump, await_flush, end_run, name_ended_run, ask_to_describe}},
    {"shutdown", 0, {ask_to_flush, await_flush, shut_down}},
    {"mode", 1, {ask_to_flush, await_flush, ask_for_mode, insist_on_answer}},
    {"sample", 1, {check_rate, ask_to_flush, await_flush, ask_to_sample, insist_on_answer}},
    {"describe", 0, {ask_to_describe, insist_on_answer}},
    {"probe", 2, {switch_probes}},
    {"rename", 2, {edit_runs}},
    {"delete", 1, {edit_runs}},
};

static struct request *accept_request(const struct recorder *recorder)
{
    char **words = NULL;
    int client = control_accept(recorder->plan->control, &words);
    if (client < 0)
        return NULL;
    struct request *request = g_new(struct request, 1);
    *request = (struct request){client, words, .earlier_runs = recorder->stored_runs,
                                .reply = g_string_new(NULL)};
    for (size_t i = 0; i < G_N_ELEMENTS(verbs); i++)
        if (strcmp(words[0], verbs[i].name) == 0 && g_strv_length(words) == 1 + verbs[i].operands)
            request->verb = &verbs[i];
    if (!request->verb)
        (void)FAIL(&request->failure,
                   "the daemon does not know that request; use the rtscope that started it");
    return request;
}

static void answer(struct recorder *recorder)
{
    struct request *request = g_steal_pointer(&recorder->request);
    control_reply(request->client, !request->failure,
                  request->failure ? request->failure->message : request->reply->str);
    /* After a shutdown it stays open until this process ends, which the client waits for. */
    if (!recorder->is_stopping)
        close(request->client);
    g_strfreev(request->words);
    g_string_free(request->reply, true);
    g_clear_error(&request->failure);
    g_free(request);
}

void recorder_serve(struct recorder *recorder)
{
    if (!recorder->request && !recorder->is_stopping)
        recorder->request = accept_request(recorder);
    struct request *request = recorder->request;
    if (!request)
        return;
    for (; !request->failure && request->step < MAX_STEPS && request->verb->steps[request->step];
         request->step++)
        if (!request->verb->steps[request->step](recorder, request))
            return;
    answer(recorder);
}

void recorder_drop_request(struct recorder *recorder)
{
    struct request *request = recorder->request;
    if (!request)
        return;
    if (store_check(recorder->plan->recording.store, &request->failure) &&
        request->verb->steps[request->step] != shut_down)
        (void)FAIL(&request->failure, "the daemon has ended meanwhile; see its own output");
    answer(recorder);
}
