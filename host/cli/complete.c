/* rtscope complete: what the shells' scripts in packaging/ offer. Where it prints nothing, they
 * offer files. */
#include "host/cli/commands.h"
#include "host/text/text.h"

struct completion {
    const struct command *command;
    /* Of the words so far. */
    struct arguments arguments;
    const char *typed;
};

static void offer(const struct completion *completion, const char *word)
{
    g_autofree char *shown = word ? printable(word) : NULL;
    if (word && g_str_has_prefix(word, completion->typed) && strcmp(shown, word) == 0)
        puts(word);
}

static void offer_all(const struct completion *completion, GPtrArray *words)
{
    for (guint i = 0; i < words->len; i++)
        offer(completion, words->pdata[i]);
    g_ptr_array_unref(words);
}

static void offer_stored(const struct completion *completion, enum name_kind kind)
{
    g_autoptr(Store) store = store_open(database_path(&completion->arguments), STORE_READ, NULL);
    g_auto(Run) run = {0};
    if (store && store_find_run(store, completion->arguments.options[OPTION_RUN], &run, NULL))
        offer_all(completion, store_list_names(store, &run, kind));
}

/* `placeholder` is what the help shows for an operand or an option's value. */
static void offer_for(const struct completion *completion, const char *placeholder)
{
    g_auto(GStrv) alternatives = g_strsplit(placeholder, "|", -1);
    if (g_str_has_prefix(placeholder, "RUN"))
        offer_stored(completion, RUN_NAMES);
    else if (g_str_has_prefix(placeholder, "THREAD"))
        offer_stored(completion, THREAD_NAMES);
    else if (strcmp(placeholder, "FUNCTION") == 0 || strcmp(placeholder, "GLOB") == 0)
        offer_stored(completion, FUNCTION_NAMES);
    else if (strcmp(placeholder, "FORMAT") == 0)
        offer_all(completion, list_exports());
    else if (strcmp(placeholder, "WHAT") == 0)
        for (enum grouping by = 0; by < GROUPINGS; by++)
            offer(completion, groupings_of(completion->command->name)[by]);
    for (char **word = alternatives; *word; word++)
        if (g_ascii_islower(**word))
            offer(completion, *word);
}

static void offer_after_command(struct completion *completion, char **words, size_t count)
{
    const struct command *command = completion->command;
    const char *placeholder = NULL;
    g_autoptr(GPtrArray) options = list_options(command->options | WITH(HELP));
    for (enum option_number option = 0; option < OPTION_COUNT; option++)
        if (g_str_has_prefix(words[count - 1], "--") &&
            strcmp(words[count - 1] + 2, option_descriptions[option].name) == 0)
            placeholder = option_descriptions[option].value;
    if (!parse_arguments((int)count - (placeholder != NULL), words, command->options,
                         &completion->arguments, NULL))
        return;
    g_auto(GStrv) operands = g_strsplit(command->operand ? command->operand : "", " ", -1);
    if (placeholder)
        offer_for(completion, placeholder);
    else if (completion->typed[0] == '-' ||
             completion->arguments.operand_count >= g_strv_length(operands))
        offer_all(completion, g_steal_pointer(&options));
    else
        offer_for(completion, operands[completion->arguments.operand_count]);
}

bool command_complete(const struct arguments *arguments, GError **error)
{
    (void)error;
    size_t before = arguments->operand_count ? arguments->operand_count - 1 : 0;
    struct completion completion = {.typed = arguments->operand_count ? arguments->operands[before]
                                                                      : ""};
    if (before == 0 || strcmp(arguments->operands[0], "help") == 0) {
        for (size_t i = 0; i < command_count; i++)
            offer(&completion, commands[i].name);
        offer(&completion, "--help");
        offer(&completion, "--version");
    } else if ((completion.command = find_command(arguments->operands[0], NULL))) {
        offer_after_command(&completion, arguments->operands, before);
    }
    arguments_clear(&completion.arguments);
    return true;
}
