#include "setup/arguments.h"

#include "base/error.h"

bool arguments_parse(GOptionContext *context, char **argv, char ***rest, GError **error)
{
    const GOptionEntry remaining[] = {
        {G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, rest, NULL, NULL},
        {0},
    };
    g_option_context_add_main_entries(context, remaining, NULL);
    g_auto(GStrv) copy = g_strdupv(argv);
    g_autoptr(GError) cause = NULL;
    if (!g_option_context_parse_strv(context, &copy, &cause))
        return error_set(error, ERROR_USAGE, "%s", cause->message);
    if (!*rest)
        *rest = g_new0(char *, 1);
    return true;
}
