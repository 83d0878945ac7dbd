/* Chooses what goes into a slice. No filter takes away what the trace says that it did not see. */
#include "rewrite/slice.h"

#include "base/bytes.h"
#include "base/error.h"
#include "base/id_map.h"
#include "ctf/directory/manifest.h"
#include "rewrite/copier.h"
#include "symbols/load_map.h"
#include "vocab/binding.h"

#include <inttypes.h>

/* A gap, a doubt or an end that came before the slice's beginning, and is written there. */
struct carried_event {
    char *key;
    struct saved_event *event;
    int64_t doubt_end_ns; /* 0 for any but a doubt. */
};

struct slice_class {
    struct binding binding;
    bool is_lacking;
};

struct slicer {
    struct reader *reader;
    struct filter *filter;
    struct packet_sink *sink;
    struct copier *copier;
    GPtrArray *classes;        /* By the index of the reader's plan. */
    struct load_map *load_map; /* Knows its events when it sees them. NULL if there are none. */
    bool may_seek;
    bool lacks_files;
    struct slice_totals totals;
    uint64_t chosen_count;    /* Events that the filter accepts. */
    uint64_t map_event_count; /* Those about loaded objects that it does not. */
    GError *error;

    /* Of the current recording. */
    unsigned recording;
    GQueue carried;
    GHashTable *carried_links; /* By their keys. */
    GHashTable *ended_cpus;    /* "trace cpu" */
    bool is_past_end;
    bool lacks_start;
    bool lacks_cpus;
    GString *lacking_events;
};

void slice_totals_report(const struct slice_totals *totals, struct report *report)
{
    report_add(report, REPORT_SUMMARY, "wrote %" PRIu64 " event%s", totals->events,
               totals->events == 1 ? "" : "s");
    if (totals->lost.events || totals->lost.packets)
        report_add(report, REPORT_WARNING,
                   "the trace counts %" PRIu64 " discarded events and %" PRIu64 " lost packets",
                   totals->lost.events, totals->lost.packets);
}

static struct slice_class *find_class(struct slicer *slice, const struct event_plan *plan)
{
    void **place = array_place(slice->classes, plan->index);
    if (G_UNLIKELY(!*place)) {
        struct slice_class *class = *place = g_new0(struct slice_class, 1);
        struct capabilities capabilities;
        capabilities_init(&capabilities, plan->stream->trace->schema);
        if (capabilities.cpu_count > 0) /* Another tracer may use our names for something else. */
            binding_init(&class->binding, plan, &capabilities);
    }
    return *place;
}

static bool shows_cpu(struct slicer *slice, int64_t cpu)
{
    return filter_accepts_loss(slice->filter, &(struct loss){.cpu = cpu});
}

/* ---- What is carried to the beginning ---- */

static void drop_carried(struct slicer *slice, GList *link)
{
    g_autofree struct carried_event *carried = link->data;
    g_hash_table_remove(slice->carried_links, carried->key);
    g_queue_delete_link(&slice->carried, link);
    g_free(carried->key);
    g_free(carried->event);
}

/* The latest event of each key is enough. With no event, the key's gap is over. */
static void carry(struct slicer *slice, const char *key, const struct event *event,
                  int64_t doubt_end_ns)
{
    GList *link = g_hash_table_lookup(slice->carried_links, key);
    if (link) {
        doubt_end_ns = MAX(doubt_end_ns, ((struct carried_event *)link->data)->doubt_end_ns);
        drop_carried(slice, link);
    }
    if (!event)
        return;
    struct carried_event *carried = g_new(struct carried_event, 1);
    *carried = (struct carried_event){g_strdup(key), copier_save_event(slice->copier, event),
                                      doubt_end_ns};
    g_queue_push_tail(&slice->carried, carried);
    g_hash_table_insert(slice->carried_links, carried->key, slice->carried.tail);
}

static void carry_gap(struct slicer *slice, const struct binding *binding,
                      const struct event *event)
{
    uint64_t scope = binding_value(binding, COVERAGE_SCOPE, event->values)->u;
    const struct value *name = binding_value(binding, COVERAGE_NAME, event->values);
    g_autofree char *key =
        g_strdup_printf("gap %" PRIu64 " %" PRIu64 " %" PRId64 " %" PRId64 " %.*s", scope,
                        binding_value(binding, COVERAGE_CAUSE, event->values)->u,
                        binding_value(binding, COVERAGE_TID, event->values)->i,
                        scope == GAP_CPU ? event->packet->cpu : 0, (int)name->length, name->text);
    bool is_recorded = binding_value(binding, COVERAGE_RECORDED, event->values)->u;
    carry(slice, key, is_recorded && scope != GAP_THREAD ? NULL : event, 0);
}

static void carry_event(struct slicer *slice, const struct binding *binding,
                        const struct event *event, int64_t begin_ns)
{
    g_autofree char *key = g_strdup_printf("%u %u", binding->event, event->packet->origin->index);
    if (binding->event == VOCAB_COVERAGE) {
        carry_gap(slice, binding, event);
    } else if (binding->event == VOCAB_RECORDING_END) {
        carry(slice, key, event, 0);
    } else {
        uint64_t duration_ns =
            binding_value(binding, UNRELIABLE_TIME_DURATION_NS, event->values)->u;
        int64_t end_ns =
            event->time_ns +
            (int64_t)MIN(duration_ns, (uint64_t)INT64_MAX - (uint64_t)MAX(event->time_ns, 0));
        if (end_ns >= begin_ns)
            carry(slice, key, event, end_ns);
    }
}

/* Those of one stream, or with NULL of all. */
static void write_carried(struct slicer *slice, const struct stream_origin *origin, int64_t time_ns)
{
    for (GList *link = slice->carried.head, *next; link; link = next) {
        next = link->next;
        struct carried_event *carried = link->data;
        if (origin && carried->event->origin != origin)
            continue;
        if (carried->doubt_end_ns != 0 && carried->event->size == sizeof(uint64_t))
            store_le64(carried->event->fields, (uint64_t)(carried->doubt_end_ns - time_ns));
        copier_add_saved_event(slice->copier, carried->event, time_ns);
        slice->totals.events++;
        drop_carried(slice, link);
    }
}

/* ---- Choosing ---- */

static bool end_cpu(struct slicer *slice, const struct stream_origin *origin, int64_t cpu)
{
    return g_hash_table_add(slice->ended_cpus,
                            g_strdup_printf("%s %" PRId64, origin->trace_name, cpu));
}

static bool tells_of_coverage(struct slicer *slice, const struct binding *binding,
                              const struct event *event)
{
    if (binding->event != VOCAB_COVERAGE)
        return (binding->event == VOCAB_RECORDING_END || binding->event == VOCAB_UNRELIABLE_TIME) &&
               shows_cpu(slice, event->packet->cpu);
    return binding_value(binding, COVERAGE_SCOPE, event->values)->u != GAP_CPU ||
           shows_cpu(slice, event->packet->cpu);
}

static void note_lack(struct slicer *slice, struct slice_class *class, const struct event *event,
                      int64_t begin_ns)
{
    if (event_has_time(event) && event->time_ns < begin_ns) {
        slice->lacks_start = true;
    } else if (!shows_cpu(slice, event->packet->cpu)) {
        slice->lacks_cpus = true;
    } else if (!class->is_lacking) {
        class->is_lacking = true;
        g_string_append_printf(slice->lacking_events, "%s%s", slice->lacking_events->len ? "," : "",
                               event->plan->name);
    }
}

/* Addresses mean nothing without the loads and unloads before them, so no filter drops those. */
static bool keeps_hidden_event(struct slicer *slice, struct slice_class *class,
                               const struct event *event, int64_t begin_ns)
{
    if (slice->load_map && load_map_is_changed_by(slice->load_map, event)) {
        slice->map_event_count++;
        return true;
    }
    if (!tells_of_coverage(slice, &class->binding, event))
        note_lack(slice, class, event, begin_ns);
    else if (event->time_ns >= begin_ns)
        return true;
    else
        carry_event(slice, &class->binding, event, begin_ns);
    return false;
}

static void take_event(struct slicer *slice, const struct event *event)
{
    bool is_chosen = filter_steer(slice->filter, slice->reader, event, slice->may_seek);
    int64_t begin_ns;
    int64_t end_ns;
    filter_window(slice->filter, &begin_ns, &end_ns);
    slice->recording = event->packet->origin->recording;
    if (G_UNLIKELY(slice->carried.length > 0 && event->time_ns >= begin_ns))
        write_carried(slice, NULL, begin_ns);
    if (G_UNLIKELY(event->time_ns > end_ns && event_has_time(event))) {
        slice->is_past_end = true;
        return;
    }
    struct slice_class *class = find_class(slice, event->plan);
    if (G_UNLIKELY(class->binding.event == VOCAB_RECORDING_END))
        end_cpu(slice, event->packet->origin, event->packet->cpu);
    slice->chosen_count += is_chosen;
    if (is_chosen || keeps_hidden_event(slice, class, event, begin_ns)) {
        copier_add_event(slice->copier, event);
        slice->totals.events++;
    }
}

static void take_loss(struct slicer *slice, const struct loss *loss)
{
    bool is_shown = loss->kind == LOSS_IN_STREAM && filter_accepts_loss(slice->filter, loss);
    int64_t begin_ns;
    int64_t end_ns;
    filter_window(slice->filter, &begin_ns, &end_ns);
    bool is_in_slice =
        loss->begin_ns >= begin_ns && loss->begin_ns <= end_ns && shows_cpu(slice, loss->cpu);
    if ((loss->kind == LOSS_STEP_BACK || loss->may_hide_wraps) && is_in_slice)
        slice->totals.events += copier_add_doubt(slice->copier, loss->origin);
    if (loss->kind == LOSS_AFTER_STREAM && loss->has_time && loss->begin_ns < end_ns) {
        write_carried(slice, loss->origin, begin_ns);
        end_cpu(slice, loss->origin, loss->cpu);
        copier_end_stream(slice->copier, loss->origin, loss->begin_ns);
    } else if (is_shown) {
        /* An event after it would seem to end it. */
        write_carried(slice, loss->origin, MIN(begin_ns, loss->begin_ns));
        copier_add_loss(slice->copier, loss);
        loss_total_add(&slice->totals.lost, loss_amount(loss));
    }
}

/* ---- Ending ---- */

static void mark_ends(struct slicer *slice, const struct stream_origin *origin, int64_t end_ns)
{
    struct capabilities capabilities;
    capabilities_init(&capabilities, origin->schema);
    if (!capabilities.marks_end || origin->schema->clocks->len == 0 ||
        g_strcmp0(schema_env_text(origin->schema, "domain"), "kernel") != 0)
        return;
    for (unsigned cpu = 0; cpu < capabilities.cpu_count; cpu++) {
        if ((capabilities.streams_are_threads || shows_cpu(slice, cpu)) &&
            end_cpu(slice, origin, cpu)) {
            copier_add_end(slice->copier, origin, cpu, end_ns);
            slice->totals.events++;
        }
    }
}

/* The streams that have not ended go on at least to the chosen end. */
static void end_at_chosen_time(struct slicer *slice, int64_t end_ns)
{
    const GPtrArray *origins = reader_origins(slice->reader);
    const struct schema *marked = NULL;
    for (guint i = 0; i < origins->len; i++) {
        const struct stream_origin *origin = origins->pdata[i];
        if (origin->recording != slice->recording)
            continue;
        if (origin->schema != marked)
            mark_ends(slice, origin, end_ns);
        marked = origin->schema;
        copier_end_stream(slice->copier, origin, end_ns);
    }
}

static void declare_lacks(struct slicer *slice)
{
    struct env_entry env[5] = {0};
    struct env_entry *entry = env;
    if (slice->lacks_start)
        *entry++ = (struct env_entry){.name = "slice_lacks_start", .number = 1};
    if (slice->lacks_cpus)
        *entry++ = (struct env_entry){.name = "slice_lacks_cpus", .number = 1};
    if (slice->lacking_events->len > 0)
        *entry++ =
            (struct env_entry){.name = "slice_lacks_events", .text = slice->lacking_events->str};
    if (slice->lacks_files)
        *entry++ = (struct env_entry){.name = MANIFEST_DAMAGE, .number = 1};
    copier_end_recording(slice->copier, env);
}

static void end_recording(struct slicer *slice)
{
    int64_t begin_ns;
    int64_t end_ns;
    filter_window(slice->filter, &begin_ns, &end_ns);
    while (slice->carried.head)
        drop_carried(slice, slice->carried.head);
    if (!filter_is_empty(slice->filter))
        slice->totals.events += copier_show_losses(slice->copier, end_ns);
    if (slice->is_past_end && !slice->error && filter_start_ns(slice->filter, 0) <= end_ns)
        end_at_chosen_time(slice, end_ns);
    declare_lacks(slice);
    slice->is_past_end = slice->lacks_start = slice->lacks_cpus = false;
    g_string_truncate(slice->lacking_events, 0);
    g_hash_table_remove_all(slice->ended_cpus);
    g_ptr_array_set_size(slice->classes, 0);
}

static bool conclude(const struct slicer *slice, struct report *report, GError **error)
{
    const struct slice_totals *totals = &slice->totals;
    if (slice->chosen_count + totals->lost.events + totals->lost.packets == 0)
        return error_set(error, ERROR_INVALID, "there are no events to write");
    slice_totals_report(totals, report);
    if (slice->map_event_count > 0)
        report_add(report, REPORT_SUMMARY,
                   "%" PRIu64 " of them lie outside the filters, and tell of loaded objects",
                   slice->map_event_count);
    return true;
}

static void read_all(struct slicer *slice)
{
    struct event event;
    while (!slice->error && !slice->sink->error) {
        enum read_status status = reader_next(slice->reader, &event, &slice->error);
        if (status == READ_EVENT)
            take_event(slice, &event);
        else if (status == READ_LOSS)
            take_loss(slice, reader_loss(slice->reader));
        else if (status == READ_RECORDING)
            end_recording(slice);
        else if (status == READ_IDLE)
            copier_flush(slice->copier);
        else if (status >= READ_END)
            return;
    }
}

static bool any_schema(const GPtrArray *directories, bool (*has_it)(const struct schema *schema))
{
    for (guint i = 0; i < directories->len; i++) {
        if (has_it(((const struct trace_directory *)directories->pdata[i])->schema))
            return true;
    }
    return false;
}

static bool declares_gaps(const struct schema *schema)
{
    for (guint i = 0; i < schema->stream_classes->len; i++) {
        const GPtrArray *classes =
            ((const struct stream_class *)schema->stream_classes->pdata[i])->event_classes;
        for (guint j = 0; j < classes->len; j++) {
            const char *name = ((const struct event_class *)classes->pdata[j])->name;
            if (g_strcmp0(name, vocab_rows[VOCAB_COVERAGE].name) == 0 ||
                g_strcmp0(name, vocab_rows[VOCAB_UNRELIABLE_TIME].name) == 0)
                return true;
        }
    }
    return false;
}

bool slice_write(struct reader *reader, struct filter *filter, const char *root,
                 struct packet_sink *sink, struct report *report, GError **error)
{
    const GPtrArray *directories = reader_directories(reader);
    g_autoptr(GPtrArray) classes = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) carried_links = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) ended_cpus = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GString) lacking_events = g_string_new(NULL);
    AUTO(load_map) map = load_map_create(&(struct load_map_options){0}, report);
    struct slicer slice = {
        .reader = reader,
        .filter = filter,
        .sink = sink,
        .classes = classes,
        .load_map = any_schema(directories, load_map_is_declared_in) ? map : NULL,
        .lacks_files = root && report->damage_count > 0,
        .carried_links = carried_links,
        .ended_cpus = ended_cpus,
        .lacking_events = lacking_events,
    };
    slice.may_seek = root && !slice.load_map && !any_schema(directories, declares_gaps);
    AUTO(copier) copier = slice.copier = copier_create(reader, root, sink, &slice.error);
    read_all(&slice);
    /* The sink must not write a schema that we could not complete. */
    if (slice.error && slice.error->code == ERROR_UNSUPPORTED && !sink->error)
        sink->error = g_error_copy(slice.error);
    end_recording(&slice);
    if (slice.error) {
        g_propagate_error(error, slice.error);
        return false;
    }
    filter_conclude(filter, report);
    return sink->error || conclude(&slice, report, error);
}
