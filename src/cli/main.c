#include "base/error.h"
#include "cli/commands.h"

#include <locale.h>
#include <stdio.h>

static enum exit_status run_viewer(char **argv)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *directory = process_program_directory(&error);
    g_autofree char *viewer = directory ? g_build_filename(directory, "contrail-view", NULL) : NULL;
    if (viewer)
        process_become(viewer, argv, &error);
    return cli_fail(error);
}

static const struct command {
    const char *name;
    enum exit_status (*run)(char **argv);
    const char *summary;
} commands[] = {
    {"convert", command_convert, "Write a recording as CTF"},
    {"print", command_print, "Print events in time order"},
    {"info", command_info, "Tell of the target, duration, counts and loss"},
    {"stats", command_stats, "Measure load, response times, deadlines and calls"},
    {"check", command_check, "Hold a trace to timing rules"},
    {"link", command_link, "Relink compiled objects with tracing"},
    {"view", run_viewer, "Show a timeline in the browser"},
    {"report", command_report, "Write the timeline and the figures as one HTML file"},
    {"export", command_export, "Write a Perfetto trace or folded stacks"},
    {"control", command_control, "Change enables and triggers on a running target"},
};

static void print_usage(FILE *to)
{
    fputs("Usage:\n"
          "  contrail COMMAND [OPTION...] [INPUT]\n"
          "  contrail COMMAND --help\n"
          "  contrail --version\n\n"
          "Shows what a real-time system did and whether it met its timing.\n"
          "INPUT is a file, a CTF directory, -, tcp://HOST[:PORT], serial://DEVICE?baud=N\n"
          "or gdb://HOST:PORT.\n\n"
          "Commands:\n",
          to);
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        fprintf(to, "  %-9s %s\n", commands[i].name, commands[i].summary);
    fputs("\nExamples:\n"
          "  contrail convert crash.log -e app.exe -o trace\n"
          "  contrail stats trace --explain\n"
          "  contrail view trace\n",
          to);
}

static enum exit_status run_command(char **argv)
{
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        if (g_str_equal(argv[0], commands[i].name))
            return commands[i].run(argv);
    }
    g_autoptr(GError) error = NULL;
    error_set(&error, ERROR_USAGE, "no command '%s'; see 'contrail --help'", argv[0]);
    return cli_fail(error);
}

int main(int argc, char **argv)
{
    setlocale(LC_CTYPE, "");
    if (argc < 2) {
        print_usage(stderr);
        return STATUS_USAGE;
    }
    if (g_str_equal(argv[1], "help") && argv[2])
        return run_command((char *[]){argv[2], "--help", NULL});
    if (g_strv_contains((const char *[]){"--help", "-h", "help", NULL}, argv[1])) {
        print_usage(stdout);
        return cli_finish_output();
    }
    if (g_str_equal(argv[1], "--version")) {
        puts("contrail " CONTRAIL_VERSION);
        return cli_finish_output();
    }
    return run_command(argv + 1);
}
