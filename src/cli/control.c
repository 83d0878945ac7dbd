#include "base/error.h"
#include "base/escape.h"
#include "cli/commands.h"
#include "control/remote.h"
#include "os/link.h"
#include "setup/saving.h"

#include <stdio.h>

#define DEFAULT_WAIT_S 10.0

struct control_options {
    char **files;
    char *elf;
    gboolean lists_all;
    gboolean is_quiet;
    double wait_s;
    struct saving saving;
    char **arguments;
};

static bool parse_options(char **argv, struct control_options *options, GError **error)
{
    const GOptionEntry entries[] = {
        {"file", 'f', 0, G_OPTION_ARG_FILENAME_ARRAY, &options->files,
         "Apply the statements of this file first", "FILE"},
        {"list", 'l', 0, G_OPTION_ARG_NONE, &options->lists_all,
         "Print every event and function, with its fields", NULL},
        {"quiet", 'q', 0, G_OPTION_ARG_NONE, &options->is_quiet, "Do not print the maps", NULL},
        {"elf", 'e', 0, G_OPTION_ARG_FILENAME, &options->elf,
         "The executable, if the events' descriptions are in it alone", "ELF"},
        {"wait", 0, 0, G_OPTION_ARG_DOUBLE, &options->wait_s,
         "Wait this long for each answer (default: 10)", "SECONDS"},
        {0},
    };
    GOptionGroup *group = g_option_group_new("control", "", "", NULL, NULL);
    g_option_group_add_entries(group, entries);
    saving_add_options(&options->saving, cli_front_end(), group);
    if (!cli_parse(
            argv, "TARGET [STATEMENT...]",
            "Change the enables and triggers of a running target, and print them.\n"
            "TARGET is tcp://HOST[:PORT] or serial://DEVICE?baud=N. A capture may be running.",
            "Statements:\n"
            "  enable|disable|only [event|function|thread] NAME...\n"
            "  priority LOW..HIGH|all\n"
            "  depth N|all, duration TIME|all\n"
            "  start|stop|freeze [on WHAT [if FIELD OP VALUE] [in THREAD] [nth N]\n"
            "                     [before AMOUNT] [after AMOUNT] [repeat]]\n"
            "    WHAT: NAME, entry NAME, exit NAME, NAME over TIME,\n"
            "          switch [from THREAD] [to THREAD], call [REASON]\n"
            "  rearm [N], remove N|all, reset\n\n"
            "Examples:\n"
            "  contrail control tcp://target 'freeze on filter_update over 2ms after 200'\n"
            "  contrail control tcp://target 'only filter_*' 'only thread CTRL'\n"
            "  contrail control serial:///dev/ttyUSB0 rearm\n",
            group, &options->arguments, error))
        return false;
    if (!options->arguments[0] || !link_is_url(options->arguments[0]))
        return error_set(error, ERROR_USAGE,
                         "expected a target first: tcp://HOST[:PORT] or serial://DEVICE?baud=N");
    return options->wait_s >= 0 || error_set(error, ERROR_USAGE, "--wait cannot be negative");
}

/* An argument with spaces is a statement. Single words in a row make one together. */
static bool read_script(struct script *script, const struct control_options *options,
                        GError **error)
{
    for (char **file = options->files; file && *file; file++)
        if (!script_add_file(script, *file, error))
            return false;
    g_autoptr(GString) text = g_string_new(NULL);
    for (char **argument = options->arguments + 1; *argument; argument++)
        g_string_append_printf(text, strchr(*argument, ' ') ? "\n%s\n" : " %s", *argument);
    return script_add_text(script, text->str, NULL, error);
}

static bool print_lines(const GPtrArray *lines, GError **error)
{
    struct text_buffer text = {0};
    for (guint i = 0; i < lines->len; i++) {
        escape_add(&text, lines->pdata[i], ESCAPE_CONTROLS);
        text_buffer_add(&text, "\n");
    }
    size_t size = text_buffer_size(&text);
    bool is_written =
        (size == 0 || fwrite(text.start, size, 1, stdout) == 1) && fflush(stdout) == 0;
    g_free(text.start);
    return is_written || error_set_errno(error, "cannot write the maps");
}

static struct channel *open_channel(struct control_options *options, struct report *report,
                                    GError **error)
{
    const char *url = options->arguments[0];
    struct channel *channel = channel_borrow(url, options->wait_s, report, error);
    if (channel || *error || !saving_open(&options->saving, url, error))
        return channel;
    return channel_create(url, options->wait_s, options->saving.capture, report, error);
}

static bool control(struct control_options *options, struct report *report, GError **error)
{
    AUTO(script) script = script_create();
    if (!read_script(script, options, error))
        return false;
    AUTO(symbols) elf = options->elf ? symbols_create(options->elf, error) : NULL;
    if (*error)
        return false;
    AUTO(channel) channel = open_channel(options, report, error);
    AUTO(remote) remote = channel ? remote_create(channel, elf, error) : NULL;
    if (!remote || !remote_apply(remote, script, error))
        return false;
    if (options->is_quiet)
        return true;
    g_autoptr(GPtrArray) lines = remote_describe(remote, options->lists_all, error);
    return lines && print_lines(lines, error);
}

enum exit_status command_control(char **argv)
{
    struct control_options options = {.wait_s = DEFAULT_WAIT_S};
    struct report report = cli_report(true);
    g_autoptr(GError) error = NULL;
    bool is_done = parse_options(argv, &options, &error) && control(&options, &report, &error);
    g_strfreev(options.files);
    g_strfreev(options.arguments);
    g_free(options.elf);
    saving_deinit(&options.saving);
    return is_done ? cli_conclude(&report) : cli_fail(error);
}
