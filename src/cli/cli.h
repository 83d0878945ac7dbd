/* What the commands share. */
#ifndef CONTRAIL_CLI_CLI_H
#define CONTRAIL_CLI_CLI_H

#include "base/report.h"
#include "os/file.h"
#include "os/process.h"
#include "setup/front_end.h"

#include <stdbool.h>
#include <stdio.h>

enum exit_status {
    STATUS_DONE = 0,
    STATUS_FAILED = 1,
    STATUS_USAGE = 2,
    STATUS_DAMAGED = 3, /* Or inconclusive. */
    STATUS_VIOLATED = 4,
};

/*
 * Parses the options and leaves the other arguments in `*arguments`, to be freed with
 * g_strfreev(). `--help` prints the summary, the options and the examples, and exits.
 */
bool cli_parse(char **argv, const char *parameters, const char *summary, const char *examples,
               GOptionGroup *options, char ***arguments, GError **error);

/* Control characters are shown as escapes. */
void cli_print_line(FILE *to, const char *text);

/* Prints the error and returns the status that it stands for. */
enum exit_status cli_fail(const GError *error);

/* The status of a command whose last step was to write to `stdout`. */
enum exit_status cli_finish_output(void);

/* A report that goes to standard error. Summaries are shown only if asked for. */
struct report cli_report(bool show_summaries);

/* Progress and notices on standard error, and Ctrl-C as the end of a live input. */
const struct front_end *cli_front_end(void);

/* The status of a command that ran to its end. */
enum exit_status cli_conclude(const struct report *report);

#endif
