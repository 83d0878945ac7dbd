/* The INI files of rtems-tld and rtems-record-lttng. After a form feed comes more.ini. */
#include "fuzz.h"

#include "import/rtems/frame/event_names.h"
#include "link/tld/tld.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    /* A path could name any file of this machine. */
    if (memchr(data, '/', size))
        return 0;
    const uint8_t *more = memchr(data, '\f', size);
    size_t first_size = more ? (size_t)(more - data) : size;
    const char *path = scratch_write("first.ini", data, first_size);
    scratch_write("more.ini", data + first_size, size - first_size);

    AUTO(event_names) names = event_names_create(path, NULL);

    struct tld_options tld = {.configuration = g_strdup(path)};
    struct relink_options options = {0};
    g_auto(GStrv) command = g_strsplit("main.o", " ", -1);
    g_autoptr(GError) error = NULL;
    AUTO(tld_setup) setup = tld_setup_create(&tld, &options, &command, &error);
    g_assert(!setup != !error);
    tld_options_deinit(&tld);
    g_strfreev(options.lenient_traces);
    g_strfreev(options.compile_flags);
    g_free(options.compiler);
    return 0;
}
