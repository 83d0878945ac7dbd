/* What the reader says is missing: lost events, damage, and the edges of streams. */
#include "analysis/tracker/tracking.h"

#define LOST "events were lost"

static bool has_end_time(const struct type *context)
{
    for (size_t i = 0; context && i < context->member_count; i++) {
        if (context->members[i].type->roles & ROLE_PACKET_END_TIMESTAMP)
            return true;
    }
    return false;
}

static void describe_streams(struct source_trace *trace)
{
    const struct schema *schema = trace->schema;
    trace->aspects = OF_ASPECT(CALLS) | OF_ASPECT(EVENTS);
    for (size_t i = 0; i < schema->stream_classes->len; i++) {
        const struct stream_class *stream = schema->stream_classes->pdata[i];
        trace->has_vouched_ends |= has_end_time(stream->packet_context);
        for (size_t j = 0; j < stream->event_classes->len; j++) {
            const struct event_class *class = stream->event_classes->pdata[j];
            if (class->name)
                trace->aspects |= aspects_hidden_with(binding_event_named(class->name));
        }
    }
}

struct source_trace *trace_find(struct tracker *tracker, const struct schema *schema)
{
    struct source_trace *trace = id_map_find(&tracker->traces_by_schema, (uintptr_t)schema);
    if (trace)
        return trace;
    trace = keep(tracker, g_new(struct source_trace, 1));
    *trace = (struct source_trace){.schema = schema, .begin_ns = UNBOUNDED};
    capabilities_init(&trace->capabilities, schema);
    /* An importer's streams begin with their first event, and their schema is still growing. */
    if (!trace->capabilities.has_exact_losses)
        describe_streams(trace);
    id_map_set(&tracker->traces_by_schema, (uintptr_t)schema, trace);
    return trace;
}

static struct source_trace *trace_of(struct tracker *tracker, const struct loss *loss)
{
    return trace_find(tracker, loss->origin->schema);
}

static struct gap gap_of(struct tracker *tracker, const struct loss *loss, enum gap_kind kind,
                         const char *cause)
{
    bool has_cpu =
        loss->cpu != CPU_UNKNOWN && !trace_of(tracker, loss)->capabilities.streams_are_threads;
    return (struct gap){
        .kind = kind,
        .cause = cause,
        .aspects = ALL_ASPECTS,
        .cpu = has_cpu ? cpu_find(tracker, loss->cpu) : NULL,
        .begin_ns = tracker->now_ns,
        .end_ns = tracker->now_ns,
    };
}

void losses_open_gap(struct tracker *tracker, struct gap gap, const void *owner)
{
    gap.end_ns = UNBOUNDED;
    gap_begin(tracker, &gap);
    g_array_append_val(tracker->open_gaps, ((struct open_gap){gap, owner}));
    tracker->awaits_event |= owner != NULL;
}

static void end_gaps_of(struct tracker *tracker, const void *owner)
{
    for (unsigned i = tracker->open_gaps->len; i-- > 0;) {
        struct open_gap open = g_array_index(tracker->open_gaps, struct open_gap, i);
        if (open.owner == owner) {
            g_array_remove_index_fast(tracker->open_gaps, i);
            gap_end(tracker, &open.gap);
        }
    }
}

/* Damage lasts until its stream's next event. */
static void take_damage(struct tracker *tracker, const struct loss *loss, bool is_first)
{
    struct gap gap = gap_of(tracker, loss, GAP_KIND_DAMAGE, "the trace is damaged");
    gap.has_unknown_length = is_first || loss->may_hide_wraps;
    if (loss->has_time)
        gap.begin_ns = loss->begin_ns;
    end_gaps_of(tracker, loss->origin);
    losses_open_gap(tracker, gap, loss->origin);
}

/* A target tells of a loss only when it is over, and an import cannot always wait for that. */
static void take_lost_events(struct tracker *tracker, const struct loss *loss, bool is_first)
{
    bool is_exact = trace_of(tracker, loss)->capabilities.has_exact_losses;
    struct gap gap = gap_of(tracker, loss, GAP_KIND_LOSS, LOST);
    gap.lost_events = loss->events;
    gap.has_unknown_length = is_first || !loss->has_time;
    if (loss->has_time) {
        gap.begin_ns = loss->begin_ns;
        gap.end_ns = is_exact ? loss->resume_ns : loss->end_ns;
    }
    gap_begin(tracker, &gap);
}

/* The events up to the time that was reached are out of place. So may all later ones be. */
static void take_step_back(struct tracker *tracker, const struct loss *loss)
{
    struct gap gap = gap_of(tracker, loss, GAP_KIND_DOUBT, "time goes back");
    gap.has_unknown_length = true;
    gap.end_ns++;
    gap_begin(tracker, &gap);
}

static void take_stream_end(struct tracker *tracker, const struct loss *loss)
{
    struct source_trace *trace = trace_of(tracker, loss);
    if (trace->has_vouched_ends) {
        g_array_append_val(tracker->stream_ends, *loss);
        tracker->awaits_event = true;
        /* A trace with no scheduling, such as a process's own, may end whenever it will. */
        if (--trace->open_streams == 0 && !(trace->aspects & OF_ASPECT(SWITCHES)))
            end_gaps_of(tracker, trace);
    } else {
        struct cpu *cpu = cpu_find(tracker, loss->cpu);
        cpu->data_end_ns = MAX(cpu->data_end_ns, MIN(loss->begin_ns, LATEST_NS));
    }
}

static void take(struct tracker *tracker, const struct loss *loss, bool is_first)
{
    if (loss->kind == LOSS_BEFORE_STREAM)
        trace_of(tracker, loss)->open_streams++;
    else if (loss->kind == LOSS_AFTER_STREAM && loss->has_time)
        take_stream_end(tracker, loss);
    if (loss->kind != LOSS_IN_STREAM && loss->kind != LOSS_STEP_BACK)
        return;
    int64_t time_ns = loss->has_time ? loss->begin_ns : tracker->now_ns;
    /* A loss that begins at the end of the chosen times hides nothing in them. */
    if (!recording_move_to(tracker, time_ns) || time_ns >= tracker->window_end_ns)
        return;
    if (loss->kind == LOSS_STEP_BACK)
        take_step_back(tracker, loss);
    else if (loss->is_damage)
        take_damage(tracker, loss, is_first);
    else
        take_lost_events(tracker, loss, is_first);
}

/* An importer may learn of a stream's end only after later events. */
static bool ends_within_chosen_times(struct tracker *tracker, const struct loss *loss)
{
    return loss->kind == LOSS_AFTER_STREAM && loss->has_time &&
           loss->begin_ns < tracker->window_end_ns && tracker->span->evidence & HAS_SWITCHES &&
           !tracker->span->capabilities->marks_end && !trace_of(tracker, loss)->has_vouched_ends &&
           cpu_ends_outside_gap(cpu_find(tracker, loss->cpu), loss->begin_ns);
}

void losses_take(struct tracker *tracker, const struct loss *loss)
{
    if (!tracker->is_in_recording)
        g_array_append_val(tracker->early_losses, *loss);
    else if (!tracker->is_past_window)
        take(tracker, loss, false);
    else if (ends_within_chosen_times(tracker, loss))
        tracker->span->unplaced_gap = ENDS_BEFORE_CHOSEN_END;
}

static void note_stream_begin(struct tracker *tracker, const struct loss *loss)
{
    struct source_trace *trace = trace_of(tracker, loss);
    if (loss->kind == LOSS_BEFORE_STREAM && loss->has_time)
        trace->begin_ns = MIN(trace->begin_ns, loss->end_ns);
}

/* A ring that wrapped sooner than the others begins later. Its CPU was not idle meanwhile. */
static void foresee(struct tracker *tracker, const struct loss *loss)
{
    const struct source_trace *trace = trace_of(tracker, loss);
    bool is_edge = loss->kind == LOSS_BEFORE_STREAM;
    int64_t end_ns = is_edge ? loss->end_ns : loss->begin_ns;
    if (!loss->has_time || (is_edge && (!trace->has_vouched_ends || end_ns <= tracker->now_ns)))
        return;
    /* A trace with no scheduling, such as a process's own, may begin whenever it will. */
    if (is_edge && !(trace->aspects & OF_ASPECT(SWITCHES)) && trace->begin_ns > tracker->now_ns)
        return;
    struct gap gap = gap_of(tracker, loss, GAP_KIND_LOSS, is_edge ? "a stream begins late" : LOST);
    gap.aspects = is_edge ? trace->aspects : ALL_ASPECTS;
    gap.end_ns = end_ns;
    gap.has_unknown_length = !is_edge;
    gap.is_foreseen = !is_edge && end_ns <= tracker->window_end_ns;
    gap_begin(tracker, &gap);
}

void losses_take_first(struct tracker *tracker, const GArray *losses)
{
    const struct loss *early = (const void *)tracker->early_losses->data;
    for (unsigned i = 0; i < tracker->early_losses->len; i++) {
        note_stream_begin(tracker, &early[i]);
        take(tracker, &early[i], true);
    }
    for (unsigned i = 0; i < losses->len && !tracker->is_past_window; i++)
        foresee(tracker, &g_array_index(losses, struct loss, i));
}

/* A stream that ends before another's event leaves a gap. Ends after the last event leave none. */
static void follow_stream_ends(struct tracker *tracker, int64_t time_ns)
{
    for (unsigned i = tracker->stream_ends->len; i-- > 0;) {
        struct loss end = g_array_index(tracker->stream_ends, struct loss, i);
        if (end.begin_ns >= time_ns)
            continue;
        g_array_remove_index_fast(tracker->stream_ends, i);
        const struct source_trace *trace = trace_of(tracker, &end);
        if ((trace->open_streams == 0 && !(trace->aspects & OF_ASPECT(SWITCHES))) ||
            end.begin_ns >= tracker->window_end_ns || !recording_move_to(tracker, end.begin_ns))
            continue;
        struct gap gap = gap_of(tracker, &end, GAP_KIND_LOSS, "a stream ends early");
        gap.aspects = trace->aspects;
        gap.begin_ns = end.begin_ns;
        losses_open_gap(tracker, gap, trace);
    }
}

void losses_follow_event(struct tracker *tracker, const struct event *event)
{
    follow_stream_ends(tracker, event->time_ns);
    if (recording_move_to(tracker, event->time_ns))
        end_gaps_of(tracker, event->packet->origin);
    tracker->awaits_event = tracker->stream_ends->len > 0;
    for (unsigned i = 0; i < tracker->open_gaps->len; i++) {
        const struct open_gap *open = &g_array_index(tracker->open_gaps, struct open_gap, i);
        tracker->awaits_event |= open->owner && open->gap.kind == GAP_KIND_DAMAGE;
    }
}

int64_t losses_vouched_end_ns(const struct tracker *tracker)
{
    int64_t end_ns = tracker->stream_ends->len > 0 ? UNBOUNDED : NO_TIME;
    for (unsigned i = 0; i < tracker->stream_ends->len; i++)
        end_ns = MIN(end_ns, g_array_index(tracker->stream_ends, struct loss, i).begin_ns);
    for (unsigned i = 0; i < tracker->present_cpus->len; i++)
        end_ns = MAX(end_ns, ((const struct cpu *)tracker->present_cpus->pdata[i])->data_end_ns);
    return end_ns;
}

/* Nobody knows for how long a stream that ends in damage went on. */
void losses_end(struct tracker *tracker)
{
    for (unsigned i = 0; i < tracker->open_gaps->len; i++) {
        struct gap *gap = &g_array_index(tracker->open_gaps, struct open_gap, i).gap;
        gap->has_unknown_length |= gap->kind == GAP_KIND_DAMAGE && !tracker->is_past_end;
        gap_end(tracker, gap);
    }
    g_array_set_size(tracker->open_gaps, 0);
}
