/* The target's parser: it accepts only a frame whose CRC is right, and no bytes before one hide it.
 */
#include <stdlib.h>

#include "host/daemon/target.h"
#include "target/agent/command_parser.h"
#include "tests/fuzz/fuzz.h"

static bool ends_with_intact_frame(const uint8_t *bytes, size_t size)
{
    for (size_t length = RTS_BODY_OFFSET + RTS_CRC_BYTES;
         length <= size && length <= RTS_MAX_COMMAND_BYTES; length++)
        if (frame_crc32(bytes + size - length + RTS_SYNC_BYTES, length - RTS_SYNC_BYTES) ==
            RTS_CRC32_OF_SEALED)
            return true;
    return false;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct rts_command_parser parser = {0};
    struct rts_command command;
    for (size_t i = 0; i < size; i++)
        if (rts_parse_command(&parser, bytes[i], &command) && !ends_with_intact_frame(bytes, i + 1))
            abort();
    struct rts_command sent = {0};
    memcpy(&sent, bytes, MIN(size, sizeof sent));
    uint8_t frame[RTS_MAX_RECORD_BYTES];
    size_t length = put_command(frame, sent.id, (enum rts_verb)sent.verb, sent.value, sent.address);
    bool has_come = false;
    for (size_t i = 0; i < length; i++)
        has_come = rts_parse_command(&parser, frame[i], &command);
    if (!has_come || memcmp(&command, &sent, sizeof sent) != 0)
        abort();
    return 0;
}
