#include "ctf/decoder.h"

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
    value_pool_deinit(&decoder->event_pool);
    g_free(decoder);
}

GError *decoder_take_error(struct decoder *decoder)
{
    return g_steal_pointer(&decoder->machine.error);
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
    machine->end = MIN(machine->end, packet->content_bits);
    return true;
}

static bool read_packet_start(struct machine *machine, struct trace_plan *trace)
{
    struct packet *packet = machine->packet;
    struct value *header = value_pool_take(&packet->pool, trace->header.slot_count);
    machine->frames[FRAME_PACKET] = header;
    if (!machine_run(machine, trace->header.ops, header))
        return false;
    packet->plan = trace_plan_stream(trace, machine->has_class_id ? &machine->class_id : NULL,
                                     &machine->error);
    if (!packet->plan)
        return false;

    struct value *frame = value_pool_take(&packet->pool, packet->plan->context.slot_count);
    memcpy(frame, header, trace->header.slot_count * sizeof *frame);
    packet->values = machine->frames[FRAME_PACKET] = frame;
    if (!machine_run(machine, packet->plan->context.ops, frame))
        return false;
    packet->begin_cycles = machine->cycles;
    packet->cpu = packet->plan->cpu ? MAX(frame[packet->plan->cpu->slot].i, -1) : CPU_UNKNOWN;
    return settle_sizes(machine);
}

bool decoder_begin_packet(struct decoder *decoder, struct trace_plan *trace, const uint8_t *bytes,
                          size_t size, GError **error)
{
    struct machine *machine = &decoder->machine;
    g_clear_pointer(&decoder->packet, packet_release);
    decoder->packet = g_rc_box_new0(struct packet);
    decoder->event_start = 0;
    decoder->quick_end = 0;
    machine->bytes = bytes;
    machine->position = 0;
    machine->end = 8 * (uint64_t)size;
    machine->pool = &decoder->packet->pool;
    machine->element_count = 0;
    machine->schema = trace->schema;
    machine->packet = decoder->packet;
    machine->has_class_id = false;

    uint64_t cycles = machine->cycles;
    if (read_packet_start(machine, trace)) {
        decoder->stream = decoder->packet->plan;
        return true;
    }
    machine->cycles = cycles;
    g_clear_pointer(&decoder->packet, packet_release);
    g_propagate_error(error, decoder_take_error(decoder));
    return false;
}

/* Where the zeros begin that the content ends with. */
static uint64_t find_zero_fill(const struct machine *machine)
{
    uint64_t start = machine->end / 8;
    while (start > machine->position / 8 && machine->bytes[start - 1] == 0)
        start--;
    return machine->end / 8 - start >= MIN_ZERO_FILL_BYTES ? 8 * start : machine->end;
}

static bool run_header(struct decoder *decoder)
{
    struct machine *machine = &decoder->machine;
    const struct program *program = &decoder->packet->plan->header;
    value_pool_clear(&decoder->header_pool);
    machine->pool = &decoder->header_pool;
    machine->element_count = 0;
    machine->has_class_id = false;
    machine->frames[FRAME_EVENT_HEADER] = value_pool_take(machine->pool, program->slot_count);
    decoder->has_header_values = true;
    return machine_run(machine, program->ops, machine->frames[FRAME_EVENT_HEADER]);
}

static enum decode_status end_packet(struct decoder *decoder)
{
    struct machine *machine = &decoder->machine;
    if (machine->end == decoder->packet->content_bits)
        return DECODE_END;
    error_set(&machine->error, ERROR_INVALID, "more events were expected");
    return DECODE_DAMAGED;
}

enum decode_status decoder_interpret_header(struct decoder *decoder)
{
    struct machine *machine = &decoder->machine;
    decoder->event_start = machine->position;
    if (machine->position == machine->end)
        return end_packet(decoder);
    if (decoder->quick_end == 0)
        decoder->quick_end = find_zero_fill(machine);

    uint64_t cycles = machine->cycles;
    if (!run_header(decoder))
        return DECODE_DAMAGED;
    /* Zeros pass for events of class 0, but a real clock does not jump to a round value and stay.
     */
    if (decoder->event_start >= decoder->quick_end && machine->cycles != cycles &&
        machine->end - decoder->event_start >= 8 * MIN_ZERO_FILL_BYTES) {
        machine->cycles = cycles;
        error_set(&machine->error, ERROR_INVALID, "the rest of the packet is filled with zeros");
        return DECODE_DAMAGED;
    }
    decoder->plan = stream_plan_event(
        decoder->packet->plan, machine->has_class_id ? &machine->class_id : NULL, &machine->error);
    return decoder->plan ? DECODE_EVENT : DECODE_DAMAGED;
}

/* A shape leaves no values behind, and the rare class that refers to its header needs them. */
bool decoder_recall_header(struct decoder *decoder)
{
    if (decoder->has_header_values)
        return true;
    decoder->machine.position = decoder->event_start;
    return run_header(decoder);
}

bool decoder_blame_event(struct decoder *decoder)
{
    GError **error = &decoder->machine.error;
    if (!*error)
        error_set(error, ERROR_INVALID, "it takes no bits, so the packet would never end");
    g_prefix_error(error, "event '%s': ", decoder->plan->name);
    return false;
}

enum decode_status decoder_next(struct decoder *decoder, struct event *event, GError **error)
{
    enum decode_status status = decoder_read_header(decoder);
    if (status == DECODE_END)
        return status;
    value_pool_clear(&decoder->event_pool);
    if (status == DECODE_DAMAGED || !decoder_read_fields(decoder, &decoder->event_pool, event)) {
        g_propagate_error(error, decoder_take_error(decoder));
        return DECODE_DAMAGED;
    }
    event->time_ns = stream_plan_time_ns(decoder->packet->plan, event->cycles);
    return DECODE_EVENT;
}
