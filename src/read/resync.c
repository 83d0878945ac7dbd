#include "read/resync.h"

enum {
    /* Enough where the run ends exactly as the data does. */
    FINAL_RUN_EVENTS = 8,
    /* Garbage may decode as an event that ends just where a true one begins. */
    UNTRUSTED_EVENTS = 2,
    RUN_BYTES = 16 * 1024,
    /* The search ends after so many places with no run. */
    SEARCH_LIMIT = 1024 * 1024,
};

struct event_chain {
    unsigned count;
    size_t offsets[RESYNC_RUN_EVENTS + 1];
    uint64_t steps[RESYNC_RUN_EVENTS]; /* From the event before. The first means nothing. */
};

struct prober {
    struct decoder *decoder;
    struct value_pool pool;
    const struct stamp_history *history;
    size_t size;
    bool is_starved;       /* Bytes that are still to come may change an answer. */
    size_t nonzero_offset; /* Of the last search for the end of zeros. */
    size_t zeros_offset;
};

/* Remembers its answer, so that a long stretch of zeros is looked at once. */
static size_t skip_zeros(struct prober *prober, size_t offset)
{
    if (offset >= prober->zeros_offset && offset < prober->nonzero_offset)
        return prober->nonzero_offset;
    size_t end = window_skip_zeros(&prober->decoder->window, offset, prober->size);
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
    uint64_t cycles = decoder->machine.cycles = 0;
    struct placed_event placed;
    while (chain.count < RESYNC_RUN_EVENTS && decoder_read_header(decoder) &&
           decoder_read_fields(decoder, &prober->pool, &placed)) {
        chain.steps[chain.count++] = placed.event.cycles - cycles;
        chain.offsets[chain.count] = decoder->machine.position / 8;
        cycles = placed.event.cycles;
    }
    g_clear_error(&decoder->machine.error);
    if (decoder->window.data->is_growing && chain.count < RESYNC_RUN_EVENTS)
        prober->is_starved |=
            prober->size - skip_zeros(prober, chain.offsets[chain.count]) <= RESYNC_CUT_BYTES;
    return chain;
}

/* Returns the time that the run takes, or UINT64_MAX if there is none here. */
static uint64_t measure_run(struct prober *prober, const struct event_chain *chain)
{
    bool is_short = chain->count < RESYNC_RUN_EVENTS;
    if (chain->count < FINAL_RUN_EVENTS ||
        (is_short && skip_zeros(prober, chain->offsets[chain->count]) < prober->size))
        return UINT64_MAX;
    uint64_t limit = prober->history->range / (is_short ? 4 : 1);
    uint64_t span = 0;
    for (unsigned i = UNTRUSTED_EVENTS + 1; i < chain->count; i++) {
        if (chain->steps[i] > limit - span)
            return UINT64_MAX;
        span += chain->steps[i];
    }
    return span > 0 ? span : UINT64_MAX;
}

/* The first event that enough short steps lead up to, or at the latest the last of a final run. */
static size_t find_first_trusted(const struct prober *prober, const struct event_chain *run)
{
    unsigned index = 0;
    for (unsigned weight = 0; weight < STAMP_PROOF_BITS && index + 1 < FINAL_RUN_EVENTS;) {
        uint64_t step = run->steps[++index];
        weight = stamp_history_is_surprised(prober->history, step)
                     ? 0
                     : weight + stamp_history_weigh(prober->history, step);
    }
    return run->offsets[index];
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
    size_t chosen = find_first_trusted(prober, first);
    for (size_t at = first->offsets[0] + 1; at < first->offsets[first->count - 1]; at++) {
        struct event_chain rival = read_chain(prober, at);
        uint64_t rival_span = measure_run(prober, &rival);
        if (rival_span < span / 4 && !joins(&rival, first)) {
            chosen = find_first_trusted(prober, &rival);
            span = rival_span;
        }
    }
    return chosen;
}

static bool try_offsets(struct prober *prober, struct resync_search *search)
{
    for (; search->offset < prober->size && search->tries < SEARCH_LIMIT;
         search->offset++, search->tries++) {
        size_t nonzero = skip_zeros(prober, search->offset);
        if (nonzero - search->offset > 2 * sizeof(uint64_t))
            search->offset = nonzero - 2 * sizeof(uint64_t);
        struct event_chain chain = read_chain(prober, search->offset);
        uint64_t span = measure_run(prober, &chain);
        size_t chosen = span == UINT64_MAX ? 0 : choose_run(prober, &chain, span);
        if (prober->is_starved)
            return false;
        if (span != UINT64_MAX) {
            search->offset = chosen;
            return true;
        }
    }
    if (prober->decoder->window.data->is_growing)
        return false;
    search->offset = prober->size;
    return true;
}

bool resync_find(struct resync_search *search, struct decoder *decoder,
                 const struct stamp_history *history)
{
    struct prober prober = {
        .decoder = decoder, .history = history, .size = decoder->window.data->size};
    bool is_over = try_offsets(&prober, search);
    value_pool_deinit(&prober.pool);
    return is_over;
}
