/* rtscope new, demo and sources: an application for reef, in a folder of the user's. */
#include "host/cli/bundle.h"
#include "host/cli/commands.h"
#include "host/text/terminal.h"
#include "host/text/text.h"

#define DEMO_FOLDER "rtscope-demo"

/* How a Makefile finds this program: by name if that does, so that it works on other machines. */
static char *own_name_for_make(void)
{
    g_autofree char *path = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *found = g_find_program_in_path("rtscope");
    if (!path || is_same_file(path, found))
        return g_strdup("rtscope");
    g_autofree char *quoted = g_shell_quote(path);
    GString *name = g_string_new(quoted);
    g_string_replace(name, "$", "$$", 0);
    g_string_replace(name, "#", "\\#", 0);
    return g_string_free(name, false);
}

static bool write_project(const char *example, const char *folder, GError **error)
{
    g_autofree char *sources = g_strconcat("target/demos/", example, "/", NULL);
    g_autofree char *name = own_name_for_make();
    g_autofree char *path = g_build_filename(folder, "Makefile", NULL);
    g_autoptr(GString) makefile = g_string_new(bundled_text("target/project.mk"));
    g_string_replace(makefile, "@RTSCOPE@", name, 1);
    return write_text_file(path, makefile->str, KEEP_FILES, error) &&
           unpack_bundle(sources, folder, KEEP_FILES, error);
}

static bool has_only_hidden_files(const char *folder)
{
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));)
        if (name[0] != '.')
            return false;
    return *folder;
}

bool command_new(const struct arguments *arguments, GError **error)
{
    const char *folder = arguments->operands[0];
    g_auto(GStrv) examples = g_strsplit(option_descriptions[OPTION_EXAMPLE].value, "|", -1);
    unsigned example = 0;
    if (!option_choice(arguments, OPTION_EXAMPLE, (const char *const *)examples,
                       g_strv_length(examples), &example, error))
        return false;
    if (!has_only_hidden_files(folder))
        return FAIL(error, "\"%s\" is not a new or empty folder; choose another", folder);
    if (!write_project(examples[example], folder, error))
        return false;
    g_autoptr(GString) advice = g_string_new(NULL);
    append_phrase(
        advice,
        "Wrote an application in %n. There, make builds app.elf, and make record records it.",
        folder);
    print_wrapped(stdout, 0, advice->str);
    return true;
}

bool command_sources(const struct arguments *arguments, GError **error)
{
    /* Each version has its own folder, so a build never meets a file of another. */
    g_autofree char *folder =
        g_strdup_printf("%s/reef-%08x/", arguments->operands[0], bundle_checksum());
    if (!unpack_bundle("", folder, KEEP_FILES, error))
        return false;
    puts(folder);
    return true;
}

static bool build_demo(GError **error)
{
    g_autofree char *jobs = g_strdup_printf("-j%u", g_get_num_processors());
    g_autofree char *name = own_name_for_make();
    g_autofree char *setting = g_strconcat("RTSCOPE=", name, NULL);
    const char *words[] = {"make", "--silent", jobs, setting, "BOARD=virt", "OUT=drone.elf", NULL};
    g_auto(GStrv) environment = g_environ_unsetenv(g_get_environ(), "MAKEFLAGS");
    g_autofree char *complaints = NULL;
    g_autoptr(GError) failure = NULL;
    int status = 0;
    progress_show("Building " DEMO_FOLDER "/drone.elf");
    bool is_built = g_spawn_sync(DEMO_FOLDER, (char **)words, environment, G_SPAWN_SEARCH_PATH,
                                 NULL, NULL, NULL, &complaints, &status, &failure) &&
                    status == 0;
    progress_clear();
    if (!is_built && complaints)
        complaints[strcspn(complaints, "\n")] = '\0';
    return is_built || FAIL(error,
                            "the demo does not build (%s); it needs make, gcc-arm-none-eabi and "
                            "libnewlib-arm-none-eabi, and make in " DEMO_FOLDER " says more",
                            failure ? failure->message : complaints);
}

bool command_demo(const struct arguments *arguments, GError **error)
{
    struct arguments recording = *arguments;
    struct arguments summary = *arguments;
    summary.command = "summary";
    recording.options[OPTION_QEMU] = "";
    recording.operands = (char *[]){DEMO_FOLDER "/drone.elf"};
    if (!write_project("drone", DEMO_FOLDER, error) || !build_demo(error) ||
        !command_record(&recording, error))
        return false;
    putchar('\n');
    if (!command_report(&summary, error))
        return false;
    putchar('\n');
    print_wrapped(
        stdout, 0,
        "Next, try rtscope graph, rtscope explain control, or rtscope export html -o report.html.");
    return true;
}
