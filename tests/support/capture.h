/* Writes captures from docs/protocol.md alone: it shares no code with the agent or the decoder. */
#ifndef CAPTURE_H
#define CAPTURE_H

#include "tests/support/testing.h"

/* Record types. */
enum {
    TYPE_LOST = 2,
    TYPE_CORE_START = 3,
    TYPE_CORE_STOP = 4,
    TYPE_AGENT_BEGIN = 5,
    TYPE_AGENT_END = 6,
    TYPE_THREAD = 7,
    TYPE_THREAD_EXIT = 8,
    TYPE_PRIORITY = 9,
    TYPE_SWITCH = 10,
    TYPE_WAKE = 11,
    TYPE_SLEEP = 12,
    TYPE_IRQ_ENTER = 14,
    TYPE_IRQ_EXIT = 15,
    TYPE_TICK = 17,
    TYPE_OBJECT = 19,
    TYPE_WAIT = 20,
    TYPE_TAKE = 21,
    TYPE_RELEASE = 22,
    TYPE_TIMEOUT = 23,
    TYPE_JUMP_SET = 24,
    TYPE_JUMP = 25,
    TYPE_IMAGE = 26,
    TYPE_END = 27,
    TYPE_TURN = 28,
    TYPE_JOB = 40,
};

enum {
    CAPTURE_CORES = 64,
    /* Function n is at address CAPTURE_CODE_BASE + n, where no image has code. */
    CAPTURE_CODE_BASE = 0x100000,
};

struct capture_stream {
    GByteArray *body;
    uint64_t time;
    uint32_t records, thread, depth, turn_frames;
    uint8_t recent[256];
};

struct capture {
    GByteArray *bytes;
    unsigned cores;
    struct capture_stream streams[CAPTURE_CORES];
};

#define FIELDS(...) (const uint64_t[]){__VA_ARGS__}, G_N_ELEMENTS(((const uint64_t[]){__VA_ARGS__}))

/* Starts with the description of an image that has this build id, in hexadecimal. */
struct capture *capture_new(unsigned cores, uint64_t clock_hz, const char *build_id);
void capture_describe(struct capture *capture, const char *build_id, const uint64_t *fields,
                      size_t count);

/* Records gather in their core's frame until that is full or sent. */
void capture_record(struct capture *capture, unsigned core, uint64_t time, unsigned type,
                    const char *text, const uint64_t *fields, size_t count);
void capture_mark(struct capture *capture, unsigned core, uint64_t time, unsigned type);
void capture_enter(struct capture *capture, unsigned core, uint64_t time, uint32_t function);
void capture_return(struct capture *capture, unsigned core, uint64_t time);
void capture_new_thread(struct capture *capture, unsigned core, uint64_t time, uint32_t id,
                        const char *name);
void capture_switch(struct capture *capture, unsigned core, uint64_t time, uint32_t thread);
/* For the core's next record. */
void capture_turn(struct capture *capture, unsigned core, uint64_t away_ns, uint64_t ran_ns);

void capture_send(struct capture *capture, unsigned core);
/* The core's frame never arrives. */
void capture_lose(struct capture *capture, unsigned core);

/* Starts every core at that time; or stops each, and ends the run. */
void capture_start(struct capture *capture, uint64_t time);
void capture_end(struct capture *capture, uint64_t time);

void capture_free(struct capture *capture);

#endif
