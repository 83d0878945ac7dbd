/* Stands in for cli/link.c. */
#include "cli/commands.h"
#include "symbols/symbols.h"

enum exit_status command_link(G_GNUC_UNUSED char **argv)
{
    g_autoptr(GError) error = NULL;
    symbols_require("'contrail link'", &error);
    return cli_fail(error);
}
