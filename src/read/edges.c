#include "read/edges.h"

static struct loss make_edge(const struct stream *stream, enum loss_kind kind, int64_t begin_ns,
                             int64_t end_ns)
{
    const struct packet *packet = stream->previous;
    return (struct loss){
        .kind = kind,
        .origin = &stream->origin,
        .cpu = stream->cpu,
        .has_time = !packet || packet->plan->class->clock,
        .clock_offset_ns = packet ? packet->plan->clock_offset_ns : 0,
        .begin_ns = begin_ns,
        .resume_ns = end_ns,
        .end_ns = end_ns,
    };
}

/* The head waits behind the edge. */
static void insert_edge(struct stream *stream, int64_t time_ns, struct loss edge)
{
    stream->held =
        (struct held_head){true, stream->head, stream->last, stream->time_ns, stream->loss};
    stream->head = HEAD_LOSS;
    stream->last = stream->at;
    stream->time_ns = time_ns;
    stream->loss = edge;
}

static void restore_head(struct stream *stream)
{
    stream->held.is_held = false;
    stream->head = stream->held.head;
    stream->last = stream->held.last;
    stream->time_ns = stream->held.time_ns;
    stream->loss = stream->held.loss;
}

static int64_t shift_ns(const struct stream *stream)
{
    return (int64_t)cycles_to_ns_as_babeltrace(stream->shift_cycles,
                                               stream->previous->plan->frequency_hz);
}

/*
 * Keeps time from going back. After a small step it stands until the stamps have caught up. A
 * counter that has begun again goes on from where it was.
 */
static void mend_events(struct stream *stream)
{
    uint64_t stamp = stream->at->event.cycles;
    if (stream->given_cycles > stream->shift_cycles &&
        stamp < (stream->given_cycles - stream->shift_cycles) / 2)
        stream->shift_cycles = stream->given_cycles - stamp;
    for (struct placed_event *placed = stream->events; placed <= stream->last; placed++) {
        struct event *event = &placed->event;
        event->cycles = MAX(event->cycles + stream->shift_cycles, stream->given_cycles);
        event->time_ns = stream_plan_time_ns(event->plan->stream, event->cycles);
    }
    stream->time_ns = stream->last->event.time_ns;
}

static void mend_loss(struct stream *stream)
{
    struct loss *loss = &stream->loss;
    int64_t *times[] = {&loss->begin_ns, &loss->resume_ns, &loss->end_ns};
    for (size_t i = 0; i < G_N_ELEMENTS(times); i++)
        *times[i] = (int64_t)((uint64_t)*times[i] + (uint64_t)shift_ns(stream));
    loss->begin_cycles += stream->shift_cycles;
}

/* Returns the time that a new first event had, if that was out of order. Otherwise INT64_MAX. */
static int64_t read_in_order(struct stream *stream)
{
    uint64_t last_stamp = stream->last_cycles;
    stream_read_burst(stream);
    if (stream->head == HEAD_LOSS && stream->shift_cycles > 0 && stream->loss.packet)
        mend_loss(stream);
    if (stream->head > HEAD_BROKEN_EVENT)
        return INT64_MAX;
    const struct event *first = &stream->at->event;
    uint64_t cycles = first->cycles + stream->shift_cycles;
    bool steps_back = first->cycles < last_stamp && cycles < stream->given_cycles;
    int64_t time_ns = steps_back ? stream_plan_time_ns(first->plan->stream, cycles) : INT64_MAX;
    if (G_UNLIKELY(stream->shift_cycles > 0 || cycles < stream->given_cycles))
        mend_events(stream);
    stream->given_cycles = stream->last->event.cycles;
    return time_ns;
}

void edges_read_burst(struct stream *stream, bool is_complete)
{
    int64_t early_ns = INT64_MAX;
    if (stream->held.is_held)
        restore_head(stream);
    else
        early_ns = read_in_order(stream);

    bool has_event = stream->head <= HEAD_BROKEN_EVENT;
    int64_t first_ns = has_event ? stream->at->event.time_ns : INT64_MAX;
    int64_t before_ns = stream->last_event_ns;
    if (has_event)
        stream->last_event_ns = stream->last->event.time_ns;

    if (!stream->has_begun && MIN(stream->begin_ns, first_ns) < INT64_MAX) {
        int64_t begin_ns = MIN(stream->begin_ns, first_ns);
        stream->has_begun = true;
        stream->last_event_ns = INT64_MIN;
        insert_edge(stream, begin_ns, make_edge(stream, LOSS_BEFORE_STREAM, INT64_MIN, begin_ns));
    } else if (early_ns < before_ns) {
        stream->last_event_ns = INT64_MIN;
        insert_edge(stream, before_ns, make_edge(stream, LOSS_STEP_BACK, before_ns, early_ns));
    } else if (stream->head == HEAD_NONE && is_complete && stream->has_begun &&
               !stream->has_ended) {
        int64_t end_ns = MAX(stream->end_ns, MAX(before_ns, stream->time_ns));
        if (end_ns == INT64_MIN)
            end_ns = stream->begin_ns;
        stream->has_ended = true;
        insert_edge(stream, end_ns, make_edge(stream, LOSS_AFTER_STREAM, end_ns, INT64_MAX));
    }
}

void edges_list_first_losses(const struct stream *stream, GArray *losses)
{
    if (stream->head == HEAD_NONE && stream->decoder && !stream->has_begun) {
        struct loss unknown = make_edge(stream, LOSS_BEFORE_STREAM, INT64_MIN, INT64_MAX);
        g_array_append_val(losses, unknown);
    }
    if (stream->held.is_held && stream->held.head == HEAD_LOSS)
        g_array_append_val(losses, stream->held.loss);
}
