#include "read/filter.h"

#include "base/error.h"
#include "os/glob.h"
#include "read/condition.h"

enum class_verdict {
    VERDICT_UNKNOWN,
    VERDICT_HIDE,
    VERDICT_SHOW,
};

struct name_pattern {
    char *glob;
    bool has_matched;
};

struct filter {
    bool has_begin;
    bool has_end;
    struct typed_time begin;
    struct typed_time end;
    GArray *patterns;
    GArray *cpus; /* Of struct range. */
    GPtrArray *conditions;
    GByteArray *verdicts; /* On names, by the index of the event plan. */

    unsigned recording;
    int64_t start_ns;
    int64_t begin_ns;
    int64_t end_ns;
    bool has_missed_time;
    bool has_missed_cpu;
    bool has_matched_cpu;
    bool ends_before_start;
    bool begins_below_zero;
};

void filter_options_deinit(struct filter_options *options)
{
    g_free(options->begin);
    g_free(options->end);
    g_strfreev(options->events);
    g_strfreev(options->cpus);
    g_strfreev(options->conditions);
}

static void describe_option(GString *text, const char *name, char *const *values)
{
    for (; values && *values; values++)
        g_string_append_printf(text, "%s--%s %s", text->len > 0 ? " " : "", name, *values);
}

char *filter_options_describe(const struct filter_options *options)
{
    GString *text = g_string_new(NULL);
    describe_option(text, "begin", (char *[]){options->begin, NULL});
    describe_option(text, "end", (char *[]){options->end, NULL});
    describe_option(text, "cpu", options->cpus);
    describe_option(text, "event", options->events);
    describe_option(text, "where", options->conditions);
    return g_string_free(text, text->len == 0);
}

static bool parse_cpus(GArray *cpus, const char *list, GError **error)
{
    g_auto(GStrv) items = g_strsplit(*list ? list : " ", ",", 0);
    for (char **item = items; *item; item++) {
        char *dash = strchr(*item, '-');
        if (dash)
            *dash = '\0';
        struct range range;
        if (!g_ascii_string_to_unsigned(g_strstrip(*item), 10, 0, INT64_MAX, &range.lower, NULL) ||
            !g_ascii_string_to_unsigned(dash ? g_strstrip(dash + 1) : *item, 10, range.lower,
                                        INT64_MAX, &range.upper, NULL))
            return error_set(error, ERROR_USAGE,
                             "'%s' is not a list of CPUs: expected one like 0 or 0,2-3", list);
        g_array_append_val(cpus, range);
    }
    return true;
}

static bool parse_times(struct filter *filter, const struct filter_options *options, GError **error)
{
    filter->has_begin = options->begin != NULL;
    filter->has_end = options->end != NULL;
    if ((options->begin && !typed_time_parse(&filter->begin, options->begin, options->time_base,
                                             options->is_gmt, error)) ||
        (options->end &&
         !typed_time_parse(&filter->end, options->end, options->time_base, options->is_gmt, error)))
        return false;
    if (options->begin && options->end && filter->begin.base == filter->end.base &&
        !filter->begin.is_time_of_day && !filter->end.is_time_of_day &&
        filter->begin.ns > filter->end.ns)
        return error_set(error, ERROR_USAGE, "--begin %s is after --end %s", options->begin,
                         options->end);
    return true;
}

struct filter *filter_create(const struct filter_options *options, GError **error)
{
    AUTO(filter) filter = g_new0(struct filter, 1);
    filter->patterns = g_array_new(false, false, sizeof(struct name_pattern));
    filter->cpus = g_array_new(false, false, sizeof(struct range));
    filter->conditions = g_ptr_array_new_with_free_func((GDestroyNotify)condition_destroy);
    filter->verdicts = g_byte_array_new();
    filter->begin_ns = INT64_MIN;
    filter->end_ns = INT64_MAX;

    for (char **glob = options->events; glob && *glob; glob++)
        g_array_append_val(filter->patterns, ((struct name_pattern){g_strdup(*glob), false}));
    for (char **list = options->cpus; list && *list; list++) {
        if (!parse_cpus(filter->cpus, *list, error))
            return NULL;
    }
    for (char **text = options->conditions; text && *text; text++) {
        struct condition *condition = condition_create(*text, error);
        if (!condition)
            return NULL;
        g_ptr_array_add(filter->conditions, condition);
    }
    return parse_times(filter, options, error) ? g_steal_pointer(&filter) : NULL;
}

void filter_destroy(struct filter *filter)
{
    for (unsigned i = 0; i < filter->patterns->len; i++)
        g_free(g_array_index(filter->patterns, struct name_pattern, i).glob);
    g_array_unref(filter->patterns);
    g_array_unref(filter->cpus);
    g_ptr_array_unref(filter->conditions);
    g_byte_array_unref(filter->verdicts);
    g_free(filter);
}

bool filter_is_empty(const struct filter *filter)
{
    return !filter->has_begin && !filter->has_end && filter->patterns->len == 0 &&
           filter->cpus->len == 0 && filter->conditions->len == 0;
}

static void resolve_window(struct filter *filter, int64_t clock_offset_ns, int64_t start_ns)
{
    if (filter->has_begin)
        filter->begin_ns = typed_time_resolve(&filter->begin, clock_offset_ns, start_ns);
    if (filter->has_end)
        filter->end_ns = typed_time_resolve(&filter->end, clock_offset_ns, start_ns);
}

static void begin_recording(struct filter *filter, const struct event *first)
{
    filter->recording = first->packet->origin->recording;
    filter->start_ns = first->time_ns;
    resolve_window(filter, first->plan->stream->clock_offset_ns, first->time_ns);
    filter->ends_before_start |= filter->end_ns < first->time_ns;
    filter->begins_below_zero |=
        filter->has_begin && filter->begin.ns < 0 && filter->begin_ns < first->time_ns;
}

static bool accepts_name(struct filter *filter, const struct event_plan *plan)
{
    while (filter->verdicts->len <= plan->index)
        g_byte_array_append(filter->verdicts, &(uint8_t){VERDICT_UNKNOWN}, 1);
    uint8_t *verdict = &filter->verdicts->data[plan->index];
    if (G_LIKELY(*verdict != VERDICT_UNKNOWN))
        return *verdict == VERDICT_SHOW;

    bool is_shown = filter->patterns->len == 0;
    for (unsigned i = 0; i < filter->patterns->len; i++) {
        struct name_pattern *pattern = &g_array_index(filter->patterns, struct name_pattern, i);
        if (glob_matches(pattern->glob, plan->name))
            is_shown = pattern->has_matched = true;
    }
    *verdict = is_shown ? VERDICT_SHOW : VERDICT_HIDE;
    return is_shown;
}

static bool accepts_cpu(const struct filter *filter, int64_t cpu)
{
    struct range_set cpus = {(struct range *)filter->cpus->data, filter->cpus->len};
    return cpus.count == 0 || ranges_hold(&cpus, (uint64_t)cpu);
}

bool filter_accepts(struct filter *filter, const struct event *event)
{
    if (G_UNLIKELY(!event_has_time(event))) {
        if (filter->has_begin || filter->has_end) {
            filter->has_missed_time = true;
            return false;
        }
    } else if (G_UNLIKELY(event->packet->origin->recording != filter->recording)) {
        begin_recording(filter, event);
    }
    return event->time_ns >= filter->begin_ns && event->time_ns <= filter->end_ns &&
           filter_accepts_at_any_time(filter, event);
}

bool filter_accepts_at_any_time(struct filter *filter, const struct event *event)
{
    if (!accepts_name(filter, event->plan))
        return false;
    if (!accepts_cpu(filter, event->packet->cpu)) {
        filter->has_missed_cpu = true;
        return false;
    }
    filter->has_matched_cpu = true;
    for (unsigned i = 0; i < filter->conditions->len; i++) {
        if (!condition_holds(filter->conditions->pdata[i], event))
            return false;
    }
    return true;
}

bool filter_steer(struct filter *filter, struct reader *reader, const struct event *event,
                  bool may_seek)
{
    unsigned recording = filter->recording;
    bool is_accepted = filter_accepts(filter, event);
    if (may_seek && filter->has_begin && recording != filter->recording)
        reader_seek(reader, filter->begin_ns);
    if (event->time_ns > filter->end_ns && event_has_time(event))
        reader_end_recording(reader);
    return is_accepted;
}

bool filter_accepts_loss(struct filter *filter, const struct loss *loss)
{
    if (loss->cpu != CPU_UNKNOWN && !accepts_cpu(filter, loss->cpu))
        return false;
    if (!loss->has_time || loss->is_damage)
        return true;
    /* The first event comes no earlier than this loss, so no loss that matters is left out. */
    if (loss->origin->recording != filter->recording)
        resolve_window(filter, loss->clock_offset_ns, loss->begin_ns);
    return loss->end_ns >= filter->begin_ns && loss->begin_ns <= filter->end_ns;
}

int64_t filter_start_ns(const struct filter *filter, int64_t fallback_ns)
{
    return filter->recording ? filter->start_ns : fallback_ns;
}

void filter_window(const struct filter *filter, int64_t *begin_ns, int64_t *end_ns)
{
    *begin_ns = filter->begin_ns;
    *end_ns = filter->end_ns;
}

void filter_conclude(const struct filter *filter, struct report *report)
{
    if (filter->has_missed_time)
        report_add(report, REPORT_WARNING, "--begin and --end leave out events that have no time");
    if (filter->has_missed_cpu && !filter->has_matched_cpu)
        report_add(report, REPORT_WARNING, "--cpu leaves out every event");
    if (filter->begins_below_zero)
        report_add(report, REPORT_WARNING,
                   "--begin leaves nothing out: a negative time does not count from the end; for "
                   "the last events, use 'contrail print | tail'");
    if (filter->ends_before_start)
        report_add(report, REPORT_WARNING,
                   "--end is before the first event; a time from the start is written as +1.5s");
    for (unsigned i = 0; i < filter->patterns->len; i++) {
        struct name_pattern *pattern = &g_array_index(filter->patterns, struct name_pattern, i);
        if (!pattern->has_matched)
            report_add(report, REPORT_WARNING, "no event matches '%s'", pattern->glob);
    }
    for (unsigned i = 0; i < filter->conditions->len; i++)
        condition_conclude(filter->conditions->pdata[i], report);
}
