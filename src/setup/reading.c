#include "setup/reading.h"

#include "base/error.h"
#include "import/rtems/frame/event_names.h"
#include "symbols/symbols.h"

void reading_add_options(struct reading *reading, const struct front_end *front_end,
                         GOptionGroup *group)
{
    /* File names are the one kind of argument that GLib leaves as typed, whatever the locale. */
    struct filter_options *filter = &reading->filter_options;
    const GOptionEntry entries[] = {
        {"begin", 0, 0, G_OPTION_ARG_FILENAME, &filter->begin,
         "Leave out earlier events: 12.5, +20ms or 17:46:22.5", "TIME"},
        {"end", 0, 0, G_OPTION_ARG_FILENAME, &filter->end, "Leave out later events", "TIME"},
        {"event", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &filter->events,
         "Only events of this name; may be repeated", "GLOB"},
        {"cpu", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &filter->cpus, "Only these CPUs: 0,2-3", "LIST"},
        {"where", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &filter->conditions,
         "Only events whose fields pass this test", "TEST"},
        {"time", 0, 0, G_OPTION_ARG_FILENAME, &reading->time_base,
         "Count time from boot, start (the first event) or wall", "BASE"},
        {"clock-gmt", 0, 0, G_OPTION_ARG_NONE, &reading->is_gmt, "Times of day are in UTC", NULL},
        {"elf", 'e', 0, G_OPTION_ARG_FILENAME, &reading->executable_path,
         "Resolve addresses in this executable", "ELF"},
        {"config", 'c', 0, G_OPTION_ARG_FILENAME, &reading->config_path,
         "Rename RTEMS events by this file's [EventNames]", "FILE"},
        {"metadata", 0, 0, G_OPTION_ARG_FILENAME, &reading->metadata_path,
         "The input is one CTF stream, which this describes", "FILE"},
        {"wait", 0, 0, G_OPTION_ARG_DOUBLE, &reading->wait_s,
         "Wait this long for the server to answer (default: 30)", "SECONDS"},
        {"limit", 'l', 0, G_OPTION_ARG_INT64, &reading->limit_bytes, "Stop after this much input",
         "BYTES"},
        {0},
    };
    reading->front_end = front_end;
    reading->wait_s = SOURCE_DEFAULT_CONNECT_TIMEOUT_S;
    g_option_group_add_entries(group, entries);
    saving_add_options(&reading->saving, front_end, group);
}

void reading_add_object_options(struct reading *reading, GOptionGroup *group)
{
    const GOptionEntry entries[] = {
        {"debug-info", 0, 0, G_OPTION_ARG_NONE, &reading->has_debug_info,
         "Resolve addresses in the objects that the trace names", NULL},
        {"sysroot", 0, 0, G_OPTION_ARG_FILENAME, &reading->sysroot,
         "Look for those objects below this directory", "DIR"},
        {0},
    };
    g_option_group_add_entries(group, entries);
}

static bool parse_time_base(const char *text, enum time_base *base, GError **error)
{
    if (!text || g_str_equal(text, "wall"))
        *base = TIME_BASE_WALL;
    else if (g_str_equal(text, "boot"))
        *base = TIME_BASE_BOOT;
    else if (g_str_equal(text, "start"))
        *base = TIME_BASE_START;
    else
        return error_set(error, ERROR_USAGE, "--time is boot, start or wall, not '%s'", text);
    return true;
}

bool reading_create_filter(struct reading *reading, GError **error)
{
    reading->filter_options.is_gmt = reading->is_gmt;
    if (!parse_time_base(reading->time_base, &reading->filter_options.time_base, error))
        return false;
    reading->filter = filter_create(&reading->filter_options, error);
    return reading->filter != NULL;
}

static bool load_files(struct reading *reading, GError **error)
{
    if (reading->config_path && !reading->event_names) {
        reading->event_names = event_names_create(reading->config_path, error);
        if (!reading->event_names)
            return false;
    }
    if (reading->executable_path)
        reading->executable = symbols_create(reading->executable_path, error);
    return reading->executable || !reading->executable_path;
}

bool reading_prepare(struct reading *reading, GError **error)
{
    if (reading->limit_bytes < 0 || !(reading->wait_s >= 0))
        return error_set(error, ERROR_USAGE, "--limit and --wait cannot be negative");
    if (!reading_create_filter(reading, error) || !load_files(reading, error))
        return false;

    struct reader_options *options = &reading->reader_options;
    options->metadata_path = reading->metadata_path;
    options->import.symbols = reading->executable;
    options->import.event_names = reading->event_names;
    options->import.has_chosen_end = reading->filter_options.end != NULL;
    options->source.limit_bytes = (uint64_t)reading->limit_bytes;
    options->source.connect_timeout_s = reading->wait_s;
    options->progress = reading->hides_progress ? NULL : reading->front_end->progress;
    if (reading->progress)
        options->progress = reading->progress;
    return true;
}

static bool create_load_map(struct reading *reading, struct report *report, GError **error)
{
    const struct load_map_options objects = {
        .executable = reading->executable,
        .executable_path = reading->executable_path,
        .opens_objects = reading->has_debug_info || reading->sysroot,
        .sysroot = reading->sysroot,
    };
    if (objects.sysroot && !g_file_test(objects.sysroot, G_FILE_TEST_IS_DIR))
        return error_set(error, ERROR_USAGE, "--sysroot: %s is not a directory", objects.sysroot);
    if (objects.opens_objects && !symbols_require("--debug-info", error))
        return false;
    if (objects.executable || objects.opens_objects)
        reading->load_map = load_map_create(&objects, report);
    return true;
}

bool reading_open(struct reading *reading, struct report *report, GError **error)
{
    const char *input = reading->inputs[0];
    if (!input)
        return error_set(error, ERROR_USAGE, "no input; see '%s --help'", g_get_prgname());
    if (!reading_prepare(reading, error) || !create_load_map(reading, report, error) ||
        !saving_open(&reading->saving, input, error))
        return false;

    struct reader_options *options = &reading->reader_options;
    options->source.capture = reading->saving.capture;
    /* Ctrl-C is the way to end a live input. For a file it must not pass for the end. */
    if (source_input_is_live(input) && reading->front_end->catch_interrupt)
        options->source.stop = reading->front_end->catch_interrupt();
    reading->reader = reader_create((const char *const *)reading->inputs, options, report, error);
    return reading->reader != NULL;
}

void reading_close(struct reading *reading)
{
    g_clear_pointer(&reading->reader, reader_destroy);
    saving_close(&reading->saving);
    g_clear_pointer(&reading->filter, filter_destroy);
    g_clear_pointer(&reading->load_map, load_map_destroy);
    g_clear_pointer(&reading->executable, symbols_destroy);
}

void reading_deinit(struct reading *reading)
{
    reading_close(reading);
    saving_deinit(&reading->saving);
    filter_options_deinit(&reading->filter_options);
    g_clear_pointer(&reading->event_names, event_names_destroy);
    g_free(reading->executable_path);
    g_free(reading->sysroot);
    g_free(reading->config_path);
    g_free(reading->metadata_path);
    g_free(reading->time_base);
    g_strfreev(reading->inputs);
}
