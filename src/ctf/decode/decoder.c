#include "ctf/decode/decoder.h"

#include "base/error.h"

#include <inttypes.h>

/* So many zeros, from the start of an event to the end of the content, are not events. */
#define MIN_ZERO_FILL_BYTES 32

static void clear_packet(void *data)
{
    struct packet *packet = data;
    value_pool_deinit(&packet->pool);
    g_bytes_unref(packet->storage);
}

void packet_release(struct packet *packet)
{
    g_rc_box_release_full(packet, clear_packet);
}

struct decoder *decoder_create(void)
{
    return g_new0(struct decoder, 1);
}

void decoder_destroy(struct decoder *decoder)
{
    g_clear_pointer(&decoder->packet, packet_release);
    g_clear_error(&decoder->machine.error);
    value_pool_deinit(&decoder->header_pool);
    window_deinit(&decoder->window);
    g_free(decoder);
}

GError *decoder_take_error(struct decoder *decoder)
{
    return g_steal_pointer(&decoder->machine.error);
}

/* Brings so many bytes from the machine's position into its reach. */
static void reach_for(struct decoder *decoder, size_t count)
{
    struct machine *machine = &decoder->machine;
    struct window *window = &decoder->window;
    window_show(window, decoder->packet_offset + machine->position / 8, count);
    machine->base = (uintptr_t)window->bytes + decoder->packet_offset - window->begin;
    machine->reach = MIN(machine->end, 8 * (uint64_t)(window->end - decoder->packet_offset));
}

/* After a failed run: if only the window was too short, makes ready for another. */
static bool may_try_again(struct decoder *decoder, struct bookmark mark)
{
    struct machine *machine = &decoder->machine;
    if (machine->error)
        return false;
    machine_go_back(machine, mark);
    reach_for(decoder, 2 * (machine->reach / 8 - mark.position / 8) + 1);
    return true;
}

static void cut_short(struct machine *machine, uint64_t end_bits)
{
    machine->end = MIN(machine->end, end_bits);
    machine->reach = MIN(machine->reach, end_bits);
}

void decoder_cut_packet(struct decoder *decoder, uint64_t end_bits)
{
    cut_short(&decoder->machine, end_bits);
}

void decoder_move(struct decoder *decoder, uint64_t position, uint64_t end_bits)
{
    decoder->machine.position = position;
    decoder->machine.end = end_bits;
    reach_for(decoder, 1);
}

static bool settle_sizes(struct machine *machine)
{
    struct packet *packet = machine->packet;
    if (!(packet->roles & ROLE_PACKET_SIZE))
        packet->size_bits = packet->roles & ROLE_CONTENT_SIZE
                                ? (MIN(packet->content_bits, INT64_MAX) + 7) & ~UINT64_C(7)
                                : machine->end;
    if (!(packet->roles & ROLE_CONTENT_SIZE))
        packet->content_bits = packet->size_bits;

    if (packet->size_bits % 8 != 0)
        return error_set(&machine->error, ERROR_INVALID,
                         "the packet's size, %" PRIu64 " bits, is not whole bytes",
                         packet->size_bits);
    if (packet->content_bits > packet->size_bits)
        return error_set(&machine->error, ERROR_INVALID,
                         "the content's size, %" PRIu64 " bits, exceeds the packet's, %" PRIu64,
                         packet->content_bits, packet->size_bits);
    if (packet->content_bits < machine->position)
        return error_set(&machine->error, ERROR_INVALID,
                         "the content's size, %" PRIu64 " bits, is less than its headers take",
                         packet->content_bits);
    cut_short(machine, packet->content_bits);
    return true;
}

static bool read_packet_start(struct machine *machine, struct trace_plan *trace)
{
    struct packet *packet = machine->packet;
    machine->has_class_id = false;
    struct value *header = value_pool_take(&packet->pool, trace->header.slot_count);
    machine->frames[FRAME_PACKET] = header;
    if (!machine_run(machine, &trace->header.first, header))
        return false;
    packet->plan = trace_plan_stream(trace, machine->has_class_id ? &machine->class_id : NULL,
                                     &machine->error);
    if (!packet->plan)
        return false;

    struct value *frame = value_pool_take(&packet->pool, packet->plan->context.slot_count);
    memcpy(frame, header, trace->header.slot_count * sizeof *frame);
    packet->values = machine->frames[FRAME_PACKET] = frame;
    if (!machine_run(machine, &packet->plan->context.first, frame))
        return false;
    packet->begin_cycles = machine->cycles;
    packet->cpu = packet->plan->cpu ? MAX(frame[packet->plan->cpu->slot].i, -1) : CPU_UNKNOWN;
    return settle_sizes(machine);
}

bool decoder_begin_packet(struct decoder *decoder, struct trace_plan *trace,
                          struct stream_data *data, size_t offset, GError **error)
{
    struct machine *machine = &decoder->machine;
    g_clear_pointer(&decoder->packet, packet_release);
    decoder->packet = g_rc_box_new0(struct packet);
    decoder->packet_offset = offset;
    decoder->event_start = 0;
    machine->position = 0;
    machine->end = 8 * (uint64_t)(data->size - offset);
    machine->pool = &decoder->packet->pool;
    machine->element_room = MAX_ELEMENT_VALUES;
    machine->schema = trace->schema;
    machine->packet = decoder->packet;
    window_attach(&decoder->window, data);
    reach_for(decoder, 1);

    struct bookmark start = machine_mark(machine);
    while (!read_packet_start(machine, trace)) {
        if (may_try_again(decoder, start))
            continue;
        machine_go_back(machine, start);
        g_clear_pointer(&decoder->packet, packet_release);
        g_propagate_error(error, decoder_take_error(decoder));
        return false;
    }
    decoder->packet->storage = g_bytes_ref(decoder->window.storage);
    return true;
}

static bool run_header(struct decoder *decoder)
{
    struct machine *machine = &decoder->machine;
    const struct program *program = &decoder->packet->plan->header;
    value_pool_clear(&decoder->header_pool);
    machine->pool = &decoder->header_pool;
    machine->element_room = MAX_ELEMENT_VALUES;
    machine->has_class_id = false;
    machine->frames[FRAME_EVENT_HEADER] = value_pool_take(machine->pool, program->slot_count);
    return machine_run(machine, &program->first, machine->frames[FRAME_EVENT_HEADER]);
}

/* Zeros pass for events of class 0, but a real clock does not jump to a round value and stay. */
static bool is_zero_fill(const struct decoder *decoder, struct bookmark start)
{
    const struct machine *machine = &decoder->machine;
    return machine->cycles != start.cycles &&
           machine->end - start.position >= 8 * MIN_ZERO_FILL_BYTES &&
           window_is_zero(&decoder->window, decoder->packet_offset + start.position / 8,
                          decoder->packet_offset + machine->end / 8);
}

bool decoder_read_header(struct decoder *decoder)
{
    struct machine *machine = &decoder->machine;
    struct bookmark start = machine_mark(machine);
    decoder->event_start = start.position;
    if (machine->position == machine->end)
        return error_set(&machine->error, ERROR_INVALID, "more events were expected");
    while (!run_header(decoder)) {
        if (!may_try_again(decoder, start))
            return false;
    }
    if (is_zero_fill(decoder, start)) {
        machine->cycles = start.cycles;
        return error_set(&machine->error, ERROR_INVALID,
                         "the rest of the packet is filled with zeros");
    }
    decoder->plan = stream_plan_event(
        decoder->packet->plan, machine->has_class_id ? &machine->class_id : NULL, &machine->error);
    return decoder->plan != NULL;
}

static bool blame_event(struct decoder *decoder)
{
    g_prefix_error(&decoder->machine.error, "event '%s': ", decoder->plan->name);
    return false;
}

static bool run_fields(struct decoder *decoder, struct value_pool *pool, struct event *event)
{
    struct machine *machine = &decoder->machine;
    value_pool_clear(pool);
    struct value *frame = value_pool_take(pool, decoder->plan->program.slot_count);
    *event = (struct event){decoder->plan, decoder->packet, frame, machine->cycles,
                            stream_plan_time_ns(decoder->packet->plan, machine->cycles)};
    machine->frames[FRAME_EVENT] = frame;
    machine->pool = pool;
    machine->element_room = MAX_ELEMENT_VALUES;
    return machine_run(machine, &decoder->plan->program.first, frame);
}

bool decoder_read_fields(struct decoder *decoder, struct value_pool *pool,
                         struct placed_event *placed)
{
    struct machine *machine = &decoder->machine;
    struct bookmark start = machine_mark(machine);
    while (!run_fields(decoder, pool, &placed->event)) {
        if (!may_try_again(decoder, start))
            return blame_event(decoder);
    }
    placed->place = machine_at(machine, decoder->event_start);
    if (machine->position > decoder->event_start)
        return true;
    error_set(&machine->error, ERROR_INVALID, "it takes no bits, so the packet would never end");
    return blame_event(decoder);
}
