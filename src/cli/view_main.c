/*
 * `contrail view` is a program of its own. Its web server's library, with GnuTLS behind it, would
 * double the time that every other command takes to start.
 */
#include "cli/commands.h"

#include <locale.h>

int main(G_GNUC_UNUSED int argc, char **argv)
{
    setlocale(LC_CTYPE, "");
    argv[0] = "view";
    return command_view(argv);
}
