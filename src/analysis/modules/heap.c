/* What was allocated from the heap, in all and by each calling function. */
#include "analysis/modules/subjects.h"

#include <inttypes.h>

/* The part of a heap's row, and of an allocator's. */
struct allocations {
    struct number count, first_at, failures, first_failure_at, live, blocks, peak, peak_at;
    struct number most_used, least_free; /* These two are only the heap's. */
    struct row *row;
    char *name;
    char *site;               /* Where an allocator calls from, while that is one place. */
    int64_t totals_ns;        /* Of the allocator's latest own count, */
    int64_t counted_failures; /* and the failures in it. */
};

struct heap_block {
    uint64_t address;
    int64_t size;
    struct allocations *owner;
};

struct heaps {
    struct analysis analysis;
    struct analysis *of_allocators;

    /* These are of the recording in hand. */
    struct allocations *heap; /* NULL until the recording shows one. */
    GHashTable *blocks;       /* Those allocated since the last gap. */
    GHashTable *by_name;
    struct id_map by_caller;
};

#define LEVEL (IS_BOUNDED | IS_INFERRED)
#define OF_HEAP HAS_HEAP, .aspects = OF_ASPECT(OBJECTS)
#define UNSEEN_BLOCKS .cause = "a gap hides what was allocated before"
#define NO_TOTALS                                                                                  \
    .cause = "the allocator's own count does not cover just the span",                             \
    .absence = "the target has not reported the allocator's own count"

/* clang-format off */
#define ALLOCATION_COLUMNS(section)                                                                \
    {"allocations", "allocations", CELL(allocations, count), UNIT_COUNT, IS_FIRST_SEEN, section,   \
     NULL, "Allocations", OF_HEAP, .time = "first_at", .pooling = POOL_SUM},                       \
    {"first_at", "first_at_ns", CELL(allocations, first_at), UNIT_TIME, 0, section, "first at",    \
     "First at", OF_HEAP},                                                                         \
    {"failures", "failures", CELL(allocations, failures), UNIT_COUNT,                              \
     IS_BOUNDED | IS_FIRST_SEEN | IS_FAULT_COUNT, section, "failed", "Failed allocations",         \
     OF_HEAP, .time = "first_failure_at"},                                                         \
    {"first_failure_at", "first_failure_at_ns", CELL(allocations, first_failure_at), UNIT_TIME,    \
     .title = "First failure at", .needs = HAS_HEAP},                                              \
    {"live", "live_bytes", CELL(allocations, live), UNIT_BYTES, LEVEL, section, NULL,              \
     "Still allocated", OF_HEAP, UNSEEN_BLOCKS},                                                   \
    {"live_blocks", "live_blocks", CELL(allocations, blocks), UNIT_COUNT, LEVEL, section,          \
     "blocks", "Blocks still allocated", OF_HEAP, .drift = MAY_MOVE, UNSEEN_BLOCKS},               \
    {"peak", "peak_bytes", CELL(allocations, peak), UNIT_BYTES, LEVEL, section, NULL, "Peak",      \
     OF_HEAP, UNSEEN_BLOCKS, .time = "peak_at"},                                                   \
    {"peak_at", "peak_at_ns", CELL(allocations, peak_at), UNIT_TIME, 0, section, "peak at",        \
     "Peak at", OF_HEAP}
/* clang-format on */

static const struct column heap_columns[] = {
    ALLOCATION_COLUMNS("Heap"),
    {"used_max", "used_max_bytes", CELL(allocations, most_used), UNIT_BYTES,
     STARTS_UNKNOWN | IS_BOUNDED, "Heap", "most used", "Most used", OF_HEAP, NO_TOTALS},
    {"free_min", "free_min_bytes", CELL(allocations, least_free), UNIT_BYTES,
     STARTS_UNKNOWN | IS_BOUNDED, "Heap", "least free", "Least free", OF_HEAP, .drift = MAY_SHRINK,
     NO_TOTALS},
    {0},
};

static const struct column allocator_columns[] = {ALLOCATION_COLUMNS("Allocators"), {0}};

static struct allocations *add_part(struct analysis *analysis, char *name)
{
    const struct recording_span *span = current_span(analysis);
    struct row *row = table_add_row(analysis->table, NULL, span->machine, span);
    struct allocations *part = row_part(analysis, row);
    row->entity = part;
    part->row = row;
    part->name = name;
    part->totals_ns = NO_TIME;
    return part;
}

static struct allocations *find_heap(struct heaps *self)
{
    if (!self->heap)
        self->heap = add_part(&self->analysis, g_strdup("heap"));
    return self->heap;
}

/* A row is a function and not a line, so that it keeps its name from build to build. */
static struct allocations *find_allocator(struct heaps *self, const struct kernel_event *event)
{
    uint64_t caller = kernel_event_value(event, HEAP_ALLOCATE_CALLER)->u;
    struct allocations *part = id_map_find(&self->by_caller, caller);
    if (G_LIKELY(part))
        return part;
    const struct value *code = kernel_event_value(event, HEAP_ALLOCATE_CODE);
    g_autofree char *site = code->length > 0 ? g_strndup(code->text, code->length)
                                             : g_strdup_printf("0x%" PRIx64, caller);
    const char *end = g_strrstr(site, " at ");
    g_autofree char *name = end ? g_strndup(site, (size_t)(end - site)) : g_strdup(site);
    part = g_hash_table_lookup(self->by_name, name);
    if (!part) {
        part = add_part(self->of_allocators, g_steal_pointer(&name));
        part->site = g_steal_pointer(&site);
        g_hash_table_insert(self->by_name, part->name, part);
    } else if (g_strcmp0(part->site, site) != 0) {
        g_clear_pointer(&part->site, g_free);
    }
    id_map_set(&self->by_caller, caller, part);
    return part;
}

static void note_peak(struct allocations *part, int64_t time_ns)
{
    if (part->row->span->is_chosen && part->live.value > part->peak.value) {
        part->peak.value = part->live.value;
        part->peak_at.value = time_ns;
    }
}

/* The first change in the chosen times finds what was carried in. */
static void change_level(struct allocations *part, int64_t size, int sign, int64_t time_ns)
{
    note_peak(part, part->row->span->begin_ns);
    part->live.value += sign * size;
    part->blocks.value += sign;
    note_peak(part, time_ns);
}

static void draw_level(struct heaps *self, int64_t time_ns)
{
    const struct recording_span *span = self->heap->row->span;
    if (span->is_chosen && span->gaps[ASPECT_OBJECTS].clear_ns == NO_TIME)
        highlight(&self->analysis,
                  (struct highlight){"level", .begin_ns = time_ns, .end_ns = time_ns,
                                     .value = (uint64_t)self->heap->live.value,
                                     .row = self->heap->row});
}

static void account(struct heaps *self, const struct heap_block *block, int sign, int64_t time_ns)
{
    change_level(self->heap, block->size, sign, time_ns);
    change_level(block->owner, block->size, sign, time_ns);
}

static void release(struct heaps *self, uint64_t address, int64_t time_ns)
{
    const struct heap_block *block = g_hash_table_lookup(self->blocks, &address);
    if (!block)
        return;
    account(self, block, -1, time_ns);
    g_hash_table_remove(self->blocks, &address);
}

static void count(struct allocations *part, bool has_failed, int64_t time_ns)
{
    if (part->count.value++ == 0)
        part->first_at.value = time_ns;
    if (has_failed && part->failures.value++ == 0)
        part->first_failure_at.value = time_ns;
}

/* Each process has addresses of its own, which leave their top bits free. 0 stays 0. */
static uint64_t read_address(const struct kernel_event *event, unsigned field)
{
    uint64_t address = kernel_event_value(event, field)->u;
    uint64_t process = kernel_event_value(event, CONTEXT_VPID)->u;
    return address ? address ^ process << 48 ^ process >> 16 << 42 : 0;
}

static void allocate(struct heaps *self, const struct kernel_event *event)
{
    /* No sum of so many sizes can overflow before the host's own memory is full. */
    int64_t size = MIN(kernel_event_amount(event, HEAP_ALLOCATE_SIZE), UINT32_MAX);
    if (binding_has(event->binding, HEAP_ALLOCATE_COUNT))
        size = (int64_t)MIN((uint64_t)size *
                                MIN(kernel_event_value(event, HEAP_ALLOCATE_COUNT)->u, UINT32_MAX),
                            UINT32_MAX);
    uint64_t address = kernel_event_value(event, HEAP_ALLOCATE_STATUS)->i == 0
                           ? read_address(event, HEAP_ALLOCATE_ADDRESS)
                           : 0;
    uint64_t replaced = read_address(event, HEAP_ALLOCATE_REPLACED);
    if (replaced && (address || size == 0))
        release(self, replaced, event->time_ns);
    if (replaced && !address && size == 0)
        return; /* That realloc() was a free(). */
    struct heap_block block = {address, size, find_allocator(self, event)};
    const struct recording_span *span = event->cpu->span;
    if (span->is_chosen) {
        count(self->heap, block.address == 0, event->time_ns);
        count(block.owner, block.address == 0, event->time_ns);
    }
    if (block.address == 0 || gap_set_covers(&span->gaps[ASPECT_OBJECTS], event->time_ns))
        return;
    release(self, block.address, event->time_ns);
    struct heap_block *kept = g_new(struct heap_block, 1);
    *kept = block;
    g_hash_table_add(self->blocks, kept);
    account(self, kept, 1, event->time_ns);
}

static void take_totals(struct allocations *heap, const struct kernel_event *event)
{
    heap->totals_ns = event->time_ns;
    heap->counted_failures = kernel_event_amount(event, HEAP_TOTALS_FAILURES);
    heap->most_used.value = kernel_event_amount(event, HEAP_TOTALS_PEAK);
    heap->least_free.value =
        MAX(kernel_event_amount(event, HEAP_TOTALS_SIZE) - heap->most_used.value, 0);
}

static void on_kernel_event(struct observer *observer, const struct kernel_event *event)
{
    struct heaps *self = (struct heaps *)observer;
    if (event->kind == VOCAB_HEAP_TOTALS) {
        take_totals(find_heap(self), event);
    } else if (event->kind == VOCAB_HEAP_ALLOCATE) {
        find_heap(self);
        allocate(self, event);
        draw_level(self, event->time_ns);
    } else if (event->kind == VOCAB_HEAP_FREE && self->heap) {
        release(self, read_address(event, HEAP_FREE_ADDRESS), event->time_ns);
        draw_level(self, event->time_ns);
    }
}

/* Any block may be freed in it. */
static void on_gap_begun(struct observer *observer, const struct gap *gap)
{
    struct heaps *self = (struct heaps *)observer;
    if (gap->name || !(gap->aspects & OF_ASPECT(OBJECTS)))
        return;
    GHashTableIter iterator;
    struct heap_block *block;
    g_hash_table_iter_init(&iterator, self->blocks);
    while (g_hash_table_iter_next(&iterator, (void **)&block, NULL))
        account(self, block, -1, gap->begin_ns);
    g_hash_table_remove_all(self->blocks);
}

static void on_recording_found(struct observer *observer, const struct recording_span *span)
{
    struct heaps *self = (struct heaps *)observer;
    self->heap = NULL;
    g_hash_table_remove_all(self->blocks);
    g_hash_table_remove_all(self->by_name);
    id_map_clear(&self->by_caller);
    if (span->evidence & HAS_HEAP)
        find_heap(self);
}

static void on_recording_begun(struct observer *observer, const struct recording_span *span)
{
    if (((struct heaps *)observer)->heap)
        draw_level((struct heaps *)observer, span->begin_ns);
}

static void settle(struct analysis *analysis, struct row *row)
{
    struct allocations *part = row_part(analysis, row);
    int64_t clear_ns = row->span->gaps[ASPECT_OBJECTS].clear_ns;
    note_peak(part, row->span->begin_ns);
    part->live.above = part->blocks.above = part->peak.above = clear_ns == NO_TIME ? 0 : UNBOUNDED;
    part->failures.above = clear_ns > row->span->chosen_begin_ns ? UNBOUNDED : 0;
    row->weight = part->live.value;
    row->is_always_shown = row->is_alarming = part->failures.value > 0;
}

/* The allocator counts from the boot, whatever the trace lacks. A peak is a level that carries in.
 */
static void settle_heap(struct analysis *analysis, struct row *row)
{
    struct allocations *heap = row_part(analysis, row);
    const struct recording_span *span = row->span;
    settle(analysis, row);
    bool is_final = span->has_ended && heap->totals_ns == span->end_ns;
    heap->most_used.above = heap->least_free.below = is_final ? 0 : UNBOUNDED;
    if (!is_final)
        return;
    if (heap->failures.above > 0)
        number_set_range(&heap->failures, heap->failures.value, heap->counted_failures);
    if (heap->peak.above > 0) {
        number_set_range(&heap->peak, heap->peak.value, heap->most_used.value);
        number_set_range(&heap->live, heap->live.value, heap->most_used.value);
    }
}

static void list_portions(const struct analysis *analysis, const struct row *row,
                          const struct column *column, GArray *portions)
{
    const GPtrArray *rows = ((const struct heaps *)analysis)->of_allocators->table->rows;
    for (unsigned i = 0; column->offset == CELL(allocations, live) && i < rows->len; i++) {
        const struct row *owner = rows->pdata[i];
        const struct allocations *part = owner->entity;
        if (owner->span == row->span && part->live.value > 0)
            g_array_append_val(
                portions, ((struct portion){g_strdup(row_label(owner)), part->live.value, NULL}));
    }
}

static bool init(struct analysis *analysis, G_GNUC_UNUSED GError **error)
{
    struct heaps *self = (struct heaps *)analysis;
    self->of_allocators = figures_table(analysis->figures, &allocator_subject)->analyses[0];
    self->blocks = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    self->by_name = g_hash_table_new(g_str_hash, g_str_equal);
    return true;
}

static void deinit(struct analysis *analysis)
{
    struct heaps *self = (struct heaps *)analysis;
    g_clear_pointer(&self->blocks, g_hash_table_unref);
    g_clear_pointer(&self->by_name, g_hash_table_unref);
    id_map_clear(&self->by_caller);
}

static void deinit_part(G_GNUC_UNUSED struct analysis *analysis, void *memory)
{
    struct allocations *part = memory;
    g_free(part->name);
    g_free(part->site);
}

static void identify(struct row *row)
{
    const struct allocations *part = row->entity;
    row_set_name(row, g_strdup(part->name), g_strdup(part->site));
}

static const struct module heap_module = {
    .columns = heap_columns,
    .part_size = sizeof(struct allocations),
    .state_size = sizeof(struct heaps),
    .observer = {.recording_found = on_recording_found,
                 .recording_begun = on_recording_begun,
                 .gap_begun = on_gap_begun,
                 .kernel_event = on_kernel_event,
                 .early_topics =
                     TOPIC_BIT(recording_found) | TOPIC_BIT(gap_begun) | TOPIC_BIT(kernel_event)},
    .init = init,
    .deinit = deinit,
    .deinit_part = deinit_part,
    .settle = settle_heap,
    .list_portions = list_portions,
};

static const struct module allocator_module = {
    .columns = allocator_columns,
    .part_size = sizeof(struct allocations),
    .deinit_part = deinit_part,
    .settle = settle,
};

const struct subject heap_subject = {
    .name = "heap",
    .key = "heaps",
    .title = "Heap",
    .modules = {&heap_module},
    .needs = HAS_HEAP,
    .needs_every_row = true,
    .identify = identify,
};

const struct subject allocator_subject = {
    .name = "allocator",
    .key = "allocators",
    .title = "Allocators",
    .modules = {&allocator_module},
    .needs = HAS_HEAP,
    .hiding_aspects = OF_ASPECT(OBJECTS),
    .identify = identify,
};
