#include "base/loss_total.h"

#include <glib.h>
#include <inttypes.h>
#include <stdbool.h>

char *loss_total_describe(struct loss_total total)
{
    GString *text = g_string_new(NULL);
    if (total.events > 0)
        g_string_printf(text, "%" PRIu64 " event%s discarded", total.events,
                        total.events == 1 ? "" : "s");
    if (total.packets > 0)
        g_string_append_printf(text, "%s%" PRIu64 " packet%s lost", total.events > 0 ? " and " : "",
                               total.packets, total.packets == 1 ? "" : "s");
    return g_string_free(text, false);
}
