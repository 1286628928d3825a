/* Getting a flight recording out: over the link, from an image of memory, or after a reset. */
#ifndef RTS_FLIGHT_H
#define RTS_FLIGHT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Saves what the last boot has left. Caller: core 0, before anything else of the agent. */
void rts_flight_rescue(void);

/* Keeps the latest image frame beside the rings. */
void rts_flight_describe(bool is_in_flight, const uint8_t *image_frame, size_t size);

/* The second sends as much as the link takes now, and is true once all is sent. Caller: the rings
 * are frozen. */
void rts_flight_start_dump(void);
bool rts_flight_send_next(void);

/* For a firmware that runs on. False if the link is behind. */
bool rts_flight_send_end(void);

#endif
