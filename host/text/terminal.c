#include "host/text/terminal.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include "host/text/text.h"

enum {
    MIN_WRAPPED_WIDTH = 20,
};

static bool shows_progress;

static bool takes_escapes(FILE *out)
{
    return isatty(fileno(out)) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}

size_t terminal_width(FILE *out)
{
    struct winsize size;
    return ioctl(fileno(out), TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : SIZE_MAX;
}

void print_styled_line(FILE *out, enum style style, const char *line)
{
    static const char *const codes[] = {[STYLE_HEADING] = "1", [STYLE_WARNING] = "1;31"};
    progress_clear();
    const char *no_colour = style == STYLE_PLAIN ? "yes" : g_getenv("NO_COLOR");
    if ((no_colour && *no_colour) || !takes_escapes(out))
        fprintf(out, "%s\n", line);
    else
        fprintf(out, "\033[%sm%s\033[0m\n", codes[style], line);
}

size_t fitting_bytes(const char *text, size_t width)
{
    const char *end = text;
    const char *last_space = NULL;
    for (size_t used = 0; *end; end = g_utf8_next_char(end)) {
        last_space = *end == ' ' && used > width / 2 ? end : last_space;
        used += character_width(g_utf8_get_char(end));
        if (used > width && end > text)
            return (size_t)((last_space ? last_space : end) - text);
    }
    return (size_t)(end - text);
}

void print_wrapped(FILE *out, size_t indent, const char *text)
{
    size_t width = MAX(terminal_width(out), indent + MIN_WRAPPED_WIDTH) - indent;
    for (int padding = 0; *text; padding = (int)indent) {
        size_t bytes = fitting_bytes(text, width);
        fprintf(out, "%*s%.*s\n", padding, "", (int)bytes, text);
        text += bytes + (text[bytes] == ' ');
    }
}

void progress_show(const char *line)
{
    if (!takes_escapes(stderr))
        return;
    /* A line that wraps cannot be replaced. */
    fprintf(stderr, "\r%.*s\033[K", (int)fitting_bytes(line, terminal_width(stderr) - 1), line);
    shows_progress = true;
}

void progress_clear(void)
{
    if (shows_progress)
        fputs("\r\033[K", stderr);
    shows_progress = false;
}
