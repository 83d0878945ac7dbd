/* The decoder's loop for events that hold no surprise, which is nearly all of them. */
#include "ctf/decode/decoder.h"

/* For the arrays of all the events that one call reads. */
#define MAX_ELEMENTS 4096
/* Another core may have read what is to be filled, and must first give it up. */
#define PREFETCHED_EVENTS 12
#define PREFETCHED_VALUES 24

/* Returns NULL if it has none of the shapes. */
static inline const struct header_shape *match_shape(const struct header_shapes *shapes,
                                                     const uint8_t *bytes, bool big_endian)
{
    uint64_t selector = bit_span_read(&shapes->selector, bytes, big_endian);
    for (const struct header_shape *shape = shapes->shapes; shape < shapes->shapes + shapes->count;
         shape++) {
        if (selector >= shape->selected_by.lower && selector <= shape->selected_by.upper)
            return shape;
    }
    return NULL;
}

/* Moves the position and the clock on. Returns NULL for a header that needs a closer look. */
__attribute__((always_inline)) static inline const struct event_plan *
read_header(const struct stream_plan *stream, const uint8_t *bytes, uint64_t *position,
            uint64_t *cycles, bool big_endian)
{
    const struct header_shapes *shapes = &stream->header_shapes;
    const struct header_shape *shape = shapes->shapes;
    uint64_t id = bit_span_read(&shape->id, bytes, big_endian);
    if (G_UNLIKELY(id >= shapes->first_id_count)) {
        shape = match_shape(shapes, bytes, big_endian);
        if (!shape)
            return NULL;
        id = bit_span_read(&shape->id, bytes, big_endian);
    }
    uint64_t timestamp = bit_span_read(&shape->timestamp, bytes, big_endian);
    bool may_be_zero_fill = G_UNLIKELY(timestamp == 0) && *cycles & shape->timestamp.mask;
    if (G_UNLIKELY(may_be_zero_fill || id >= stream->small_id_count))
        return NULL;
    *cycles = clock_advance(*cycles, timestamp, shape->timestamp.mask);
    *position += shape->size_bits; /* The first instruction checks it. */
    return __atomic_load_n(&stream->by_small_id[id], __ATOMIC_ACQUIRE);
}

/* For a program that is not plain. Returns where the event ends, or 0. */
G_GNUC_NO_INLINE static uint64_t run_fields(struct machine *machine, const struct event *event,
                                            uint64_t position)
{
    struct bookmark before = machine_mark(machine);
    machine->position = position;
    machine->cycles = event->cycles;
    machine->frames[FRAME_EVENT] = (struct value *)event->values;
    if (machine_run(machine, &event->plan->program.first, machine->frames[FRAME_EVENT]) &&
        machine->cycles == event->cycles)
        return machine->position;
    machine_go_back(machine, before);
    g_clear_error(&machine->error);
    return 0;
}

/* Leaves the events' times in nanoseconds to the caller. */
__attribute__((always_inline)) static inline struct placed_event *
read_events(struct machine *machine, uint64_t latest_cycles, struct placed_event *placed,
            const struct placed_event *end, bool big_endian)
{
    const struct stream_plan *stream = machine->packet->plan;
    uint64_t position = machine->position;
    uint64_t cycles = machine->cycles;
    for (; placed < end; placed++) {
        uint64_t next = align_position(position, stream->header_shapes.alignment_mask);
        if (G_UNLIKELY(next >= machine->reach || next % 8 != 0))
            break;
        const uint8_t *bytes = placed->place = machine_at(machine, next);
        uint64_t now = cycles;
        const struct event_plan *plan = read_header(stream, bytes, &next, &now, big_endian);
        if (G_UNLIKELY(!plan || now - cycles > latest_cycles - cycles))
            break;
        struct value *frame = value_pool_take(machine->pool, plan->program.slot_count);
        __builtin_prefetch(frame + PREFETCHED_VALUES, 1);
        __builtin_prefetch(placed + PREFETCHED_EVENTS, 1);
        placed->event.plan = plan;
        placed->event.values = frame;
        placed->event.cycles = now;
        if (G_UNLIKELY(!plan->program.is_plain))
            next = run_fields(machine, &placed->event, next);
        else if (!machine_run_inline(machine, &plan->program.first, frame, &next, true))
            break;
        if (G_UNLIKELY(next <= position))
            break;
        position = next;
        cycles = placed->event.cycles;
    }
    machine->position = position;
    machine->cycles = cycles;
    return placed;
}

size_t decoder_read_ordinary(struct decoder *decoder, struct value_pool *pool, struct range cycles,
                             struct placed_event *events, size_t count)
{
    struct machine *machine = &decoder->machine;
    const struct packet *packet = decoder->packet;
    const struct stream_plan *stream = packet->plan;
    if (stream->header_shapes.count == 0 || machine->cycles < cycles.lower ||
        machine->cycles > cycles.upper)
        return 0;
    machine->pool = pool;
    machine->element_room = MAX_ELEMENTS;
    struct placed_event *end =
        stream->header_shapes.is_big_endian
            ? read_events(machine, cycles.upper, events, events + count, true)
            : read_events(machine, cycles.upper, events, events + count, false);
    for (struct placed_event *placed = events; placed < end; placed++) {
        placed->event.packet = packet;
        placed->event.time_ns = stream_plan_time_ns(stream, placed->event.cycles);
    }
    return (size_t)(end - events);
}
