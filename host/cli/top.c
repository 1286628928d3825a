/* rtscope top: the last second's load, hot threads and hot functions, on the whole terminal. */
#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <unistd.h>

#include "host/cli/commands.h"
#include "host/report/snapshot.h"
#include "host/text/text.h"

enum {
    REFRESH_US = G_USEC_PER_SEC,
    FIGURE_WIDTH = 12,
    BAR_START = 17,
};

struct screen {
    struct snapshot *now, *earlier;
    /* One of an item's figures, or MAX_FIGURES for its name. */
    unsigned sort;
    bool shows_whole_run;
    int line;
};

/* Cut to the terminal's width. The last line is kept for the keys. */
static void put_line(struct screen *screen, attr_t attributes, const char *text)
{
    const char *end = text;
    for (int width = 0; *end; end = g_utf8_next_char(end)) {
        g_autofree char *character = g_utf8_substring(end, 0, 1);
        if ((width += (int)text_width(character)) >= COLS)
            break;
    }
    attrset(attributes);
    if (screen->line < LINES - 1 || attributes == A_DIM)
        mvaddnstr(screen->line, 0, text, (int)(end - text));
    screen->line++;
}

static void draw_core(struct screen *screen, const struct snapshot *shown, unsigned core)
{
    g_autoptr(GString) line = g_string_new(NULL);
    double percent = snapshot_load_percent(shown, core);
    g_string_printf(line, percent < 0 ? "core %-2u       -  " : "core %-2u  %5.1f%%  ", core,
                    percent);
    if (percent >= 0)
        append_load_bar(line, shown->core_ns[core], COLS - BAR_START - 1);
    put_line(screen, A_NORMAL, line->str);
}

static int compare_items(const void *first, const void *second, void *sort)
{
    const struct item *a = first;
    const struct item *b = second;
    unsigned figure = *(const unsigned *)sort;
    if (figure == MAX_FIGURES || a->figures[figure] == b->figures[figure])
        return strcmp(a->name, b->name);
    return a->figures[figure] > b->figures[figure] ? -1 : 1;
}

/* The first `times` figures are shown as shares of one core. */
static void draw_items(struct screen *screen, const struct snapshot *shown, GArray *items,
                       const char *const *headings, unsigned times, int rows)
{
    g_autoptr(GString) line = g_string_new(NULL);
    for (unsigned i = 0; i <= MAX_FIGURES; i++) {
        g_autofree char *heading = g_strconcat(headings[i], i == screen->sort ? "*" : "", NULL);
        g_string_append_printf(line, i < MAX_FIGURES ? "%*s" : "  %-*s",
                               i < MAX_FIGURES ? FIGURE_WIDTH : COLS, heading);
    }
    screen->line++;
    put_line(screen, A_REVERSE, line->str);
    g_array_sort_with_data(items, compare_items, &screen->sort);
    for (guint index = 0; index < items->len && rows > 0; index++) {
        const struct item *item = &g_array_index(items, struct item, index);
        if (!item->figures[0] && !item->figures[1] && !item->figures[2])
            continue;
        g_string_truncate(line, 0);
        for (unsigned i = 0; i < MAX_FIGURES; i++) {
            double percent = 100 * (double)item->figures[i] / MAX(snapshot_running_ns(shown), 1);
            g_autofree char *cell = i < times ? cell_text(COLUMN_PERCENT, &REAL(percent))
                                              : cell_text(COLUMN_COUNT, &INTEGER(item->figures[i]));
            g_string_append_printf(line, "%*s", FIGURE_WIDTH, cell);
        }
        append_printable(g_string_append(line, "  "), item->name);
        put_line(screen, A_NORMAL, line->str);
        rows--;
    }
}

static void draw_run(struct screen *screen)
{
    const struct run *run = &screen->now->run;
    g_autoptr(Snapshot) shown =
        snapshot_difference(screen->now, screen->shows_whole_run ? NULL : screen->earlier);
    g_autoptr(GString) line = g_string_new("Run ");
    append_printable(line, run->name);
    append_duration(g_string_append(line, ": "), run->elapsed_ns);
    g_string_append_printf(line, ", %s%s, ", mode_names[run->mode],
                           run->is_emulated ? ", emulated" : "");
    append_count(line, run->lost_events);
    g_string_append_printf(line, " events lost%s. Showing ",
                           run->has_shared_clock ? ", shared clock" : "");
    if (shown->run.elapsed_ns == run->elapsed_ns)
        g_string_append(line, "all of it");
    else
        append_duration(g_string_append(line, "the last "), shown->run.elapsed_ns);
    put_line(screen, A_BOLD, line->str);
    for (unsigned core = 0; core < run->cores; core++)
        draw_core(screen, shown, core);
    draw_items(screen, shown, shown->threads,
               (const char *[]){"cpu", "switches", "migrations", "thread"}, 1,
               MAX((LINES - screen->line - 5) * 2 / 5, 1));
    draw_items(screen, shown, shown->functions,
               (const char *[]){"self", "total", "calls", "function"}, 2, LINES);
}

static void draw(struct screen *screen)
{
    erase();
    screen->line = 0;
    if (screen->now->run.id)
        draw_run(screen);
    else
        put_line(screen, A_BOLD, "Waiting for a run");
    screen->line = LINES - 1;
    put_line(screen, A_DIM, "1-4 sort by that column   w whole run or last interval   q quit");
    refresh();
}

/* While the run stands still, the last interval stays on the screen. */
static bool update(struct screen *screen, const char *database, GError **error)
{
    g_autoptr(Snapshot) latest = snapshot_take(database, true, error);
    if (!latest)
        return false;
    if (latest->run.id != screen->now->run.id ||
        latest->run.elapsed_ns != screen->now->run.elapsed_ns) {
        g_clear_pointer(&screen->earlier, snapshot_free);
        screen->earlier = screen->now;
        screen->now = g_steal_pointer(&latest);
    }
    return true;
}

static bool follow_keys(struct screen *screen, const char *database, GError **error)
{
    for (int64_t due_us = g_get_monotonic_time() + REFRESH_US;;) {
        draw(screen);
        timeout((int)MAX((due_us - g_get_monotonic_time()) / 1000 + 1, 1));
        int key = getch();
        if (key == 'q' || key == 'Q' || !isatty(STDIN_FILENO))
            return true;
        if (key >= '1' && key <= '1' + MAX_FIGURES)
            screen->sort = (unsigned)(key - '1');
        screen->shows_whole_run ^= key == 'w' || key == 'W';
        if (g_get_monotonic_time() >= due_us) {
            due_us = g_get_monotonic_time() + REFRESH_US;
            if (!update(screen, database, error))
                return false;
        }
    }
}

bool command_top(const struct arguments *arguments, GError **error)
{
    if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
        return FAIL(error, "top needs a terminal; use rtscope stat in a script");
    struct screen screen = {.now = snapshot_take(database_path(arguments), true, error)};
    if (!screen.now)
        return false;
    SCREEN *terminal = newterm(NULL, stdout, stdin);
    bool is_fine =
        terminal || FAIL(error, "this terminal's type is not known; set TERM, as in TERM=xterm");
    if (terminal) {
        cbreak();
        noecho();
        curs_set(0);
        keypad(stdscr, true);
        is_fine = follow_keys(&screen, database_path(arguments), error);
        endwin();
        delscreen(terminal);
    }
    snapshot_free(screen.now);
    g_clear_pointer(&screen.earlier, snapshot_free);
    return is_fine;
}
