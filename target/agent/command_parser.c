#include "command_parser.h"

#include "crc32.h"

enum {
    /* The header's six varints, each a byte; the record's head, type and length. */
    TYPE_OFFSET = RTS_BODY_OFFSET + 7,
    FIELDS_OFFSET = TYPE_OFFSET + 2,
};

static uint32_t read_field(const uint8_t **in, const uint8_t *end)
{
    uint32_t value = 0;
    for (unsigned shift = 0; *in < end && shift < 32; shift += 7) {
        uint8_t byte = *(*in)++;
        value |= (uint32_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            break;
    }
    return value;
}

static bool read_frame(const uint8_t *frame, const uint8_t *end, struct rts_command *command)
{
    if (frame[0] != RTS_SYNC_FIRST || frame[1] != RTS_SYNC_SECOND ||
        frame[RTS_SYNC_BYTES] != end - frame - RTS_BODY_OFFSET || frame[RTS_SYNC_BYTES + 1] != 0 ||
        frame[RTS_BODY_OFFSET] != RTS_FRAME_COMMAND || frame[TYPE_OFFSET] != RTS_COMMAND)
        return false;
    uint32_t crc = rts_crc32(frame + RTS_SYNC_BYTES, (size_t)(end - frame) - RTS_SYNC_BYTES);
    for (unsigned i = 0; i < RTS_CRC_BYTES; i++)
        if (end[i] != (uint8_t)(crc >> 8 * i))
            return false;
    const uint8_t *in = frame + FIELDS_OFFSET;
    command->id = read_field(&in, end);
    command->verb = read_field(&in, end);
    command->value = read_field(&in, end);
    command->address = read_field(&in, end);
    return true;
}

/* It keeps the last bytes and looks for a frame that ends with them, so a false start hides
 * nothing. */
bool rts_parse_command(struct rts_command_parser *parser, uint8_t byte, struct rts_command *command)
{
    if (parser->count == RTS_MAX_COMMAND_BYTES) {
        parser->count--;
        for (unsigned i = 0; i < parser->count; i++)
            parser->bytes[i] = parser->bytes[i + 1];
    }
    if (parser->count > 0 || byte == RTS_SYNC_FIRST)
        parser->bytes[parser->count++] = byte;
    for (unsigned start = 0; start + FIELDS_OFFSET + RTS_CRC_BYTES <= parser->count; start++) {
        if (read_frame(parser->bytes + start, parser->bytes + parser->count - RTS_CRC_BYTES,
                       command)) {
            parser->count = 0;
            return true;
        }
    }
    return false;
}
