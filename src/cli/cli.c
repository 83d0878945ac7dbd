#include "cli/cli.h"

#include "base/error.h"
#include "base/replace.h"
#include "setup/arguments.h"

#include <inttypes.h>
#include <stdio.h>

enum exit_status cli_finish_output(void)
{
    if (fflush(stdout) == 0 && !ferror(stdout))
        return STATUS_DONE;
    g_autoptr(GError) error = NULL;
    error_set_errno(&error, "cannot write the output");
    return cli_fail(error);
}

/* GLib's usage line has an ellipsis, which it would show as "?" in the C locale. */
static void print_help(const char *text)
{
    GString *help = g_string_new(text);
    replace_text(help, "\u2026", "...", 0);
    fputs(help->str, stdout);
    g_string_free(help, true);
    exit(cli_finish_output()); /* GLib would exit with 0, whatever has happened. */
}

bool cli_parse(char **argv, const char *parameters, const char *summary, const char *examples,
               GOptionGroup *options, char ***arguments, GError **error)
{
    g_autofree char *program = g_strconcat("contrail ", argv[0], NULL);
    g_set_prgname(program);
    file_guard_inputs();
    g_set_print_handler(print_help);

    g_autoptr(GOptionContext) context = g_option_context_new(parameters);
    g_option_context_set_summary(context, summary);
    g_option_context_set_description(context, examples);
    g_option_context_set_main_group(context, options);

    g_autoptr(GError) cause = NULL;
    return arguments_parse(context, argv, arguments, &cause) ||
           error_set(error, ERROR_USAGE, "%s; see '%s --help'", cause->message, program);
}

/* Messages quote the input, which must not be able to drive the terminal. */
static void print_escaped(FILE *to, GString *line, const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        if (g_unichar_iscntrl(character))
            g_string_append_printf(line, "\\x%02x", character);
        else
            g_string_append_unichar(line, character);
    }
    fprintf(to, "%s\n", line->str);
}

void cli_print_line(FILE *to, const char *text)
{
    g_autoptr(GString) line = g_string_new(NULL);
    print_escaped(to, line, text);
}

static void print_message(const char *label, const char *colour, const char *text)
{
    g_autoptr(GString) line = g_string_new(NULL);
    bool on_terminal = file_is_terminal(STANDARD_ERROR);
    const char *no_colour = g_getenv("NO_COLOR");
    if (on_terminal)
        g_string_append(line, "\r\033[K"); /* Over any progress line. */
    if (label && on_terminal && !(no_colour && *no_colour))
        g_string_append_printf(line, "contrail: \033[%sm%s:\033[m ", colour, label);
    else if (label)
        g_string_append_printf(line, "contrail: %s: ", label);

    print_escaped(stderr, line, text);
}

enum exit_status cli_fail(const GError *error)
{
    print_message("error", "1;31", error->message);
    return g_error_matches(error, ERROR_DOMAIN, ERROR_USAGE) ? STATUS_USAGE : STATUS_FAILED;
}

static void show(void *show_summaries, enum report_level level, const char *text)
{
    if (level == REPORT_DAMAGE)
        print_message("damage", "1;31", text);
    else if (level == REPORT_WARNING)
        print_message("warning", "1;33", text);
    else if (show_summaries)
        print_message(NULL, NULL, text);
}

struct report cli_report(bool show_summaries)
{
    return (struct report){.show = show, .context = GINT_TO_POINTER(show_summaries)};
}

static void show_progress(const struct progress *progress)
{
    g_autofree char *size = g_format_size(progress->done_bytes);
    if (progress->total_bytes > 0)
        fprintf(stderr, "\r\033[K%s %s (%.0f%%)", progress->verb, size,
                100.0 * (double)progress->done_bytes / (double)progress->total_bytes);
    else
        fprintf(stderr, "\r\033[KCaptured %s; Ctrl-C ends the trace", size);
}

static void hide_progress(void)
{
    fputs("\r\033[K", stderr);
}

const struct front_end *cli_front_end(void)
{
    static struct progress progress = {.show = show_progress, .hide = hide_progress};
    static struct front_end terminal = {.catch_interrupt = process_catch_interrupt,
                                        .survive_failed_writes = process_survive_failed_writes};
    terminal.progress = file_is_terminal(STANDARD_ERROR) ? &progress : NULL;
    terminal.notices = cli_report(true);
    return &terminal;
}

enum exit_status cli_conclude(const struct report *report)
{
    if (report->damage_count > REPORT_DAMAGE_SHOWN) {
        g_autofree char *text = g_strdup_printf("and in %" PRIu64 " more places",
                                                report->damage_count - REPORT_DAMAGE_SHOWN);
        show(NULL, REPORT_DAMAGE, text);
    }
    return report->damage_count > 0 ? STATUS_DAMAGED : STATUS_DONE;
}
