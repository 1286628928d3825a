/* Sends a radio packet every two milliseconds. Its checksum goes bit by bit, as first drafts do. */
#include <string.h>

#include "drone.h"

enum {
    PAYLOAD_BYTES = 1400,
};

struct packet {
    uint32_t number;
    uint8_t payload[PAYLOAD_BYTES];
    uint32_t checksum;
};

static volatile uint32_t radio_register;

STEP static uint32_t crc32_bitwise(const uint8_t *bytes, size_t length)
{
    uint32_t crc = UINT32_MAX;
    for (size_t i = 0; i < length; i++) {
        crc ^= bytes[i];
        for (unsigned bit = 0; bit < 8; bit++)
            crc = crc >> 1 ^ (crc & 1 ? 0xedb88320U : 0);
    }
    return ~crc;
}

STEP static void build_packet(struct packet *packet)
{
    float attitude[AXES];
    sensor_read_attitude(attitude);
    memmove(packet->payload + sizeof attitude, packet->payload, PAYLOAD_BYTES - sizeof attitude);
    memcpy(packet->payload, attitude, sizeof attitude);
    packet->number++;
    packet->checksum = crc32_bitwise(packet->payload, PAYLOAD_BYTES);
}

STEP static void radio_send(const struct packet *packet)
{
    for (size_t i = 0; i < PAYLOAD_BYTES; i += 4)
        radio_register = packet->payload[i];
    radio_register = packet->checksum;
}

void telemetry_thread(void *unused)
{
    (void)unused;
    static struct packet packet;
    for (uint64_t due = reef_now_ns() + 8 * NS_PER_MS / 5; due < landing_ns; due += 2 * NS_PER_MS) {
        reef_sleep_until(due);
        build_packet(&packet);
        radio_send(&packet);
    }
}
