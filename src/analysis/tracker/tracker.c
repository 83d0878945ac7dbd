/* The tracker's life, its observers, and what they may ask it. */
#include "analysis/tracker/tracking.h"

static void interrupt_destroy(struct interrupt *interrupt)
{
    g_free(interrupt->name);
    g_free(interrupt);
}

static void span_destroy(struct recording_span *span)
{
    g_hash_table_unref(span->named_gaps);
    g_free(span);
}

static void machine_destroy(struct traced_machine *machine)
{
    g_ptr_array_unref(machine->spans);
    id_map_clear(&machine->cpus);
    id_map_clear(&machine->interrupts);
    id_map_clear(&machine->functions);
    g_free(machine);
}

struct tracker *tracker_create(struct filter *filter, struct load_map *load_map)
{
    struct tracker *tracker = g_new(struct tracker, 1);
    *tracker = (struct tracker){
        .filter = filter,
        .is_filtering = !filter_is_empty(filter),
        .load_map = load_map,
        .open_gaps = g_array_new(false, false, sizeof(struct open_gap)),
        .declared_gaps = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .early_losses = g_array_new(false, false, sizeof(struct loss)),
        .stream_ends = g_array_new(false, false, sizeof(struct loss)),
        .call_gap_begins = g_array_new(false, false, sizeof(int64_t)),
        .gap_names = g_string_chunk_new(256),
        .spans = g_ptr_array_new_with_free_func((GDestroyNotify)span_destroy),
        .machines =
            g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)machine_destroy),
        .classes = g_ptr_array_new_with_free_func(g_free),
        .threads = g_ptr_array_new_with_free_func((GDestroyNotify)thread_destroy),
        .watched = g_ptr_array_new(),
        .cpus = g_ptr_array_new(),
        .present_cpus = g_ptr_array_new(),
        .interrupts = g_ptr_array_new_with_free_func((GDestroyNotify)interrupt_destroy),
        .call_records = g_ptr_array_new_with_free_func(g_free),
        .allocations = g_ptr_array_new_with_free_func(g_free),
    };
    return tracker;
}

void tracker_destroy(struct tracker *tracker)
{
    g_array_unref(tracker->open_gaps);
    g_hash_table_unref(tracker->declared_gaps);
    g_array_unref(tracker->early_losses);
    g_array_unref(tracker->stream_ends);
    g_array_unref(tracker->call_gap_begins);
    g_string_chunk_free(tracker->gap_names);
    g_ptr_array_unref(tracker->spans);
    g_hash_table_unref(tracker->machines);
    g_ptr_array_unref(tracker->classes);
    g_ptr_array_unref(tracker->threads);
    g_ptr_array_unref(tracker->watched);
    g_ptr_array_unref(tracker->cpus);
    g_ptr_array_unref(tracker->present_cpus);
    g_ptr_array_unref(tracker->interrupts);
    g_ptr_array_unref(tracker->call_records);
    g_ptr_array_unref(tracker->allocations);
    tracker_clear_ids(tracker);
    id_map_clear(&tracker->traces_by_schema);
    g_free(tracker);
}

void tracker_clear_ids(struct tracker *tracker)
{
    id_map_clear(&tracker->threads_by_id);
    id_map_clear(&tracker->threads_by_namespace);
    id_map_clear(&tracker->cpus_by_id);
    id_map_clear(&tracker->objects_by_id);
    id_map_clear(&tracker->call_records_by_id);
}

void tracker_prepare_reader(struct reader_options *options)
{
    options->import.waits_for_losses = true;
    options->wants_edges = true;
    options->separates_boots = true;
    options->translates = TRANSLATION_FOR_ALL;
}

void tracker_add_observer(struct tracker *tracker, struct observer *observer)
{
    g_assert(tracker->observer_count < MAX_OBSERVERS);
    tracker->observers[tracker->observer_count++] = observer;
}

void tracker_add_observer_of_locks(struct tracker *tracker, struct observer *observer)
{
    g_assert(!tracker->observer_of_locks);
    tracker->observer_of_locks = observer;
}

const GPtrArray *tracker_threads(const struct tracker *tracker)
{
    return tracker->threads;
}

const GPtrArray *tracker_cpus(const struct tracker *tracker)
{
    return tracker->cpus;
}

const GPtrArray *tracker_interrupts(const struct tracker *tracker)
{
    return tracker->interrupts;
}

const struct recording_span *tracker_span(const struct tracker *tracker)
{
    return tracker->span;
}

int64_t tracker_now_ns(const struct tracker *tracker)
{
    return tracker->now_ns;
}

struct duration tracker_duration(const struct tracker *tracker, enum extent extent,
                                 int64_t begin_ns, int64_t end_ns)
{
    return duration_between(tracker, extent, begin_ns, end_ns);
}

int64_t tracker_clock_ns(const struct tracker *tracker, const struct thread *thread)
{
    return thread_clock_ns(tracker, thread);
}

void tracker_list_listeners(struct tracker *tracker)
{
    for (size_t topic = 0; topic < TOPIC_COUNT; topic++) {
        struct observer **listener = tracker->listeners[topic];
        for (unsigned i = 0; i < tracker->observer_count && !tracker->is_past_window; i++) {
            struct observer *observer = tracker->observers[i];
            any_function function;
            memcpy(&function, (char *)observer + topic * sizeof function, sizeof function);
            if (function && (tracker->is_in_window || observer->early_topics >> topic & 1))
                *listener++ = observer;
        }
        *listener = NULL;
    }
}

void tracker_admit_observer_of_locks(struct tracker *tracker)
{
    tracker_add_observer(tracker, g_steal_pointer(&tracker->observer_of_locks));
    tracker_list_listeners(tracker);
}

void tell_unseen(struct tracker *tracker, struct unseen unseen)
{
    struct recording_span *span = tracker->span;
    if (!tracker->is_in_window)
        return;
    if (unseen.kind == UNSEEN_HANDLER_RUNS && !unseen.interrupt)
        span->unseen_handler_ns = MAX(span->unseen_handler_ns, unseen.longest_ns);
    else if (unseen.kind == UNSEEN_CALLS && !unseen.function)
        span->unseen_call_ns = MAX(span->unseen_call_ns, unseen.longest_ns);
    else
        NOTIFY(tracker, unseen, &unseen);
}
