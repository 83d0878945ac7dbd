/* One function a command. Each gets the arguments from its own name on. */
#ifndef CONTRAIL_CLI_COMMANDS_H
#define CONTRAIL_CLI_COMMANDS_H

#include "cli/cli.h"

enum exit_status command_convert(char **argv);
enum exit_status command_print(char **argv);
enum exit_status command_info(char **argv);
enum exit_status command_stats(char **argv);
enum exit_status command_check(char **argv);
enum exit_status command_link(char **argv);
enum exit_status command_view(char **argv);
enum exit_status command_report(char **argv);
enum exit_status command_export(char **argv);
enum exit_status command_control(char **argv);

#endif
