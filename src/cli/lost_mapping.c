#include "cli/lost_mapping.h"

#include "base/error.h"
#include "cli/cli.h"

#include <unistd.h>

/* A line of the list starts with "START-END " and, for a file, ends with its path. */
static char *find_mapped_file(uintptr_t address)
{
    g_autofree char *list = NULL;
    g_file_get_contents("/proc/self/maps", &list, NULL, NULL);
    g_auto(GStrv) lines = g_strsplit(list ? list : "", "\n", 0);
    for (char **line = lines; *line; line++) {
        char *dash;
        uint64_t start = g_ascii_strtoull(*line, &dash, 16);
        if (*dash == '-' && address >= start && address < g_ascii_strtoull(dash + 1, NULL, 16))
            return g_strdup(strchr(dash, '/'));
    }
    return NULL;
}

/*
 * The signal comes from a load of input, when its thread holds no lock of the C library. Going on
 * is no choice: events that wait to be printed point into the pages that are gone.
 */
static void explain(G_GNUC_UNUSED int number, siginfo_t *fault, G_GNUC_UNUSED void *context)
{
    static GMutex first_only;
    g_mutex_lock(&first_only);
    const char *path = find_mapped_file((uintptr_t)fault->si_addr);
    GError *error = NULL;
    error_set(&error, ERROR_INVALID,
              "%s shrank or failed while it was being read; if a tracer is writing it, read a copy",
              path ? path : "a file");
    _exit((int)cli_fail(error));
}

void lost_mapping_catch(void)
{
    sigaction(SIGBUS, &(struct sigaction){.sa_sigaction = explain, .sa_flags = SA_SIGINFO}, NULL);
}
