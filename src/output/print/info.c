#include "output/print/info.h"

#include "base/escape.h"
#include "output/print/time_text.h"

#include <inttypes.h>
#include <json.h>

#define TRACES_SHOWN 10

static const char *const version_names[] = {[CTF_1_8] = "1.8", [CTF_1_9] = "1.9", [CTF_2] = "2"};

/* The first stream of each trace. */
static GPtrArray *list_traces(const GPtrArray *origins)
{
    GPtrArray *traces = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (unsigned i = 0; i < origins->len; i++) {
        struct stream_origin *origin = origins->pdata[i];
        if (g_hash_table_add(seen, g_strdup_printf("%u %s", origin->recording, origin->trace_name)))
            g_ptr_array_add(traces, origin);
    }
    return traces;
}

static const struct clock_class *clock_of(const struct schema *schema)
{
    return schema->clocks->len > 0 ? schema->clocks->pdata[0] : NULL;
}

static G_GNUC_PRINTF(2, 3) void add_line(struct text_buffer *buffer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    escape_add(buffer, text, ESCAPE_CONTROLS);
    text_buffer_add(buffer, "\n");
}

static char *describe_duration(uint64_t ns)
{
    return g_strdup_printf("%" PRIu64 ".%09" PRIu64 " s", ns / NS_PER_S, ns % NS_PER_S);
}

static void write_trace(const struct stream_origin *origin, struct text_buffer *buffer)
{
    const struct schema *schema = origin->schema;
    const struct clock_class *clock = clock_of(schema);
    add_line(buffer, "Trace       %s (CTF %s)", origin->trace_name, version_names[schema->version]);
    if (clock)
        add_line(buffer, "  clock: %s, %" PRIu64 " Hz", clock->name, clock->frequency_hz);
    for (unsigned i = 0; i < schema->env->len; i++) {
        const struct env_entry *entry = schema->env->pdata[i];
        if (entry->text)
            add_line(buffer, "  %s: %s", entry->name, entry->text);
        else
            add_line(buffer, "  %s: %" PRId64, entry->name, entry->number);
    }
}

static void write_times(const struct info *info, struct text_buffer *buffer)
{
    const struct survey *survey = info->survey;
    g_autofree char *duration = describe_duration(survey->duration_ns);
    add_line(buffer, "Duration    %s",
             tally_has_time(&survey->total) ? duration : "unknown: no event has a time");
    for (unsigned i = 0; i < survey->recordings->len; i++) {
        const struct tally *tally = &g_array_index(survey->recordings, struct tally, i);
        if (!tally_has_time(tally))
            continue;
        /* A clock that shows 1970 is counting from the boot. */
        bool has_date = tally->begin_ns > INT64_C(365) * 86400 * NS_PER_S;
        struct time_writer writer = {.form = has_date ? TIME_WITH_DATE : TIME_IN_SECONDS,
                                     .is_gmt = info->is_gmt};
        g_autofree char *begin = time_to_text(&writer, tally->begin_ns);
        g_autofree char *end = time_to_text(&writer, tally->end_ns);
        if (survey->recordings->len > 1)
            add_line(buffer, "  recording %u: from %s to %s, %" PRIu64 " events", i + 1, begin, end,
                     tally->events);
        else
            add_line(buffer, "  from %s to %s", begin, end);
    }
}

static void write_quality(const struct info *info, struct text_buffer *buffer)
{
    const struct survey *survey = info->survey;
    add_line(buffer, "Lost        %" PRIu64 " events, %" PRIu64 " packets",
             survey->total.lost_events, survey->total.lost_packets);
    if (info->damage_count > 0)
        add_line(buffer, "Damaged     in %" PRIu64 " place%s, where the loss is unknown",
                 info->damage_count, info->damage_count == 1 ? "" : "s");
    g_autofree char *duration = describe_duration(survey->doubt_ns);
    if (survey->doubt_count > 0)
        add_line(buffer, "Time        unreliable in %" PRIu64 " place%s, for %s in all",
                 survey->doubt_count, survey->doubt_count == 1 ? "" : "s", duration);
}

void info_write_text(const struct info *info, struct text_buffer *buffer)
{
    const struct survey *survey = info->survey;
    for (unsigned i = 0; i < info->summaries->len; i++)
        add_line(buffer, "%-12s%s", i == 0 ? "Input" : "", (const char *)info->summaries->pdata[i]);
    g_autoptr(GPtrArray) traces = list_traces(info->origins);
    for (unsigned i = 0; i < MIN(traces->len, TRACES_SHOWN); i++)
        write_trace(traces->pdata[i], buffer);
    if (traces->len > TRACES_SHOWN)
        add_line(buffer, "Trace       and %u more: see --json", traces->len - TRACES_SHOWN);
    write_times(info, buffer);
    add_line(buffer, "Events      %" PRIu64, survey->total.events);
    write_quality(info, buffer);

    if (survey->cpus->len > 0) {
        text_buffer_add(buffer, "\n      Events         Lost  CPU\n");
        for (unsigned i = 0; i < survey->cpus->len; i++) {
            const struct cpu_tally *cpu = &g_array_index(survey->cpus, struct cpu_tally, i);
            add_line(buffer, "%12" PRIu64 " %12" PRIu64 "  %" PRId64, cpu->tally.events,
                     cpu->tally.lost_events, cpu->cpu);
        }
    }
    if (survey->names->len > 0)
        text_buffer_add(buffer, "\n      Events  Name\n");
    for (unsigned i = 0; i < survey->names->len; i++) {
        const struct name_count *name = &g_array_index(survey->names, struct name_count, i);
        add_line(buffer, "%12" PRIu64 "  %s", name->count, name->name);
    }
}

static json_object *new_text(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return json_object_new_string(valid);
}

static json_object *put(json_object *object, const char *key, json_object *value)
{
    g_autofree char *valid = g_utf8_make_valid(key, -1);
    json_object_object_add(object, valid, value);
    return value;
}

static json_object *append_object(json_object *array)
{
    json_object *object = json_object_new_object();
    json_object_array_add(array, object);
    return object;
}

static void put_lines(json_object *object, const char *key, const GPtrArray *lines)
{
    json_object *array = put(object, key, json_object_new_array());
    for (unsigned i = 0; i < lines->len; i++)
        json_object_array_add(array, new_text(lines->pdata[i]));
}

static void put_tally(json_object *object, const struct tally *tally, uint64_t duration_ns)
{
    bool has_time = tally_has_time(tally);
    put(object, "events", json_object_new_uint64(tally->events));
    put(object, "lost", json_object_new_uint64(tally->lost_events));
    put(object, "lost_packets", json_object_new_uint64(tally->lost_packets));
    put(object, "gaps", json_object_new_uint64(tally->gaps));
    put(object, "begin_ns", has_time ? json_object_new_int64(tally->begin_ns) : NULL);
    put(object, "end_ns", has_time ? json_object_new_int64(tally->end_ns) : NULL);
    put(object, "duration_ns", has_time ? json_object_new_uint64(duration_ns) : NULL);
}

static void put_trace(json_object *object, const struct stream_origin *origin)
{
    const struct schema *schema = origin->schema;
    const struct clock_class *clock = clock_of(schema);
    put(object, "name", new_text(origin->trace_name));
    put(object, "recording", json_object_new_uint64(origin->recording));
    put(object, "ctf", new_text(version_names[schema->version]));
    put(object, "frequency_hz", clock ? json_object_new_uint64(clock->frequency_hz) : NULL);
    json_object *env = put(object, "env", json_object_new_object());
    for (unsigned i = 0; i < schema->env->len; i++) {
        const struct env_entry *entry = schema->env->pdata[i];
        put(env, entry->name,
            entry->text ? new_text(entry->text) : json_object_new_int64(entry->number));
    }
}

static void put_breakdowns(json_object *root, const struct survey *survey)
{
    json_object *recordings = put(root, "recordings", json_object_new_array());
    for (unsigned i = 0; i < survey->recordings->len; i++) {
        const struct tally *tally = &g_array_index(survey->recordings, struct tally, i);
        put_tally(append_object(recordings), tally, tally_duration_ns(tally));
    }
    json_object *cpus = put(root, "cpus", json_object_new_array());
    for (unsigned i = 0; i < survey->cpus->len; i++) {
        const struct cpu_tally *cpu = &g_array_index(survey->cpus, struct cpu_tally, i);
        json_object *object = append_object(cpus);
        put(object, "cpu", json_object_new_int64(cpu->cpu));
        put_tally(object, &cpu->tally, tally_duration_ns(&cpu->tally));
    }
    json_object *names = put(root, "event_counts", json_object_new_object());
    for (unsigned i = 0; i < survey->names->len; i++) {
        const struct name_count *name = &g_array_index(survey->names, struct name_count, i);
        put(names, name->name, json_object_new_uint64(name->count));
    }
}

void info_write_json(const struct info *info, struct text_buffer *buffer)
{
    const struct survey *survey = info->survey;
    json_object *root = json_object_new_object();
    put_tally(root, &survey->total, survey->duration_ns);
    put(root, "damaged", json_object_new_uint64(info->damage_count));
    json_object *doubts = put(root, "unreliable_time", json_object_new_object());
    put(doubts, "count", json_object_new_uint64(survey->doubt_count));
    put(doubts, "duration_ns", json_object_new_uint64(survey->doubt_ns));
    put_lines(root, "summary", info->summaries);
    put_lines(root, "warnings", info->warnings);

    json_object *array = put(root, "traces", json_object_new_array());
    g_autoptr(GPtrArray) traces = list_traces(info->origins);
    for (unsigned i = 0; i < traces->len; i++)
        put_trace(append_object(array), traces->pdata[i]);
    put_breakdowns(root, survey);

    text_buffer_add(buffer, json_object_to_json_string_ext(
                                root, JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED |
                                          JSON_C_TO_STRING_NOSLASHESCAPE));
    text_buffer_add(buffer, "\n");
    json_object_put(root);
}
