#include "output/view/track.h"

#include "analysis/tracker/observer.h"
#include "base/bytes.h"

enum {
    COLUMN_PAUSE,
    COLUMN_LENGTH,
    COLUMN_VALUE,
    COLUMN_COUNT
};

/*
 * A packed leaf is a byte for each column, which says how wide it is, and then TRACK_FANOUT rows. A
 * block has so many leaves that the call to read it costs less than its bytes do.
 */
enum {
    MAX_LEAF_SIZE = COLUMN_COUNT + TRACK_FANOUT * COLUMN_COUNT * sizeof(uint64_t),
    BLOCK_LEAVES = 64,
};

struct block {
    uint64_t offset;
    size_t size;
};

void track_deinit(struct track *track)
{
    g_free(track->pending);
    g_free(track->unsent.start);
    g_clear_pointer(&track->blocks, g_array_unref);
    for (unsigned level = 0; level < TRACK_LEVELS; level++)
        g_clear_pointer(&track->levels[level], g_array_unref);
}

static size_t level_size(const struct track *track, unsigned level)
{
    return level < TRACK_LEVELS && track->levels[level] ? track->levels[level]->len : 0;
}

static const struct summary *level_at(const struct track *track, unsigned level, size_t index)
{
    return &g_array_index(track->levels[level], struct summary, index);
}

uint64_t track_span_count(const struct track *track)
{
    return level_size(track, 0) * TRACK_FANOUT + track->pending_count;
}

struct span track_extent(const struct track *track)
{
    int64_t begin_ns = level_size(track, 0) > 0   ? level_at(track, 0, 0)->begin_ns
                       : track->pending_count > 0 ? track->pending[0].begin_ns
                                                  : INT64_MAX;
    return (struct span){begin_ns, track->measure == MEASURE_SAMPLES ? INT64_MAX : track->end_ns,
                         0};
}

static struct summary summarise_samples(const struct span *spans, size_t count)
{
    int64_t lowest = INT64_MAX;
    int64_t highest = INT64_MIN;
    for (size_t i = 0; i < count; i++) {
        lowest = MIN(lowest, (int64_t)spans[i].value);
        highest = MAX(highest, (int64_t)spans[i].value);
    }
    return (struct summary){.begin_ns = spans[0].begin_ns,
                            .end_ns = spans[count - 1].end_ns,
                            .lowest = (float)lowest,
                            .highest = (float)highest,
                            .last = (float)(int64_t)spans[count - 1].value};
}

/* Which span is longest, and which state it is in, is anyone's guess: this has no branch on it. */
static inline struct summary summarise(enum track_measure measure, const struct span *spans,
                                       size_t count)
{
    if (measure == MEASURE_SAMPLES)
        return summarise_samples(spans, count);
    const uint64_t activity_mask = measure == MEASURE_STATES ? (1 << ACTIVITY_BITS) - 1 : 0;
    int64_t busy_ns = 0;
    int64_t ready_ns = 0;
    uint64_t longest = 0; /* Its length, and below that its index. */
    for (size_t i = 0; i < count; i++) {
        int64_t ns = spans[i].end_ns - spans[i].begin_ns;
        uint64_t activity = spans[i].value & activity_mask;
        busy_ns += ns & -(int64_t)(activity == (ACTIVITY_RUNNING & activity_mask));
        ready_ns += ns & -(int64_t)(activity == ACTIVITY_READY);
        longest = MAX(longest, (uint64_t)ns * TRACK_FANOUT + i);
    }
    const struct span *chosen = &spans[longest % TRACK_FANOUT];
    return (struct summary){.begin_ns = spans[0].begin_ns,
                            .end_ns = spans[count - 1].end_ns,
                            .busy_ns = (float)busy_ns,
                            .ready_ns = (float)ready_ns,
                            .longest_ns = (float)(chosen->end_ns - chosen->begin_ns),
                            .value = (uint32_t)chosen->value};
}

static inline void merge(enum track_measure measure, struct summary *summary,
                         const struct summary *next)
{
    summary->end_ns = next->end_ns;
    if (measure == MEASURE_SAMPLES) {
        summary->lowest = MIN(summary->lowest, next->lowest);
        summary->highest = MAX(summary->highest, next->highest);
        summary->last = next->last;
        return;
    }
    uint32_t is_longer = -(uint32_t)(next->longest_ns > summary->longest_ns);
    summary->value ^= (summary->value ^ next->value) & is_longer;
    summary->longest_ns = MAX(summary->longest_ns, next->longest_ns);
    summary->busy_ns += next->busy_ns;
    summary->ready_ns += next->ready_ns;
}

static void add_summary(struct track *track, unsigned level, const struct summary *summary)
{
    if (!track->levels[level])
        track->levels[level] = g_array_new(false, false, sizeof *summary);
    size_t size = g_array_append_vals(track->levels[level], summary, 1)->len;
    if (size % TRACK_FANOUT != 0 || level + 1 == TRACK_LEVELS)
        return;
    const struct summary *children = level_at(track, level, size - TRACK_FANOUT);
    struct summary parent = children[0];
    for (unsigned i = 1; i < TRACK_FANOUT; i++)
        merge(track->measure, &parent, &children[i]);
    add_summary(track, level + 1, &parent);
}

static inline uint8_t byte_width(uint64_t bits)
{
    return (uint8_t)((71 - __builtin_clzll(bits | 1)) / 8 - (bits == 0));
}

static inline size_t row_size(const uint8_t *leaf)
{
    return (size_t)leaf[COLUMN_PAUSE] + leaf[COLUMN_LENGTH] + leaf[COLUMN_VALUE];
}

static inline size_t leaf_size(const uint8_t *leaf)
{
    return COLUMN_COUNT + TRACK_FANOUT * row_size(leaf);
}

static void pack_leaf(const struct span *spans, uint8_t *leaf)
{
    uint64_t bits[COLUMN_COUNT] = {0};
    int64_t end_ns = spans[0].begin_ns;
    for (const struct span *span = spans; span < spans + TRACK_FANOUT; span++) {
        bits[COLUMN_PAUSE] |= (uint64_t)(span->begin_ns - end_ns);
        bits[COLUMN_LENGTH] |= (uint64_t)(span->end_ns - span->begin_ns);
        bits[COLUMN_VALUE] |= span->value;
        end_ns = span->end_ns;
    }
    for (unsigned column = 0; column < COLUMN_COUNT; column++)
        leaf[column] = byte_width(bits[column]);
    const size_t length_at = leaf[COLUMN_PAUSE];
    const size_t value_at = length_at + leaf[COLUMN_LENGTH];
    const size_t size = row_size(leaf);
    uint8_t *row = leaf + COLUMN_COUNT;
    end_ns = spans[0].begin_ns;
    for (unsigned i = 0; i < TRACK_FANOUT; i++, row += size) {
        struct span span = spans[i];
        store_le64(row, (uint64_t)(span.begin_ns - end_ns));
        store_le64(row + length_at, (uint64_t)(span.end_ns - span.begin_ns));
        store_le64(row + value_at, span.value);
        end_ns = span.end_ns;
    }
}

static void send_block(struct track *track)
{
    const struct block block = {store_size(track->store), text_buffer_size(&track->unsent)};
    text_buffer_append(&track->store->buffer.newest, track->unsent.start, block.size);
    double_buffer_drain(&track->store->buffer);
    track->unsent.at = track->unsent.start;
    if (!track->blocks)
        track->blocks = g_array_new(false, false, sizeof block);
    g_array_append_vals(track->blocks, &block, 1);
}

static void add_leaf(struct track *track)
{
    uint8_t *leaf = (uint8_t *)text_buffer_reserve(&track->unsent, MAX_LEAF_SIZE);
    pack_leaf(track->pending, leaf);
    track->unsent.at += leaf_size(leaf);
    struct summary summary = summarise(track->measure, track->pending, TRACK_FANOUT);
    add_summary(track, 0, &summary);
    if (level_size(track, 0) % BLOCK_LEAVES == 0)
        send_block(track);
}

static void make_room(struct track *track)
{
    if (track->pending_capacity < TRACK_FANOUT) {
        track->pending_capacity = MAX(4 * track->pending_capacity, 4);
        track->pending = g_renew(struct span, track->pending, track->pending_capacity);
        return;
    }
    add_leaf(track);
    track->pending_count = 0;
}

void track_append(struct track *track, const struct span *span)
{
    if (G_UNLIKELY(track->pending_count == track->pending_capacity))
        make_room(track);
    int64_t begin_ns = MAX(span->begin_ns, track->end_ns);
    track->end_ns = MAX(begin_ns, span->end_ns);
    track->pending[track->pending_count++] = (struct span){begin_ns, track->end_ns, span->value};
}

struct track_search {
    const struct track *track;
    struct track_query query;
    int64_t cell_ns;
    GArray *clusters;
    struct cluster growing; /* Its count is 0 if there is none. */
    int64_t growing_end_ns; /* What begins before this joins it. */
    size_t leaf_index;      /* The one that `leaf` points at, if it is not NULL. */
    const uint8_t *leaf;
};

static inline void close_cluster(struct track_search *search)
{
    if (search->growing.count > 0)
        g_array_append_vals(search->clusters, &search->growing, 1);
    search->growing.count = 0;
    search->growing_end_ns = 0;
}

static inline void take(struct track_search *search, struct cluster cluster)
{
    bool is_narrow = cluster.summary.end_ns - cluster.summary.begin_ns < search->cell_ns;
    if (is_narrow && cluster.summary.begin_ns < search->growing_end_ns) {
        merge(search->track->measure, &search->growing.summary, &cluster.summary);
        search->growing.count += cluster.count;
        return;
    }
    close_cluster(search);
    search->growing = cluster;
    if (is_narrow)
        search->growing_end_ns = (cluster.summary.begin_ns | (search->cell_ns - 1)) + 1;
}

static inline bool is_wanted(const struct track_search *search, int64_t begin_ns, int64_t end_ns)
{
    return end_ns >= search->query.begin_ns && begin_ns <= search->query.end_ns;
}

/* In two steps, because a shift by all 64 bits is undefined. */
static inline uint64_t width_mask(uint8_t width)
{
    return (UINT64_C(1) << 4 * width << 4 * width) - 1;
}

static const uint8_t *read_block(const struct track *track, size_t index)
{
    if (!track->blocks || index == track->blocks->len)
        return (const uint8_t *)track->unsent.start;
    const struct block *block = &g_array_index(track->blocks, struct block, index);
    return store_read(track->store, block->offset, block->size);
}

/* NULL if it cannot be read. */
static const uint8_t *find_leaf(struct track_search *search, size_t index)
{
    if (!search->leaf || index < search->leaf_index ||
        index / BLOCK_LEAVES != search->leaf_index / BLOCK_LEAVES) {
        search->leaf = read_block(search->track, index / BLOCK_LEAVES);
        search->leaf_index = index - index % BLOCK_LEAVES;
    }
    for (; search->leaf && search->leaf_index < index; search->leaf_index++)
        search->leaf += leaf_size(search->leaf);
    return search->leaf;
}

static bool unpack_leaf(struct track_search *search, size_t index, struct span spans[TRACK_FANOUT])
{
    const uint8_t *leaf = find_leaf(search, index);
    if (!leaf)
        return false;
    const size_t size = row_size(leaf);
    const size_t length_at = leaf[COLUMN_PAUSE];
    const size_t value_at = length_at + leaf[COLUMN_LENGTH];
    const uint64_t masks[] = {width_mask(leaf[0]), width_mask(leaf[1]), width_mask(leaf[2])};
    const uint8_t *row = leaf + COLUMN_COUNT;
    uint64_t ns = (uint64_t)level_at(search->track, 0, index)->begin_ns;
    for (unsigned i = 0; i < TRACK_FANOUT; i++, row += size) {
        ns += load_u64(row, false) & masks[COLUMN_PAUSE];
        spans[i].begin_ns = (int64_t)ns;
        ns += load_u64(row + length_at, false) & masks[COLUMN_LENGTH];
        spans[i].end_ns = (int64_t)ns;
        spans[i].value = load_u64(row + value_at, false) & masks[COLUMN_VALUE];
    }
    return true;
}

/* Spans that share a cell are summarised in one go, which is much faster than one by one. */
static void take_spans(struct track_search *search, const struct span *spans, size_t count)
{
    const struct span *end = spans + count;
    while (spans < end && spans->end_ns < search->query.begin_ns)
        spans++;
    while (spans < end && spans->begin_ns <= search->query.end_ns) {
        int64_t cell_end_ns = (spans->begin_ns | (search->cell_ns - 1)) + 1;
        size_t limit = MIN((size_t)(end - spans), TRACK_FANOUT);
        size_t taken = 1;
        while (taken < limit && spans[taken].end_ns < cell_end_ns)
            taken++;
        take(search, (struct cluster){summarise(search->track->measure, spans, taken), taken,
                                      spans->value});
        spans += taken;
    }
}

static void descend(struct track_search *search, unsigned level, size_t first, size_t end)
{
    uint64_t spans_each = TRACK_FANOUT;
    for (unsigned i = 0; i < level; i++)
        spans_each *= TRACK_FANOUT;
    for (size_t index = first; index < end; index++) {
        const struct summary *summary = level_at(search->track, level, index);
        struct span spans[TRACK_FANOUT];
        if (!is_wanted(search, summary->begin_ns, summary->end_ns))
            continue;
        if ((summary->end_ns - summary->begin_ns) / 2 < search->cell_ns) {
            take(search, (struct cluster){*summary, spans_each, 0});
        } else if (level > 0) {
            descend(search, level - 1, index * TRACK_FANOUT, (index + 1) * TRACK_FANOUT);
        } else if (unpack_leaf(search, index, spans)) {
            take_spans(search, spans, TRACK_FANOUT);
        }
    }
}

static bool find_last_before(const struct span *spans, size_t count, int64_t *time_ns)
{
    while (count > 0 && spans[count - 1].begin_ns > *time_ns)
        count--;
    if (count > 0)
        *time_ns = spans[count - 1].begin_ns;
    return count > 0;
}

static void begin_at_earlier_span(struct track_search *search)
{
    const struct track *track = search->track;
    int64_t *time_ns = &search->query.begin_ns;
    if (find_last_before(track->pending, track->pending_count, time_ns))
        return;
    size_t low = 0;
    for (size_t high = level_size(track, 0); low < high;) {
        size_t middle = (low + high) / 2;
        if (level_at(track, 0, middle)->begin_ns <= *time_ns)
            low = middle + 1;
        else
            high = middle;
    }
    struct span spans[TRACK_FANOUT];
    if (low > 0 && unpack_leaf(search, low - 1, spans))
        find_last_before(spans, TRACK_FANOUT, time_ns);
}

void track_find(const struct track *track, const struct track_query *query, GArray *clusters)
{
    struct track_search search = {
        .track = track,
        .query = *query,
        .cell_ns = query->cell_bits == EVERY_SPAN ? 0 : INT64_C(1) << query->cell_bits,
        .clusters = g_array_set_size(clusters, 0),
    };
    if (track->measure == MEASURE_SAMPLES)
        begin_at_earlier_span(&search);
    /* Each level ends with a few summaries that have no parent yet. */
    for (unsigned level = TRACK_LEVELS; level-- > 0;)
        descend(&search, level, level_size(track, level + 1) * TRACK_FANOUT,
                level_size(track, level));
    if (track->pending)
        take_spans(&search, track->pending, track->pending_count);
    if (query->open)
        take_spans(&search, query->open, 1);
    close_cluster(&search);
}
