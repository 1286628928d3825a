#include "host/cli/draft.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool holds_only_a_trace(const char *folder)
{
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));)
        if (!g_regex_match_simple("^(metadata|core[0-9]+)$", name, 0, 0))
            return false;
    return entries || !g_file_test(folder, G_FILE_TEST_EXISTS);
}

static void remove_trace(const char *folder)
{
    g_autoptr(GDir) entries = holds_only_a_trace(folder) ? g_dir_open(folder, 0, NULL) : NULL;
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        unlink(path);
    }
    rmdir(folder);
}

static bool give_up(struct draft *draft, GError **error)
{
    if (!*error)
        (void)FAIL(error, "cannot write %s: %s; choose another -o", draft->goal, g_strerror(errno));
    g_free(draft->path);
    g_free(draft->goal);
    return false;
}

bool draft_open(struct draft *draft, const char *goal, bool is_folder, GError **error)
{
    bool is_standard = strcmp(goal, "-") == 0;
    if (is_folder && (is_standard || !holds_only_a_trace(goal)))
        return FAIL(error, "this export is a folder, and -o %s is something else; name a new one",
                    goal);
    struct stat status;
    bool is_in_place =
        is_standard || (!is_folder && lstat(goal, &status) == 0 && !S_ISREG(status.st_mode));
    *draft =
        (struct draft){.goal = is_folder ? g_canonicalize_filename(goal, NULL) : g_strdup(goal)};
    draft->path = is_in_place ? g_strdup(goal) : g_strdup_printf("%s.%d", draft->goal, getpid());
    if (!is_folder)
        draft->file = is_standard ? stdout : fopen(draft->path, is_in_place ? "we" : "wxe");
    return (is_folder ? mkdir(draft->path, 0777) == 0 : draft->file != NULL) ||
           give_up(draft, error);
}

bool draft_close(struct draft *draft, bool is_whole, GError **error)
{
    bool is_in_place = strcmp(draft->path, draft->goal) == 0;
    bool is_folder = !draft->file;
    if (!is_folder && draft->file != stdout)
        is_whole &= !(ferror(draft->file) | fclose(draft->file));
    if (is_whole && is_folder)
        remove_trace(draft->goal);
    if (is_whole && (is_in_place || rename(draft->path, draft->goal) == 0)) {
        g_free(draft->path);
        g_free(draft->goal);
        return true;
    }
    int cause = errno;
    if (is_folder)
        remove_trace(draft->path);
    else if (!is_in_place)
        unlink(draft->path);
    errno = cause;
    return give_up(draft, error);
}
