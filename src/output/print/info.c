#include "output/print/info.h"

#include "base/escape.h"
#include "base/json_writer.h"
#include "read/time_text.h"

#include <inttypes.h>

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
             survey->total.lost.events, survey->total.lost.packets);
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
                     cpu->tally.lost.events, cpu->cpu);
        }
    }
    if (survey->names->len > 0)
        text_buffer_add(buffer, "\n      Events  Name\n");
    for (unsigned i = 0; i < survey->names->len; i++) {
        const struct name_count *name = &g_array_index(survey->names, struct name_count, i);
        add_line(buffer, "%12" PRIu64 "  %s", name->count, name->name);
    }
}

static void add_lines(struct text_buffer *json, const char *key, const GPtrArray *lines)
{
    json_begin_array(json, key);
    for (unsigned i = 0; i < lines->len; i++)
        json_add_string(json, NULL, lines->pdata[i]);
    json_end_array(json);
}

static void add_tally(struct text_buffer *json, const struct tally *tally, uint64_t duration_ns)
{
    json_add_unsigned(json, "events", tally->events);
    json_add_unsigned(json, "lost", tally->lost.events);
    json_add_unsigned(json, "lost_packets", tally->lost.packets);
    json_add_unsigned(json, "gaps", tally->lost.gaps);
    if (tally_has_time(tally)) {
        json_add_signed(json, "begin_ns", tally->begin_ns);
        json_add_signed(json, "end_ns", tally->end_ns);
        json_add_unsigned(json, "duration_ns", duration_ns);
    } else {
        json_add_null(json, "begin_ns");
        json_add_null(json, "end_ns");
        json_add_null(json, "duration_ns");
    }
}

static void add_env(struct text_buffer *json, const struct schema *schema)
{
    json_begin_object(json, "env");
    for (unsigned i = 0; i < schema->env->len; i++) {
        const struct env_entry *entry = schema->env->pdata[i];
        json_add_key(json, entry->name);
        if (entry->text)
            json_add_string(json, NULL, entry->text);
        else
            json_add_signed(json, NULL, entry->number);
    }
    json_end_object(json);
}

static void add_trace(struct text_buffer *json, const struct stream_origin *origin)
{
    const struct clock_class *clock = clock_of(origin->schema);
    json_begin_object(json, NULL);
    json_add_string(json, "name", origin->trace_name);
    json_add_unsigned(json, "recording", origin->recording);
    json_add_string(json, "ctf", version_names[origin->schema->version]);
    if (clock)
        json_add_unsigned(json, "frequency_hz", clock->frequency_hz);
    else
        json_add_null(json, "frequency_hz");
    add_env(json, origin->schema);
    json_end_object(json);
}

static void add_breakdowns(struct text_buffer *json, const struct survey *survey)
{
    json_begin_array(json, "recordings");
    for (unsigned i = 0; i < survey->recordings->len; i++) {
        const struct tally *tally = &g_array_index(survey->recordings, struct tally, i);
        json_begin_object(json, NULL);
        add_tally(json, tally, tally_duration_ns(tally));
        json_end_object(json);
    }
    json_end_array(json);
    json_begin_array(json, "cpus");
    for (unsigned i = 0; i < survey->cpus->len; i++) {
        const struct cpu_tally *cpu = &g_array_index(survey->cpus, struct cpu_tally, i);
        json_begin_object(json, NULL);
        json_add_signed(json, "cpu", cpu->cpu);
        add_tally(json, &cpu->tally, tally_duration_ns(&cpu->tally));
        json_end_object(json);
    }
    json_end_array(json);
    json_begin_object(json, "event_counts");
    for (unsigned i = 0; i < survey->names->len; i++) {
        const struct name_count *name = &g_array_index(survey->names, struct name_count, i);
        json_add_key(json, name->name);
        json_add_unsigned(json, NULL, name->count);
    }
    json_end_object(json);
}

void info_write_json(const struct info *info, struct text_buffer *buffer)
{
    const struct survey *survey = info->survey;
    struct text_buffer json = {0};
    json_begin_object(&json, NULL);
    add_tally(&json, &survey->total, survey->duration_ns);
    json_add_unsigned(&json, "damaged", info->damage_count);
    json_begin_object(&json, "unreliable_time");
    json_add_unsigned(&json, "count", survey->doubt_count);
    json_add_unsigned(&json, "duration_ns", survey->doubt_ns);
    json_end_object(&json);
    add_lines(&json, "summary", info->summaries);
    add_lines(&json, "warnings", info->warnings);

    json_begin_array(&json, "traces");
    g_autoptr(GPtrArray) traces = list_traces(info->origins);
    for (unsigned i = 0; i < traces->len; i++)
        add_trace(&json, traces->pdata[i]);
    json_end_array(&json);
    add_breakdowns(&json, survey);
    json_end_object(&json);
    json_indent(&json, buffer);
    g_free(json.start);
}
