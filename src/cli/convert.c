#include "base/error.h"
#include "cli/commands.h"

enum exit_status command_convert(char **argv)
{
    g_autoptr(GError) error = NULL;
    error_set(&error, ERROR_UNSUPPORTED, "%s has no importer yet", argv[0]);
    return cli_fail(error);
}
