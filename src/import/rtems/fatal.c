#include "import/rtems/fatal.h"

#include <glib.h>

enum {
    SOURCE_EXIT = 5,
    SOURCE_SMP = 10,
    CODE_SHUTDOWN_RESPONSE = 5,
};

const char *rtems_fatal_source_name(uint64_t source)
{
    static const char *const names[] = {
        "core", "Classic API", "POSIX API",         "block buffers", "application",
        "exit", "BSP",         "assertion",         "stack checker", "exception",
        "SMP",  "panic",       "invalid heap free", "heap",          "spurious interrupt",
    };
    return source < G_N_ELEMENTS(names) ? names[source] : "unknown";
}

bool rtems_fatal_is_crash(uint64_t source, uint64_t code)
{
    return !(source == SOURCE_EXIT && code == 0) &&
           !(source == SOURCE_SMP && code == CODE_SHUTDOWN_RESPONSE);
}
