/* Writes the control loop's entries to flash, as text, a page at a time. */
#include <stdio.h>

#include "drone.h"

enum {
    PAGE_BYTES = 256,
    LINE_BYTES = 80,
};

static uint8_t page[PAGE_BYTES];
static size_t page_used;

STEP static void flash_write_page(void)
{
    reef_mutex_lock(&spi_bus);
    spi_transfer(page, PAGE_BYTES);
    reef_mutex_unlock(&spi_bus);
    page_used = 0;
}

STEP static void format_entry(char line[LINE_BYTES], const struct log_entry *entry)
{
    snprintf(line, LINE_BYTES, "%lu,%.4f,%.4f,%.4f,%.2f\n", (unsigned long)entry->cycle,
             (double)entry->attitude[0], (double)entry->attitude[1], (double)entry->attitude[2],
             (double)entry->thrust[0]);
}

STEP static void append_line(const char *line)
{
    for (; *line; line++) {
        page[page_used++] = (uint8_t)*line;
        if (page_used == PAGE_BYTES)
            flash_write_page();
    }
}

void logger_thread(void *unused)
{
    (void)unused;
    struct log_entry entry;
    while (reef_queue_receive_until(&log_queue, &entry, landing_ns)) {
        char line[LINE_BYTES];
        format_entry(line, &entry);
        append_line(line);
    }
    flash_write_page();
}
