#include "import/rtems/time/ring_repair.h"

/* A chunk this large goes on unrepaired, so that memory stays bounded. */
enum {
    HELD_SIZE_LIMIT = 16 * 1024 * 1024
};

/* Positions count a CPU's items since boot, modulo 2^32. */
struct ring_chunk {
    unsigned cpu;
    uint64_t round;
    uint32_t first; /* The position of the first item that was sent. */
    uint32_t head;
    uint32_t lost;
    bool has_surplus; /* Items followed it that it did not announce. */
    bool is_spoilt;   /* Items of other chunks may be among its own. */
    size_t count;
    size_t capacity;
    uint8_t *items;
    const struct ring_chunk *successor;
};

struct repaired_ring {
    struct ring_chunk *latest; /* While it is held. */
    bool has_head;
    uint32_t head;
};

struct ring_repair {
    const struct rtems_format *format;
    struct timeline *timeline;
    struct repaired_ring *rings;
    GQueue held;
    size_t held_size;
    GQueue spare;
    uint64_t round;
};

static void chunk_destroy(void *chunk)
{
    g_free(((struct ring_chunk *)chunk)->items);
    g_free(chunk);
}

struct ring_repair *ring_repair_create(const struct rtems_format *format, struct timeline *timeline)
{
    struct ring_repair *repair = g_new0(struct ring_repair, 1);
    repair->format = format;
    repair->timeline = timeline;
    repair->rings = g_new0(struct repaired_ring, format->cpu_count);
    return repair;
}

void ring_repair_destroy(struct ring_repair *repair)
{
    g_queue_clear_full(&repair->held, chunk_destroy);
    g_queue_clear_full(&repair->spare, chunk_destroy);
    g_free(repair->rings);
    g_free(repair);
}

static const uint8_t *item_at(const struct rtems_format *format, const struct ring_chunk *chunk,
                              size_t index)
{
    return chunk->items + index * format->item_size;
}

static uint32_t step_to(const struct rtems_format *format, const struct ring_chunk *chunk,
                        size_t index)
{
    size_t before = (index > 0 ? index : chunk->count) - 1;
    return rtems_ticks_between(rtems_item_word(format, item_at(format, chunk, before)),
                               rtems_item_word(format, item_at(format, chunk, index)));
}

static size_t find_longest_step(const struct rtems_format *format, const struct ring_chunk *chunk,
                                size_t from, size_t to)
{
    size_t longest = from;
    for (size_t i = from + 1; i <= to; i++) {
        if (step_to(format, chunk, i) > step_to(format, chunk, longest))
            longest = i;
    }
    return longest;
}

/* Where new items end and old ones begin, the thread switches usually do not fit together. */
static size_t find_misfit(const struct rtems_format *format, const struct ring_chunk *chunk,
                          size_t limit)
{
    size_t switch_in = SIZE_MAX;
    enum rtems_meaning previous = RTEMS_PLAIN;
    for (size_t i = 0; i < chunk->count && (switch_in < limit || i <= limit); i++) {
        const uint8_t *item = item_at(format, chunk, i);
        enum rtems_meaning meaning = rtems_item_meaning(format, item);
        bool is_mid_switch = previous == RTEMS_SWITCH_OUT || previous == RTEMS_STACK_CURRENT;
        bool ends_switch = meaning == RTEMS_STACK_CURRENT || meaning == RTEMS_SWITCH_IN;
        if (i > 0 && i <= limit && (is_mid_switch || ends_switch) && step_to(format, chunk, i) > 0)
            return i;
        if (meaning == RTEMS_SWITCH_OUT && switch_in < limit &&
            rtems_item_data(format, item) !=
                rtems_item_data(format, item_at(format, chunk, switch_in)))
            return find_longest_step(format, chunk, switch_in + 1, MIN(i, limit));
        if (meaning == RTEMS_SWITCH_IN)
            switch_in = i;
        previous = meaning;
    }
    return 0;
}

/* Replacements follow the chunk's last item closely, and then time leaps back. Old items that were
 * sent just in time may come before them. */
static size_t find_leap_back(const struct rtems_format *format, const struct ring_chunk *chunk,
                             size_t limit)
{
    uint32_t last_word = rtems_item_word(format, item_at(format, chunk, chunk->count - 1));
    uint64_t rest_ticks = 0;
    for (size_t i = chunk->count - 1; i > 0 && rest_ticks < RTEMS_WRAP_TICKS; i--) {
        uint32_t ticks = step_to(format, chunk, i);
        uint32_t lateness =
            rtems_ticks_between(last_word, rtems_item_word(format, item_at(format, chunk, i - 1)));
        rest_ticks += ticks;
        if (i <= limit && ticks >= RTEMS_WRAP_TICKS / 4 && lateness <= ticks / 8 &&
            rest_ticks <= RTEMS_WRAP_TICKS)
            return i;
    }
    return 0;
}

static size_t count_replaced(const struct rtems_format *format, const struct ring_chunk *chunk)
{
    const struct ring_chunk *next = chunk->successor;
    uint32_t lapping = chunk->first + (uint32_t)format->ring_size; /* Replaces the first item. */
    int64_t possible = next ? (int32_t)(next->head - lapping) : chunk->lost ? INT32_MAX : 0;
    if (possible <= 0 || chunk->count < 2)
        return 0;

    /* Replacements come again in the next chunk, unless that has overflowed past them. */
    int64_t shift = next ? (int32_t)(lapping - next->first) : INT32_MIN;
    size_t unseen = (size_t)CLAMP(-shift, 0, (int64_t)chunk->count);
    size_t same = unseen;
    while (next && same < chunk->count && (size_t)((int64_t)same + shift) < next->count &&
           memcmp(item_at(format, chunk, same),
                  item_at(format, next, (size_t)((int64_t)same + shift)), format->item_size) == 0)
        same++;
    if (same > unseen)
        return same;
    if (next && next->lost == 0)
        return 0;

    size_t limit = MIN((size_t)possible, chunk->count - 1);
    size_t misfit = find_misfit(format, chunk, limit);
    size_t leap = find_leap_back(format, chunk, limit);
    return MAX(misfit, leap);
}

static void release_oldest(struct ring_repair *repair)
{
    const struct rtems_format *format = repair->format;
    struct ring_chunk *chunk = g_queue_pop_head(&repair->held);
    bool is_whole = !chunk->is_spoilt && chunk->count == chunk->head - chunk->first;
    size_t replaced = is_whole ? count_replaced(format, chunk) : 0;
    timeline_begin_chunk(repair->timeline, chunk->cpu);
    if (chunk->lost + replaced > 0)
        timeline_add_loss(repair->timeline, chunk->lost + replaced);
    if (chunk->is_spoilt)
        timeline_add_damage(repair->timeline, chunk->head - chunk->first, false);
    else if (chunk->count > replaced)
        timeline_add_items(repair->timeline, item_at(format, chunk, replaced),
                           chunk->count - replaced);

    if (repair->rings[chunk->cpu].latest == chunk)
        repair->rings[chunk->cpu].latest = NULL;
    repair->held_size -= chunk->count * format->item_size;
    if (chunk->capacity * format->cpu_count < HELD_SIZE_LIMIT / 8)
        g_queue_push_head(&repair->spare, chunk);
    else
        chunk_destroy(chunk);
}

void ring_repair_release_all(struct ring_repair *repair)
{
    while (repair->held.length > 0)
        release_oldest(repair);
}

/* An empty ring sends no chunk, so after two rounds there will be no successor. */
static bool is_ready(const struct ring_repair *repair, const struct ring_chunk *chunk)
{
    return chunk && (chunk->successor || chunk->round + 2 <= repair->round);
}

void ring_repair_begin_chunk(struct ring_repair *repair, unsigned cpu, uint32_t tail, uint32_t head)
{
    struct ring_chunk *previous = g_queue_peek_tail(&repair->held);
    repair->round += previous && cpu <= previous->cpu;
    if (previous)
        previous->is_spoilt = !ring_repair_is_chunk_whole(repair);
    while (is_ready(repair, g_queue_peek_head(&repair->held)))
        release_oldest(repair);

    struct ring_chunk *chunk = g_queue_pop_head(&repair->spare);
    if (!chunk)
        chunk = g_new0(struct ring_chunk, 1);
    struct repaired_ring *ring = &repair->rings[cpu];
    uint64_t ring_size = repair->format->ring_size;
    bool has_overflowed = ring_size > 0 && head - tail >= ring_size;
    uint32_t first = has_overflowed ? head - (uint32_t)(ring_size - 1) : tail;
    uint32_t expected = ring->has_head && (int32_t)(tail - ring->head) > 0 ? ring->head : tail;
    *chunk = (struct ring_chunk){.cpu = cpu,
                                 .round = repair->round,
                                 .first = first,
                                 .head = head,
                                 .lost = first - expected,
                                 .capacity = chunk->capacity,
                                 .items = chunk->items};
    if (ring->latest)
        ring->latest->successor = chunk;
    *ring = (struct repaired_ring){.latest = chunk, .has_head = true, .head = head};
    g_queue_push_tail(&repair->held, chunk);
}

void ring_repair_add_items(struct ring_repair *repair, const uint8_t *items, size_t count)
{
    size_t item_size = repair->format->item_size;
    struct ring_chunk *chunk = g_queue_peek_tail(&repair->held);
    size_t taken = chunk ? MIN(count, chunk->head - chunk->first - chunk->count) : 0;
    if (taken > 0) {
        size_t size = (chunk->count + taken) * item_size;
        if (size > chunk->capacity) {
            chunk->capacity = MAX(size, 2 * chunk->capacity);
            chunk->items = g_realloc(chunk->items, chunk->capacity);
        }
        memcpy(chunk->items + chunk->count * item_size, items, taken * item_size);
        chunk->count += taken;
        repair->held_size += taken * item_size;
    }
    if (repair->held_size > HELD_SIZE_LIMIT)
        ring_repair_release_all(repair);
    if (taken < count && chunk && repair->held.length > 0)
        chunk->has_surplus = true;
    else if (taken < count)
        timeline_add_items(repair->timeline, items + taken * item_size, count - taken);
}

bool ring_repair_is_chunk_whole(const struct ring_repair *repair)
{
    const struct ring_chunk *chunk = repair->held.tail ? repair->held.tail->data : NULL;
    return !chunk || (chunk->count == chunk->head - chunk->first && !chunk->has_surplus);
}
