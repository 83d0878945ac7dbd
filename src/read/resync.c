#include "read/resync.h"

enum {
    /* Even if every id were valid, random stamps pass for so many less than once in 10^9. */
    RUN_EVENTS = 16,
    /* Enough where the run ends exactly as the data does. */
    FINAL_RUN_EVENTS = 8,
    /* Garbage may decode as an event that ends just where a true one begins. */
    UNTRUSTED_EVENTS = 2,
    RUN_BYTES = 16 * 1024,
    WIDE_RANGE_S = 60,
};

struct event_chain {
    unsigned count;
    size_t offsets[RUN_EVENTS + 1];
    uint64_t cycles[RUN_EVENTS];
};

struct prober {
    struct decoder *decoder;
    struct value_pool pool;
    const struct stamp_history *history;
    uint64_t last_cycles;
    size_t size;
    size_t nonzero_offset; /* Of the last search for the end of zeros. */
    size_t zeros_offset;
};

void stamp_history_attach(struct stamp_history *history, const struct stream_plan *plan)
{
    const struct header_shapes *shapes = &plan->header_shapes;
    bool is_uniform = shapes->count == 1 && shapes->selector.mask == 0 && plan->class->clock;
    history->mask = is_uniform ? shapes->shapes[0].timestamp.mask : 0;
    history->range = MIN(
        history->mask, MAX(UINT32_MAX, WIDE_RANGE_S * MIN(plan->frequency_hz, UINT64_C(1) << 40)));
}

bool resync_applies(const struct decoder *decoder, const struct stamp_history *history)
{
    const struct stream_plan *plan = decoder->packet->plan;
    return history->mask != 0 && !plan->scopes[SCOPE_PACKET_HEADER] &&
           !plan->scopes[SCOPE_PACKET_CONTEXT];
}

static void prober_init(struct prober *prober, const struct decoder *original,
                        const struct stamp_history *history, uint64_t last_cycles)
{
    *prober = (struct prober){.decoder = decoder_create(),
                              .history = history,
                              .last_cycles = last_cycles,
                              .size = original->window.data->size};
    /* With no header to read, it cannot fail. */
    decoder_begin_packet(prober->decoder, original->packet->plan->trace, original->window.data, 0,
                         NULL);
}

static void prober_deinit(struct prober *prober)
{
    decoder_destroy(prober->decoder);
    value_pool_deinit(&prober->pool);
}

/* Remembers its answer, so that a long stretch of zeros is looked at once. */
static size_t skip_zeros(struct prober *prober, size_t offset)
{
    if (offset >= prober->zeros_offset && offset < prober->nonzero_offset)
        return prober->nonzero_offset;
    size_t end = offset;
    while (end < prober->size && *window_show(&prober->decoder->window, end, 1) == 0)
        end++;
    if (end - offset > RESYNC_CUT_BYTES) {
        prober->zeros_offset = offset;
        prober->nonzero_offset = end;
    }
    return end;
}

static struct event_chain read_chain(struct prober *prober, size_t offset)
{
    struct decoder *decoder = prober->decoder;
    struct event_chain chain = {.offsets = {offset}};
    decoder_move(decoder, 8 * (uint64_t)offset,
                 8 * (uint64_t)MIN(offset + RUN_BYTES, prober->size));
    decoder->machine.cycles = prober->last_cycles;
    struct placed_event placed;
    while (chain.count < RUN_EVENTS && decoder_read_header(decoder) &&
           decoder_read_fields(decoder, &prober->pool, &placed)) {
        chain.cycles[chain.count++] = placed.event.cycles;
        chain.offsets[chain.count] = decoder->machine.position / 8;
    }
    g_clear_error(&decoder->machine.error);
    return chain;
}

/* Returns the time that the run takes, or UINT64_MAX if there is none here. */
static uint64_t measure_run(struct prober *prober, const struct event_chain *chain)
{
    if (chain->count < FINAL_RUN_EVENTS ||
        (chain->count < RUN_EVENTS &&
         skip_zeros(prober, chain->offsets[chain->count]) < prober->size))
        return UINT64_MAX;
    unsigned rises = 0;
    for (unsigned i = UNTRUSTED_EVENTS + 1; i < chain->count; i++) {
        if (chain->cycles[i] - chain->cycles[i - 1] > prober->history->range)
            return UINT64_MAX;
        rises += chain->cycles[i] > chain->cycles[i - 1];
    }
    uint64_t span = chain->cycles[chain->count - 1] - chain->cycles[UNTRUSTED_EVENTS];
    uint64_t limit = prober->history->range / (chain->count < RUN_EVENTS ? 4 : 1);
    return rises > 0 && span <= limit ? span : UINT64_MAX;
}

static bool joins(const struct event_chain *later, const struct event_chain *first)
{
    for (unsigned i = 0; i <= later->count; i++) {
        if (later->offsets[i] == first->offsets[first->count])
            return true;
    }
    return false;
}

/*
 * Events of one size may also decode from a wrong offset, with some counter among them as the high
 * byte of the time. The true stamps are then the ones that rise more slowly.
 */
static size_t choose_run(struct prober *prober, const struct event_chain *first, uint64_t span)
{
    size_t chosen = first->offsets[UNTRUSTED_EVENTS];
    for (size_t at = first->offsets[0] + 1; at < first->offsets[first->count - 1]; at++) {
        struct event_chain rival = read_chain(prober, at);
        uint64_t rival_span = measure_run(prober, &rival);
        if (rival_span < span / 4 && !joins(&rival, first)) {
            chosen = rival.offsets[UNTRUSTED_EVENTS];
            span = rival_span;
        }
    }
    return chosen;
}

static size_t search(struct prober *prober, size_t from)
{
    for (size_t at = from, tries = 0; at < prober->size && tries < RESYNC_SEARCH_LIMIT;
         at++, tries++) {
        size_t nonzero = skip_zeros(prober, at);
        if (nonzero - at > 2 * sizeof(uint64_t))
            at = nonzero - 2 * sizeof(uint64_t);
        struct event_chain chain = read_chain(prober, at);
        uint64_t span = measure_run(prober, &chain);
        if (span != UINT64_MAX)
            return choose_run(prober, &chain, span);
    }
    return prober->size;
}

size_t resync_find(const struct decoder *decoder, const struct stamp_history *history,
                   uint64_t last_cycles, size_t from)
{
    __attribute__((cleanup(prober_deinit))) struct prober prober;
    prober_init(&prober, decoder, history, last_cycles);
    return search(&prober, from);
}

static bool breaks_off(struct prober *prober, const struct event_chain *chain)
{
    size_t end = chain->offsets[chain->count];
    return chain->count < FINAL_RUN_EVENTS && prober->size - end > RESYNC_CUT_BYTES &&
           end - chain->offsets[0] < RUN_BYTES / 2 && skip_zeros(prober, end) < prober->size;
}

/* After a few wild steps, time goes on as if they had not been. */
static bool is_passed_over(const struct prober *prober, const struct event_chain *chain)
{
    uint64_t usual = stamp_history_usual_step(prober->history);
    unsigned calm = 0;
    while (calm + 1 < chain->count && chain->cycles[calm + 1] - chain->cycles[calm] > usual)
        calm++;
    return calm > 0 && calm + 1 < RUN_EVENTS &&
           ((chain->cycles[calm] - prober->last_cycles) & prober->history->mask) <= 2 * usual;
}

bool resync_is_stray(const struct decoder *decoder, const struct stamp_history *history,
                     uint64_t last_cycles)
{
    __attribute__((cleanup(prober_deinit))) struct prober prober;
    prober_init(&prober, decoder, history, last_cycles);
    struct event_chain chain = read_chain(&prober, decoder->event_start / 8);
    if (chain.count == 0)
        return false; /* Either it is too large to judge, or its own error will say more. */
    if (chain.count == RUN_EVENTS && history->has_stamp &&
        skip_zeros(&prober, chain.offsets[0]) >= chain.offsets[RUN_EVENTS])
        return true;
    uint64_t usual = stamp_history_usual_step(history);
    if (!history->has_stamp)
        return (chain.count < 2 || chain.cycles[1] - chain.cycles[0] > usual) &&
               breaks_off(&prober, &chain) && search(&prober, 1) < prober.size;
    return is_passed_over(&prober, &chain) || breaks_off(&prober, &chain);
}

bool resync_precedes_damage(struct decoder *decoder, const struct stamp_history *history)
{
    struct machine *machine = &decoder->machine;
    if (!decoder_expects_events(decoder))
        return false;
    struct bookmark start = machine_mark(machine);
    struct placed_event next;
    struct value_pool pool = {0};
    bool is_bad = !decoder_read_header(decoder) || !decoder_read_fields(decoder, &pool, &next);
    value_pool_deinit(&pool);
    g_clear_error(&machine->error);
    if (!is_bad && stamp_history_is_telling(history) &&
        stamp_history_is_surprised(history, machine->cycles - start.cycles))
        is_bad = resync_is_stray(decoder, history, start.cycles);
    machine_go_back(machine, start);
    decoder_move(decoder, start.position, machine->end);
    size_t size = decoder->window.data->size;
    return is_bad && resync_find(decoder, history, start.cycles, start.position / 8 + 1) < size;
}
