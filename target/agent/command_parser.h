/* Finds the host's commands among whatever the link delivers. It needs no port. */
#ifndef RTS_COMMAND_PARSER_H
#define RTS_COMMAND_PARSER_H

#include <stdbool.h>

#include "protocol/wire.h"

enum {
    RTS_MAX_COMMAND_BYTES = 40,
};

struct rts_command {
    uint32_t id, verb, value, address;
};

/* All zero at first. */
struct rts_command_parser {
    uint8_t bytes[RTS_MAX_COMMAND_BYTES];
    unsigned count;
};

/* True if the byte completes an intact command. */
bool rts_parse_command(struct rts_command_parser *parser, uint8_t byte,
                       struct rts_command *command);

#endif
