/* How full each message queue got, and how long messages lay in it. */
#include "analysis/modules/objects.h"
#include "analysis/tables/estimates.h"

struct queue_use {
    struct kernel_object object;
    struct number deepest, capacity, fill, deepest_at, sends, failed_sends, first_failure_at;
    struct distribution *wait;

    /* The messages, in the order in which they will leave. The first were sent unseen. */
    int64_t unseen_count;
    int64_t unseen_since_ns;
    GQueue send_times;
    const char *unseen_cause; /* NULL if a gap is the cause. */
    bool has_events;
    bool is_inconsistent;
};

#define OF_QUEUES HAS_QUEUES, .aspects = OF_ASPECT(OBJECTS)
#define UNPAIRED "a send or a receive is missing"

static const struct column columns[] = {
    {"depth_max", "depth_max", CELL(queue_use, deepest), UNIT_COUNT, IS_BOUNDED, "Queues",
     "deepest", "Greatest depth", OF_QUEUES, .time = "depth_max_at"},
    {"capacity", "capacity", CELL(queue_use, capacity), UNIT_COUNT, IS_BOUNDED, "Queues", NULL,
     "Capacity", OF_QUEUES, .drift = MAY_MOVE, .pooling = POOL_MIN},
    {"fill_max", "fill_max_percent", CELL(queue_use, fill), UNIT_SHARE, IS_BOUNDED, "Queues",
     "full", "Greatest fill", OF_QUEUES, .time = "depth_max_at"},
    {"depth_max_at", "depth_max_at_ns", CELL(queue_use, deepest_at), UNIT_TIME, 0, "Queues", "at",
     "Deepest at", OF_QUEUES},
    {"sends", "sends", CELL(queue_use, sends), UNIT_COUNT, 0, "Queues", NULL, "Sends", OF_QUEUES},
    {"failed_sends", "failed_sends", CELL(queue_use, failed_sends), UNIT_COUNT,
     IS_FIRST_SEEN | IS_FAULT_COUNT, "Queues", "failed", "Failed sends", OF_QUEUES,
     .time = "first_failure_at"},
    {"first_failure_at", "first_failure_at_ns", CELL(queue_use, first_failure_at), UNIT_TIME, 0,
     "Queues", "first at", "First failure at", OF_QUEUES},
    {"wait", "wait", CELL(queue_use, wait), UNIT_NS,
     IS_DISTRIBUTION | IS_BOUNDED | IS_EXPLAINED | IS_PROMINENT, "Queue timing", NULL,
     "Time in the queue", OF_QUEUES},
    {0},
};

static int64_t depth_of(const struct queue_use *queue)
{
    return queue->unseen_count + queue->send_times.length;
}

static void reach(struct queue_use *queue, int64_t depth, int64_t time_ns)
{
    if (depth <= queue->deepest.value || !queue->object.row->span->is_chosen)
        return;
    queue->deepest.value = depth;
    queue->deepest_at.value = time_ns;
}

/* What the receiver did meanwhile explains the time. It may be NULL. */
static void time_message(struct analysis *analysis, struct queue_use *queue, enum extent extent,
                         int64_t sent_ns, int64_t end_ns, const struct thread *receiver)
{
    struct duration wait = tracker_duration(analysis->figures->tracker, extent, sent_ns, end_ns);
    if (queue->object.row->span->is_chosen)
        measure(analysis, queue, &queue->wait, sample_of(&wait, receiver, NULL));
}

/* Returns when the oldest may have been sent, which is the time itself if there is none. */
static int64_t drop_messages(struct analysis *analysis, struct queue_use *queue, enum extent extent,
                             int64_t time_ns)
{
    int64_t oldest_ns = queue->unseen_count > 0 ? queue->unseen_since_ns : time_ns;
    if (queue->unseen_count > 0)
        objects_allow_unseen(analysis, &queue->wait, oldest_ns, time_ns, queue->unseen_cause);
    queue->unseen_count = 0;
    while (queue->send_times.length > 0) {
        g_autofree int64_t *sent_ns = g_queue_pop_head(&queue->send_times);
        oldest_ns = MIN(oldest_ns, *sent_ns);
        if (extent != EXTENT_UNTIMED)
            time_message(analysis, queue, extent, *sent_ns, time_ns, NULL);
    }
    return oldest_ns;
}

static void forget(struct kernel_objects *self, struct kernel_object *object, int64_t time_ns)
{
    object->doubt_ns =
        drop_messages(&self->analysis, (struct queue_use *)object, EXTENT_CUT, time_ns);
}

/* Each event gives the depth, so it shows how many messages a gap has left in the queue. */
static void learn_depth(struct kernel_objects *self, struct queue_use *queue, int64_t depth,
                        int64_t time_ns)
{
    struct analysis *analysis = &self->analysis;
    const struct recording_span *span = queue->object.row->span;
    if (queue->object.doubt_ns != NO_TIME) {
        queue->unseen_since_ns = queue->object.doubt_ns;
        queue->unseen_cause = NULL;
        objects_allow_unseen(analysis, &queue->wait, queue->unseen_since_ns, objects_clear_ns(span),
                             NULL);
    } else if (depth != depth_of(queue)) {
        int64_t oldest_ns = drop_messages(analysis, queue, EXTENT_UNTIMED, time_ns);
        queue->unseen_since_ns = queue->has_events && depth == 0 ? oldest_ns : span->start_ns;
        queue->unseen_cause = UNPAIRED;
        queue->is_inconsistent |= queue->has_events && span->is_chosen;
        objects_allow_unseen(analysis, &queue->wait, queue->unseen_since_ns, time_ns, UNPAIRED);
    } else {
        return;
    }
    queue->unseen_count = depth;
    reach(queue, depth, time_ns);
    objects_mark_known(self, &queue->object);
}

static void send(struct kernel_objects *self, struct queue_use *queue,
                 const struct kernel_event *event, int64_t depth)
{
    learn_depth(self, queue, MAX(depth - 1, 0), event->time_ns);
    int64_t ahead = binding_has(event->binding, QUEUE_SEND_AHEAD)
                        ? kernel_event_amount(event, QUEUE_SEND_AHEAD)
                        : depth - 1;
    if (depth == 0) {
        time_message(&self->analysis, queue, EXTENT_WHOLE, event->time_ns, event->time_ns, NULL);
    } else if (ahead < queue->unseen_count) {
        queue->unseen_count++;
        objects_allow_unseen(&self->analysis, &queue->wait, event->time_ns, event->time_ns,
                             "a message overtook some that were sent unseen");
    } else {
        int64_t *sent_ns = g_new(int64_t, 1);
        *sent_ns = event->time_ns;
        g_queue_push_nth(&queue->send_times, sent_ns,
                         (int)MIN(ahead - queue->unseen_count, G_MAXINT));
    }
}

static void receive(struct kernel_objects *self, struct queue_use *queue,
                    const struct kernel_event *event, int64_t depth)
{
    learn_depth(self, queue, depth + 1, event->time_ns);
    if (queue->unseen_count > 0) {
        queue->unseen_count--;
        objects_allow_unseen(&self->analysis, &queue->wait, queue->unseen_since_ns, event->time_ns,
                             queue->unseen_cause);
        return;
    }
    g_autofree int64_t *sent_ns = g_queue_pop_head(&queue->send_times);
    time_message(&self->analysis, queue, EXTENT_WHOLE, *sent_ns, event->time_ns, event->thread);
}

/* The messages count with their time so far. */
static void flush(struct kernel_objects *self, struct queue_use *queue, int64_t time_ns)
{
    if (queue->object.doubt_ns != NO_TIME) {
        objects_allow_unseen(&self->analysis, &queue->wait, queue->object.doubt_ns, time_ns, NULL);
        queue->deepest.above = queue->object.row->span->is_chosen ? UNBOUNDED : 0;
    }
    drop_messages(&self->analysis, queue, EXTENT_OPEN, time_ns);
    objects_mark_known(self, &queue->object);
}

static void count(struct queue_use *queue, const struct kernel_event *event, int64_t depth)
{
    reach(queue, depth, event->time_ns);
    queue->sends.value += event->kind == VOCAB_QUEUE_SEND;
    if (event->kind == VOCAB_QUEUE_FULL && queue->failed_sends.value++ == 0)
        queue->first_failure_at.value = event->time_ns;
}

static void draw_depth(struct analysis *analysis, const struct queue_use *queue, int64_t time_ns)
{
    highlight(analysis,
              (struct highlight){"level", .begin_ns = time_ns, .end_ns = time_ns,
                                 .value = (uint64_t)depth_of(queue), .row = queue->object.row});
}

static void on_kernel_event(struct observer *observer, const struct kernel_event *event)
{
    G_STATIC_ASSERT(VOCAB_QUEUE_FULL - VOCAB_QUEUE_SEND == 3);
    if (event->kind < VOCAB_QUEUE_SEND || event->kind > VOCAB_QUEUE_FULL)
        return;
    struct kernel_objects *self = (struct kernel_objects *)observer;
    const struct recording_span *span = event->cpu->span;
    /* All four events begin with the same fields. */
    struct queue_use *queue =
        objects_find_in_event(self, event, QUEUE_SEND_QUEUE, QUEUE_SEND_QUEUE_NAME);
    int64_t depth = kernel_event_amount(event, QUEUE_SEND_DEPTH);
    queue->capacity.value =
        MAX(queue->capacity.value, MAX(kernel_event_amount(event, QUEUE_SEND_CAPACITY), depth));
    if (span->is_chosen)
        count(queue, event, depth);
    if (event->time_ns < objects_clear_ns(span))
        return;
    if (event->kind == VOCAB_QUEUE_SEND)
        send(self, queue, event, depth);
    else if (event->kind == VOCAB_QUEUE_RECEIVE)
        receive(self, queue, event, depth);
    else if (event->kind == VOCAB_QUEUE_FLUSH)
        flush(self, queue, event->time_ns);
    else
        learn_depth(self, queue, depth, event->time_ns);
    queue->has_events = true;
    if (span->is_chosen)
        draw_depth(&self->analysis, queue, event->time_ns);
}

static void carry_in(struct kernel_objects *self, struct kernel_object *object)
{
    if (object->doubt_ns != NO_TIME)
        return;
    reach((struct queue_use *)object, depth_of((struct queue_use *)object),
          object->row->span->begin_ns);
    draw_depth(&self->analysis, (struct queue_use *)object, object->row->span->begin_ns);
}

static void on_recording_begun(struct observer *observer,
                               G_GNUC_UNUSED const struct recording_span *span)
{
    objects_visit((struct kernel_objects *)observer, carry_in);
}

static void close_queue(struct kernel_objects *self, struct kernel_object *object)
{
    struct queue_use *queue = (struct queue_use *)object;
    const struct recording_span *span = object->row->span;
    flush(self, queue, span->end_ns);
    if (span->revoked_ns > 0 && queue->wait)
        distribution_blur(queue->wait, span->revoked_ns);
}

static void on_recording_ended(struct observer *observer,
                               G_GNUC_UNUSED const struct recording_span *span)
{
    objects_visit((struct kernel_objects *)observer, close_queue);
}

/* Whatever went unseen, no queue holds more than its capacity. */
static void settle(struct analysis *analysis, struct row *row)
{
    struct queue_use *queue = row_part(analysis, row);
    if (queue->is_inconsistent)
        queue->sends.above = queue->failed_sends.above = UNBOUNDED;
    if (queue->deepest.above > 0 || queue->is_inconsistent ||
        row_gaps(analysis->figures, row, OF_ASPECT(OBJECTS), NULL).has_any)
        number_set_range(&queue->deepest, queue->deepest.value, queue->capacity.value);
    number_set_share(&queue->fill, &queue->deepest, queue->capacity.value, 0);
    row->weight = queue->fill.value;
    row->is_always_shown = row->is_alarming = queue->failed_sends.value > 0;
}

static bool init(struct analysis *analysis, G_GNUC_UNUSED GError **error)
{
    struct kernel_objects *self = (struct kernel_objects *)analysis;
    objects_init(self);
    self->forget = forget;
    return true;
}

static void deinit_part(struct analysis *analysis, void *part)
{
    g_queue_clear_full(&((struct queue_use *)part)->send_times, g_free);
    objects_deinit_part(analysis, part);
}

static const struct module module = {
    .columns = columns,
    .part_size = sizeof(struct queue_use),
    .state_size = sizeof(struct kernel_objects),
    .observer = {.recording_found = objects_begin_recording,
                 .recording_begun = on_recording_begun,
                 .recording_ended = on_recording_ended,
                 .gap_begun = objects_begin_gap,
                 .kernel_event = on_kernel_event,
                 .early_topics = OBJECT_TOPICS},
    .init = init,
    .deinit = objects_deinit,
    .deinit_part = deinit_part,
    .settle = settle,
};

const struct subject queue_subject = {
    .name = "queue",
    .key = "queues",
    .title = "Queues",
    .modules = {&module},
    .needs = HAS_QUEUES,
    .outlasts_gaps = true,
    .hiding_aspects = OF_ASPECT(OBJECTS),
    .identify = objects_identify,
};
