/* A run's frames as they arrived, stream by stream, in compressed chunks. The engine reads them
 * from here while they are recorded too, so a stream that lags costs no memory. */
#ifndef STORE_FRAME_LOG_H
#define STORE_FRAME_LOG_H

#include "host/decode/stream.h"
#include "host/store/store.h"

struct frame_log;

struct frame_log *frame_log_open(struct store *store, int64_t run_id);
void frame_log_close(struct frame_log *log);

/* Caller: has checked that the stream is below MAX_STREAMS. */
void frame_log_append(struct frame_log *log, const struct frame *frame);
/* Stores the chunks that are not full yet. */
void frame_log_flush(struct frame_log *log);

struct frame_source frame_log_source(struct frame_log *log);

#endif
