#include "host/daemon/libraries.h"

#include "host/elf/probes.h"
#include "host/search.h"

enum {
    ID_DIGITS = 2 * IDENTITY_BYTES,
    MAX_LIBRARIES = 4096,
};

static void close_library(void *library)
{
    g_clear_pointer(&((struct library *)library)->image, image_close);
}

void libraries_add(struct libraries *libraries, const struct event *event)
{
    if (!libraries->known) {
        *libraries = (struct libraries){g_array_new(false, false, sizeof(struct library)),
                                        g_string_new(NULL)};
        g_array_set_clear_func(libraries->known, close_library);
    }
    GString *text = libraries->text;
    if (text->len < ID_DIGITS + PATH_MAX)
        g_string_append(text, event->text);
    if (!event->library.is_last || libraries->known->len == MAX_LIBRARIES)
        return;
    struct library library = {
        (uint32_t)event->library.first_function,
        (uint32_t)event->library.base_low | event->library.base_high << 32,
        text->len > ID_DIGITS ? image_open_even_if_stripped(text->str + ID_DIGITS, NULL) : NULL};
    if (library.image &&
        g_strcmp0(library.image->build_id, g_string_truncate(text, ID_DIGITS)->str) != 0)
        close_library(&library);
    g_array_append_val(libraries->known, library);
    g_string_truncate(text, 0);
}

const struct library *libraries_find(const struct libraries *libraries, uint32_t function)
{
    size_t count = libraries->known ? COUNT_UP_TO(libraries->known, struct library, function) : 0;
    return count > 0 ? &g_array_index(libraries->known, struct library, count - 1) : NULL;
}

void libraries_clear(struct libraries *libraries)
{
    if (!libraries->known)
        return;
    g_array_unref(libraries->known);
    g_string_free(libraries->text, true);
}
