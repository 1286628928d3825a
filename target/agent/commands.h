/* Commands from the host. The next image frame answers each. */
#ifndef RTS_COMMANDS_H
#define RTS_COMMANDS_H

#include <stdbool.h>
#include <stdint.h>

extern struct rts_answer {
    uint32_t command;
    bool was_refused;
} rts_last_answer;

/* Takes what the link has received, before a FIFO can overflow. True while there is more for
 * rts_commands_obey. From any core's tick. */
bool rts_commands_listen(void);

/* True if a command has come and needs its answer. Caller: the core that attends to shared matters.
 */
bool rts_commands_obey(void);

#endif
