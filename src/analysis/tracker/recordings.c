/* Each boot of each machine: where it begins and ends, and the chosen times within it. */
#include "analysis/tracker/tracking.h"

/* CPUs are drained one after another. One that ends earlier than that explains leaves a gap. */
#define MAX_END_SKEW_NS 1000000

static struct traced_machine *find_machine(struct tracker *tracker, const struct boot *boot)
{
    g_autofree char *key = g_strconcat(boot->input, "\n", boot->machine, NULL);
    struct traced_machine *machine = g_hash_table_lookup(tracker->machines, key);
    if (machine)
        return machine;
    machine = g_new(struct traced_machine, 1);
    *machine = (struct traced_machine){
        .index = g_hash_table_size(tracker->machines),
        .name = boot->machine,
        .input = boot->input,
        .spans = g_ptr_array_new(),
    };
    g_hash_table_insert(tracker->machines, g_steal_pointer(&key), machine);
    return machine;
}

static struct recording_span *span_create(struct tracker *tracker, const struct event *first)
{
    const struct stream_origin *origin = first->packet->origin;
    const struct capabilities *capabilities = &trace_find(tracker, origin->schema)->capabilities;
    struct traced_machine *machine = find_machine(tracker, origin->boot);
    struct recording_span *span = g_new(struct recording_span, 1);
    *span = (struct recording_span){
        .number = origin->recording,
        .boot = ++machine->boot_count,
        .machine = machine,
        .capabilities = capabilities,
        .evidence = declared_evidence(capabilities),
        .start_ns = CLAMP(first->time_ns, EARLIEST_NS, LATEST_NS),
        .clock_offset_ns = first->plan->stream->clock_offset_ns,
        .cut_ns = NO_TIME,
        .unseen_handler_ns = -1,
        .unseen_call_ns = -1,
        .named_gaps = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free),
    };
    for (enum aspect aspect = 0; aspect < ASPECT_COUNT; aspect++)
        gap_set_init(&span->gaps[aspect]);
    g_ptr_array_add(tracker->spans, span);
    return span;
}

void recording_begin(struct tracker *tracker, const struct event *first, const GArray *losses)
{
    struct recording_span *span = tracker->span = span_create(tracker, first);
    filter_accepts(tracker->filter, first);
    filter_window(tracker->filter, &span->chosen_begin_ns, &tracker->window_end_ns);
    tracker->window_end_ns = MIN(tracker->window_end_ns, LATEST_NS);
    tracker->now_ns = span->start_ns;
    tracker->is_in_recording = true;
    tracker->is_past_window = false;
    tracker->first_thread = tracker->threads->len;
    tracker->layout++;
    memcpy(tracker->anywhere, span->gaps, sizeof span->gaps);
    memcpy(tracker->everywhere, span->gaps, sizeof span->gaps);
    gap_set_init(&tracker->single_functions);
    tracker_list_listeners(tracker);
    NOTIFY(tracker, recording_found, span);
    if (recording_move_to(tracker, first->time_ns)) {
        losses_take_first(tracker, losses);
        gaps_declare_lacks(tracker, span->capabilities);
    }
    g_array_set_size(tracker->early_losses, 0);
}

/* States that span the beginning are split there, and figures count only the second part. */
static void open_window(struct tracker *tracker)
{
    struct recording_span *span = tracker->span;
    tracker->now_ns = MAX(tracker->now_ns, MIN(span->chosen_begin_ns, LATEST_NS));
    for (unsigned i = 0; i < tracker->present_cpus->len; i++) {
        struct cpu *cpu = tracker->present_cpus->pdata[i];
        cpu_end_slice(tracker, cpu);
        cpu->event_count = 0;
    }
    for (unsigned i = 0; i < tracker->watched->len; i++)
        thread_end_state(tracker, tracker->watched->pdata[i]);
    span->is_chosen = tracker->is_in_window = true;
    span->begin_ns = tracker->now_ns;
    g_ptr_array_add(span->machine->spans, span);
    tracker_list_listeners(tracker);
    NOTIFY(tracker, recording_begun, span);
    gaps_carry_in(tracker);
    if (span->capabilities->lacks_start)
        gaps_declare_missing_start(tracker);
}

static void cut_off(struct tracker *tracker, struct cpu *cpu, int64_t time_ns)
{
    struct recording_span *span = tracker->span;
    span->cut_ns = span->cut_ns == NO_TIME ? time_ns : MIN(span->cut_ns, time_ns);
    struct gap gap = {GAP_KIND_DAMAGE, "the capture is cut off",  ALL_ASPECTS, cpu, NULL, time_ns,
                      UNBOUNDED,       .has_unknown_length = true};
    losses_open_gap(tracker, gap, NULL);
}

void track_recording_end(struct tracker *tracker)
{
    const char *reason =
        binding_label(&tracker->class->binding, RECORDING_END_REASON, tracker->values);
    tracker->cpu->has_end_mark = true;
    /* The user stopped the reading, and what this CPU did later had not come. So the span ends. */
    if (g_strcmp0(reason, "interrupted") == 0)
        tracker->window_end_ns = MIN(tracker->window_end_ns, tracker->now_ns);
    if (g_strcmp0(reason, "cut") == 0 && tracker->now_ns < tracker->window_end_ns)
        cut_off(tracker, tracker->span->capabilities->streams_are_threads ? NULL : tracker->cpu,
                tracker->now_ns);
}

/* A source that promises an end mark was cut off if that is missing. */
static void check_end_marks(struct tracker *tracker)
{
    const struct capabilities *capabilities = tracker->span->capabilities;
    int64_t cut_ns = UNBOUNDED;
    bool has_any_mark = false;
    for (unsigned i = 0; i < tracker->present_cpus->len; i++) {
        const struct cpu *cpu = tracker->present_cpus->pdata[i];
        has_any_mark |= cpu->has_end_mark;
        if (!cpu->has_end_mark && cpu->is_in_use)
            cut_ns = MIN(cut_ns, MAX(cpu->data_end_ns, cpu->since_ns));
    }
    if (capabilities->streams_are_threads)
        cut_ns = has_any_mark ? UNBOUNDED : tracker->now_ns;
    if (cut_ns < tracker->window_end_ns)
        cut_off(tracker, NULL, MIN(cut_ns, tracker->now_ns));
}

/* With no end mark, each CPU ends where its data does. */
static void find_tails(struct tracker *tracker)
{
    struct recording_span *span = tracker->span;
    unsigned used_count = 0;
    for (unsigned i = 0; i < tracker->present_cpus->len; i++) {
        struct cpu *cpu = tracker->present_cpus->pdata[i];
        used_count += cpu->is_in_use;
        if (cpu->data_end_ns == NO_TIME || !cpu_ends_outside_gap(cpu, cpu->data_end_ns) ||
            !(span->evidence & HAS_SWITCHES))
            continue;
        int64_t tail_ns = MAX(tracker->now_ns - cpu->data_end_ns, 0);
        cpu->revoked_ns = add_or_unbounded(cpu->revoked_ns, tail_ns);
        span->tail_ns = MAX(span->tail_ns, tail_ns);
        if (tail_ns > MAX_END_SKEW_NS)
            gap_begin(tracker,
                      &(struct gap){GAP_KIND_UNRECORDED, ENDS_BEFORE_ANOTHER, ALL_ASPECTS, cpu,
                                    NULL, cpu->data_end_ns, .end_ns = tracker->now_ns});
    }
    if (span->tail_ns > 0 && tracker->is_past_end)
        span->unplaced_gap = ENDS_BEFORE_CHOSEN_END;
    if (used_count < span->capabilities->cpu_count && span->evidence & HAS_SWITCHES &&
        !tracker->is_past_end && !span->capabilities->streams_are_threads)
        span->unplaced_gap = "a CPU that the trace declares has no event";
}

/* Nothing says that the recording was meant to end where its data does. */
static void check_chosen_end(struct tracker *tracker)
{
    int64_t end_ns = tracker->window_end_ns;
    if (end_ns < LATEST_NS && tracker->now_ns + tracker->span->silence_ns < end_ns)
        gap_begin(tracker, &(struct gap){GAP_KIND_UNRECORDED, "the data ends before --end",
                                         ALL_ASPECTS, NULL, NULL, tracker->now_ns, tracker->now_ns,
                                         .has_unknown_length = true});
}

/* A CPU that recorded nothing is unused, unless an older thread may have had it all along. */
static void find_silent_users(struct tracker *tracker)
{
    bool has_unseen_thread = false;
    for (unsigned i = tracker->first_thread; i < tracker->threads->len; i++) {
        const struct thread *thread = tracker->threads->pdata[i];
        has_unseen_thread |= thread->id > 0 && !thread->cpu && !thread->scheduling.is_new &&
                             thread->activity == ACTIVITY_UNKNOWN;
    }
    for (unsigned i = 0; i < tracker->present_cpus->len; i++) {
        struct cpu *cpu = tracker->present_cpus->pdata[i];
        cpu->is_in_use |= has_unseen_thread && tracker->span->evidence & HAS_SWITCHES;
    }
}

static void close_all(struct tracker *tracker)
{
    GPtrArray *cpus = tracker->present_cpus;
    for (unsigned i = 0; i < cpus->len; i++)
        cpu_close_handlers(tracker, cpus->pdata[i]);
    losses_end(tracker);
    gaps_end_declared(tracker);
    for (unsigned i = 0; i < cpus->len; i++)
        cpu_resolve_doubt(tracker, cpus->pdata[i]);
    find_silent_users(tracker);
    calls_resolve_doubts(tracker);
    struct cpu_survey survey = cpus_survey(tracker);
    for (unsigned i = tracker->first_thread; i < tracker->threads->len; i++)
        thread_close(tracker, tracker->threads->pdata[i], &survey);
}

static void close_window(struct tracker *tracker)
{
    struct recording_span *span = tracker->span;
    span->goes_on |= tracker->is_past_end;
    if (!span->capabilities->marks_end) {
        find_tails(tracker);
        check_chosen_end(tracker);
    } else if (!tracker->is_past_end) {
        check_end_marks(tracker);
    }
    close_all(tracker);
    span->end_ns = tracker->now_ns;
    span->has_ended = true;
    NOTIFY(tracker, recording_ended, span);
    tracker->is_in_window = false;
    tracker->is_past_window = true;
    tracker_list_listeners(tracker);
}

bool recording_move_to(struct tracker *tracker, int64_t time_ns)
{
    if (tracker->is_past_window)
        return false;
    time_ns = MIN(time_ns, LATEST_NS);
    if (!tracker->is_in_window && time_ns >= tracker->span->chosen_begin_ns &&
        tracker->now_ns <= tracker->window_end_ns)
        open_window(tracker);
    tracker->now_ns = MAX(tracker->now_ns, MIN(time_ns, tracker->window_end_ns));
    tracker->is_past_end = time_ns > tracker->window_end_ns;
    if (tracker->is_past_end)
        close_window(tracker);
    return !tracker->is_past_end;
}

void recording_end(struct tracker *tracker)
{
    if (!tracker->is_in_recording)
        return;
    int64_t end_ns = MIN(losses_vouched_end_ns(tracker), LATEST_NS);
    /* A kernel is never silent for long, and LTTng may end a packet well after tracing stops. */
    if (tracker->span->evidence & HAS_SWITCHES && tracker->stream_ends->len > 0 &&
        tracker->is_in_window) {
        tracker->span->silence_ns =
            MAX(MIN(end_ns, tracker->window_end_ns), tracker->now_ns) - tracker->now_ns;
        end_ns = tracker->now_ns;
    }
    if (recording_move_to(tracker, end_ns))
        close_window(tracker);
    tracker->is_in_recording = tracker->awaits_event = false;
    g_array_set_size(tracker->stream_ends, 0);
    g_array_set_size(tracker->call_gap_begins, 0);
    g_ptr_array_set_size(tracker->watched, 0);
    g_ptr_array_set_size(tracker->present_cpus, 0);
    g_ptr_array_set_size(tracker->call_records, 0);
    tracker_clear_ids(tracker);
}
