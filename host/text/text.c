#include "host/text/text.h"

#include <inttypes.h>

static bool is_plain(gunichar character)
{
    GUnicodeType type = g_unichar_type(character);
    return g_unichar_isprint(character) && type != G_UNICODE_LINE_SEPARATOR &&
           type != G_UNICODE_PARAGRAPH_SEPARATOR;
}

static void append_escaped(GString *out, const char *text, const char *kept)
{
    while (*text) {
        gunichar character = g_utf8_get_char_validated(text, -1);
        if (character >= (gunichar)-2) {
            g_string_append_printf(out, "\\x%02x", (unsigned char)*text++);
            continue;
        }
        if (is_plain(character) || (character < 0x80 && strchr(kept, (int)character)))
            g_string_append_unichar(out, character);
        else
            g_string_append_printf(out, character < 0x100 ? "\\x%02x" : "\\u%04x", character);
        text = g_utf8_next_char(text);
    }
}

void append_printable(GString *out, const char *text)
{
    append_escaped(out, text, "");
}

void append_printable_lines(GString *out, const char *text)
{
    append_escaped(out, text, "\n\t");
}

char *printable(const char *text)
{
    GString *out = g_string_new(NULL);
    append_printable(out, text);
    return g_string_free(out, false);
}

void append_count(GString *out, int64_t count)
{
    size_t first_digit = out->len + (count < 0);
    g_string_append_printf(out, "%" PRId64, count);
    for (size_t end = out->len; end > first_digit + 3; end -= 3)
        g_string_insert_c(out, (gssize)end - 3, ',');
}

void append_duration(GString *out, int64_t ns)
{
    static const char *const units[] = {"us", "ms", "s"};
    if (ns > -1000 && ns < 1000) {
        g_string_append_printf(out, "%" PRId64 " ns", ns);
        return;
    }
    size_t unit = 0;
    double value = (double)ns / 1000;
    for (; ABS(value) >= 999.95 && unit + 1 < G_N_ELEMENTS(units); unit++)
        value /= 1000;
    int decimals = 1 + (ABS(value) < 99.995) + (ABS(value) < 9.9995);
    g_string_append_printf(out, "%.*f %s", decimals, value, units[unit]);
}

void append_phrase(GString *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    for (; *format; format++) {
        if (*format != '%')
            g_string_append_c(out, *format);
        else if (*++format == 'n')
            append_printable(out, va_arg(arguments, const char *));
        else
            (*format == 't' ? append_duration : append_count)(out, va_arg(arguments, int64_t));
    }
    va_end(arguments);
}

size_t character_width(gunichar character)
{
    return character < 0x80 ? 1 : !g_unichar_iszerowidth(character) + g_unichar_iswide(character);
}

size_t text_width(const char *text)
{
    size_t width = 0;
    for (; *text; text = g_utf8_next_char(text))
        width += character_width(g_utf8_get_char(text));
    return width;
}

const char *glyph(const char *unicode, const char *ascii)
{
    return g_get_charset(NULL) ? unicode : ascii;
}

char *hex_of(const void *bytes, size_t size)
{
    GString *hex = g_string_new(NULL);
    for (size_t i = 0; i < size; i++)
        g_string_append_printf(hex, "%02x", ((const uint8_t *)bytes)[i]);
    return g_string_free(hex, false);
}
