/* Keeping only the calls that are within a depth, or that last longer than a duration. */
#include "maps.h"

struct contrail_filter contrail_filter;

static bool is_entry(const struct contrail_sighting *sighting)
{
    return sighting->event->kind == CONTRAIL_KIND_FUNCTION_ENTRY;
}

static bool is_call(const struct contrail_sighting *sighting)
{
    return is_entry(sighting) || sighting->event->kind == CONTRAIL_KIND_FUNCTION_EXIT;
}

static uintptr_t function_of(const struct contrail_sighting *sighting)
{
    uintptr_t address;
    contrail_copy(&address, sighting->pieces[0].data, sizeof address);
    return address;
}

/* ---- Depth ---- */

/* The calls that a thread, or one CPU's interrupt handlers, are in. */
static struct call_stack {
    uint32_t is_taken;
    uint32_t thread;
    const struct contrail_ring *ring; /* If only that tells it from others. */
    uint32_t revision;
    uint32_t depth; /* It may be more than there is room for. */
    struct {
        uintptr_t function;
        uintptr_t stack;
    } calls[CONTRAIL_MAX_CALL_DEPTH];
} call_stacks[CONTRAIL_MAX_CALLING_THREADS];

/* Returns NULL for an exit that has no entry, or if all are taken. */
static struct call_stack *find_stack(const struct contrail_sighting *sighting)
{
    if (CONTRAIL_RING_PER_THREAD)
        return &call_stacks[sighting->ring - contrail_rings];
    uint32_t thread =
        sighting->is_in_interrupt ? CONTRAIL_NO_THREAD - 1 : CONTRAIL_CURRENT_THREAD();
    const struct contrail_ring *ring =
        thread == CONTRAIL_IDLE_THREAD || thread >= CONTRAIL_NO_THREAD - 1 ? sighting->ring : NULL;
    struct call_stack *end = call_stacks + CONTRAIL_MAX_CALLING_THREADS;
    for (struct call_stack *stack = call_stacks; stack < end; stack++)
        if (CONTRAIL_LOAD(stack->depth, ACQUIRE) &&
            CONTRAIL_LOAD(stack->thread, RELAXED) == thread &&
            CONTRAIL_LOAD(stack->ring, RELAXED) == ring)
            return stack;
    for (struct call_stack *stack = call_stacks; is_entry(sighting) && stack < end; stack++) {
        if (contrail_swap(&stack->is_taken, 0, 1)) {
            CONTRAIL_STORE(stack->thread, thread, RELAXED);
            CONTRAIL_STORE(stack->ring, ring, RELAXED);
            return stack;
        }
    }
    return NULL;
}

/*
 * Returns the depth of the call that begins. If the same function is open no higher up the stack,
 * longjmp() or a restart has ended that call, and those within it.
 */
static uint32_t push(struct call_stack *stack, uint32_t depth, uintptr_t function)
{
    uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    for (uint32_t i = 0; i < depth && i < CONTRAIL_MAX_CALL_DEPTH; i++)
        if (stack->calls[i].function == function && stack->calls[i].stack <= here)
            depth = i;
    if (depth < CONTRAIL_MAX_CALL_DEPTH) {
        stack->calls[depth].function = function;
        stack->calls[depth].stack = here;
    }
    return depth + 1;
}

/* Returns the depth of the call that ends, or 0 if it began before the limit was set. */
static uint32_t find_open(const struct call_stack *stack, uint32_t depth, uintptr_t function)
{
    while (depth > 0 && depth <= CONTRAIL_MAX_CALL_DEPTH &&
           stack->calls[depth - 1].function != function)
        depth--;
    return depth;
}

bool contrail_filter_is_within_depth(const struct contrail_sighting *sighting)
{
    uint32_t limit = CONTRAIL_LOAD(contrail_filter.depth, RELAXED);
    struct call_stack *stack = limit && is_call(sighting) ? find_stack(sighting) : NULL;
    if (!stack)
        return true;
    uint32_t revision = CONTRAIL_LOAD(contrail_filter.revision, RELAXED);
    if (CONTRAIL_RING_PER_THREAD) /* A ring passes from thread to thread. */
        revision ^= CONTRAIL_CURRENT_THREAD() << 8;
    uint32_t before = stack->revision == revision ? stack->depth : 0;
    stack->revision = revision;
    uint32_t depth = is_entry(sighting) ? push(stack, before, function_of(sighting))
                                        : find_open(stack, before, function_of(sighting));
    uint32_t after = is_entry(sighting) ? depth : depth > 0 ? depth - 1 : before;
    /* Both pair with find_stack(). */
    CONTRAIL_STORE(stack->depth, after, RELEASE);
    CONTRAIL_STORE(stack->is_taken, after > 0, RELEASE);
    return depth <= limit;
}

/* ---- Duration ---- */

/*
 * An entry is held back until its call has proved long, or something else is recorded within it.
 * The ring is then still in order of time. Its fields follow it, up to a multiple of 8 bytes.
 */
struct held_entry {
    uint64_t cycles;
    uint16_t id;
    uint16_t size;
    uint32_t earlier; /* The offset of the one before. */
};

static struct held_entries {
    uint32_t used;
    uint32_t last;
    uint64_t first_cycles;
    uint64_t bytes[CONTRAIL_MAX_HELD_BYTES / 8];
} held_entries[CONTRAIL_RING_COUNT];

static struct held_entry *entry_at(struct held_entries *held, uint32_t offset)
{
    return (struct held_entry *)(void *)&held->bytes[offset / 8];
}

void contrail_filter_flush(struct contrail_ring *ring)
{
    struct held_entries *held = &held_entries[ring - contrail_rings];
    if (held->used == 0)
        return;
    for (uint32_t at = 0; at < held->used;) {
        const struct held_entry *entry = entry_at(held, at);
        const struct contrail_piece fields = {entry + 1, entry->size, CONTRAIL_PIECE_VALUE};
        contrail_ring_write(ring, entry->id, entry->cycles, &fields, 1);
        at += sizeof *entry + CONTRAIL_ALIGN(entry->size);
    }
    /* Pairs with contrail_filter_held_after(). */
    CONTRAIL_STORE(held->used, 0, RELEASE);
}

static bool hold(struct held_entries *held, const struct contrail_sighting *sighting)
{
    size_t room = sizeof held->bytes - held->used;
    size_t slack;
    size_t size = contrail_measure_pieces(sighting->pieces, sighting->ring->piece_count, &slack);
    if (sizeof(struct held_entry) + size + slack > room)
        return false;
    struct held_entry *entry = entry_at(held, held->used);
    entry->cycles = sighting->cycles;
    entry->id = (uint16_t)contrail_event_id(sighting->event);
    entry->size = (uint16_t)contrail_put_pieces((uint8_t *)(entry + 1), sighting->pieces,
                                                sighting->ring->piece_count, slack);
    entry->earlier = held->last;
    held->last = held->used;
    if (held->used == 0)
        contrail_store_pair(&held->first_cycles, sighting->cycles);
    CONTRAIL_STORE(held->used, held->used + sizeof *entry + CONTRAIL_ALIGN(entry->size), RELEASE);
    return true;
}

static bool drop_if_short(struct held_entries *held, const struct contrail_sighting *sighting)
{
    if (held->used == 0)
        return false;
    const struct held_entry *entry = entry_at(held, held->last);
    uintptr_t function;
    contrail_copy(&function, entry + 1, sizeof function);
    if (function != function_of(sighting) ||
        sighting->cycles - entry->cycles > contrail_load_pair(&contrail_filter.duration_cycles))
        return false;
    CONTRAIL_STORE(held->used, held->last, RELEASE);
    held->last = entry->earlier;
    return true;
}

bool contrail_filter_passes(const struct contrail_sighting *sighting)
{
    struct held_entries *held = &held_entries[sighting->ring - contrail_rings];
    if (CONTRAIL_LOAD(contrail_filter.has_duration, ACQUIRE) && is_call(sighting)) {
        /* The outermost call need not return to prove long, and may never. */
        if (held->used > 0 && is_entry(sighting) &&
            sighting->cycles - entry_at(held, held->last)->cycles >
                contrail_load_pair(&contrail_filter.duration_cycles))
            contrail_filter_flush(sighting->ring);
        if (is_entry(sighting) ? hold(held, sighting) : drop_if_short(held, sighting))
            return false;
    }
    contrail_filter_flush(sighting->ring);
    return true;
}

uint64_t contrail_filter_held_after(void)
{
    uint64_t earliest = UINT64_MAX;
    for (uint32_t i = CONTRAIL_LOAD(contrail_recorder.rings_in_use, ACQUIRE); i-- > 0;) {
        if (CONTRAIL_LOAD(held_entries[i].used, ACQUIRE) == 0)
            continue;
        uint64_t cycles = contrail_load_pair(&held_entries[i].first_cycles) - 1;
        earliest = cycles < earliest ? cycles : earliest;
    }
    return earliest;
}

/* ---- Both ---- */

bool contrail_filter_is_watching(const struct contrail_ring *ring)
{
    return CONTRAIL_LOAD(contrail_filter.depth, RELAXED) ||
           CONTRAIL_LOAD(contrail_filter.has_duration, RELAXED) ||
           held_entries[ring - contrail_rings].used > 0;
}

/* A gap is noted before it takes effect, and its end afterwards. */
void contrail_filter_set(uint32_t depth, uint64_t duration_ns)
{
    bool was_on = contrail_filter.depth || contrail_filter.duration_ns;
    if (!was_on && (depth || duration_ns))
        contrail_note_change(CONTRAIL_CHANGE_CALL_FILTER, 0, true, contrail_clock_cycles());
    if (!contrail_filter.depth)
        CONTRAIL_STORE(contrail_filter.revision, contrail_filter.revision + 1, RELAXED);
    CONTRAIL_STORE(contrail_filter.depth, depth, RELAXED);
    contrail_filter.duration_ns = duration_ns;
    contrail_store_pair(&contrail_filter.duration_cycles, contrail_ns_to_cycles(duration_ns));
    CONTRAIL_STORE(contrail_filter.has_duration, duration_ns > 0, RELEASE);
    if (!was_on || depth || duration_ns)
        return;
    contrail_wait_for_watchers();
    contrail_note_change(CONTRAIL_CHANGE_CALL_FILTER, 0, false, contrail_clock_cycles());
}

void contrail_filter_reset_after_fork(void)
{
    for (size_t i = 0; i < CONTRAIL_RING_COUNT; i++)
        if (held_entries[i].used > 0)
            held_entries[i].used = 0;
}
