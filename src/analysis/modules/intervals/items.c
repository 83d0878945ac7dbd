/*
 * An item is dropped if it never arrives although a later one does. Where several with one key are
 * under way, any of them may be the one that arrives, so the bounds are the newest and the oldest.
 */
#include "analysis/modules/intervals/items.h"

#include "analysis/tables/measuring.h"
#include "base/heap.h"

/* Items that have not arrived, and those of one key. Past these, the oldest are forgotten. */
#define MAX_ITEMS 65536
#define MAX_ITEMS_OF_KEY 256

#define SHARED_KEY "several items with one key were under way at once, and any may be the one"
#define NO_KEY "several items were under way at once; a {key} would tell them apart"
#define TOO_MANY "too many items were under way to follow them all"

struct chain_item {
    GList of_chain;
    GList of_key;
    struct key_queue *queue;
    uint64_t number; /* Counts from 1. */
    int64_t begin_ns;
    const struct recording_span *span;
    unsigned next_hop;
    struct passage last;
    GArray *legs;
};

/* The items of one key, from when it had none. */
struct key_queue {
    uint64_t key;
    GQueue items;
    uint64_t first_number;
    int64_t first_ns;
    uint64_t last_number;
    int64_t last_ns;
};

struct items {
    struct analysis *analysis;
    const struct interval *interval;
    GQueue all;
    GHashTable *queues;
    uint64_t count;
    uint64_t surely_arrived; /* One with at least this number has. */
    uint64_t seems_arrived;  /* The same, by the likely pairing. */
    int64_t surely_arrived_begin_ns;
    int64_t longest_ns;
    bool is_out_of_order;

    int64_t last_stray_ns;  /* When a later hop last had the key of no item, or NO_TIME. */
    GHashTable *stray_keys; /* Only across machines. */
    bool has_run_backwards;

    /* Of those that were forgotten. */
    int64_t forgotten_ns; /* When the first began, or UNBOUNDED. */
    int64_t forgotten_at_ns;
    int64_t forgotten_drops;
};

struct items *items_create(struct analysis *analysis, const struct interval *interval)
{
    struct items *items = g_new(struct items, 1);
    *items = (struct items){
        analysis,
        interval,
        .queues = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free),
        .surely_arrived_begin_ns = NO_TIME,
        .last_stray_ns = NO_TIME,
        .stray_keys = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL),
        .forgotten_ns = UNBOUNDED,
    };
    return items;
}

static void remove_item(struct items *items, struct chain_item *item)
{
    g_queue_unlink(&items->all, &item->of_chain);
    g_queue_unlink(&item->queue->items, &item->of_key);
    if (item->queue->items.length == 0)
        g_hash_table_remove(items->queues, &item->queue->key);
    g_array_unref(item->legs);
    g_free(item);
}

void items_destroy(struct items *items)
{
    while (items->all.head)
        remove_item(items, items->all.head->data);
    g_hash_table_unref(items->queues);
    g_hash_table_unref(items->stray_keys);
    g_free(items);
}

static struct interval_times *part_of(const struct items *items)
{
    return row_part(items->analysis, items->interval->row);
}

static bool is_shared(const struct key_queue *queue)
{
    return queue->first_number != queue->last_number;
}

/* One that is certain goes before any that a gap or a shared key leaves in doubt. */
static void note_drop(struct items *items, const struct chain_item *item, bool is_certain)
{
    struct interval_times *part = part_of(items);
    if (part->first_drop.span && (part->is_drop_certain || !is_certain))
        return;
    part->first_drop = (struct instance){item->begin_ns, item->last.time_ns, item->last.thread,
                                         .span = item->span};
    part->is_drop_certain = is_certain;
}

/* If it turns up after all, it is a stray. */
static void forget_item(struct items *items, struct chain_item *item, int64_t now_ns)
{
    bool is_dropped = items->interval->has_keys && !is_shared(item->queue) &&
                      item->number < items->surely_arrived;
    if (!is_dropped) {
        allow_unseen(&part_of(items)->duration, UNBOUNDED, false, TOO_MANY);
        part_of(items)->dropped.above = part_of(items)->count.above = UNBOUNDED;
    }
    if (items->forgotten_ns == UNBOUNDED)
        items->forgotten_at_ns = now_ns;
    items->forgotten_ns = MIN(items->forgotten_ns, item->queue->first_ns);
    if (is_dropped && item->span->is_chosen && item->begin_ns >= item->span->begin_ns) {
        items->forgotten_drops++;
        note_drop(items, item, false);
    }
    remove_item(items, item);
}

static void begin_item(struct items *items, const struct passage *passage)
{
    int64_t now_ns = passage->time_ns;
    if (items->all.length == MAX_ITEMS)
        forget_item(items, items->all.head->data, now_ns);
    struct key_queue *queue = g_hash_table_lookup(items->queues, &passage->key);
    if (!queue) {
        queue = g_new(struct key_queue, 1);
        *queue =
            (struct key_queue){passage->key, .first_number = items->count + 1, .first_ns = now_ns};
        g_hash_table_insert(items->queues, &queue->key, queue);
    } else if (queue->items.length == MAX_ITEMS_OF_KEY) {
        forget_item(items, queue->items.head->data, now_ns);
    }
    struct chain_item *item = g_new(struct chain_item, 1);
    *item = (struct chain_item){{.data = item},
                                {.data = item},
                                queue,
                                ++items->count,
                                now_ns,
                                passage->span,
                                1,
                                *passage,
                                g_array_new(false, false, sizeof(struct leg))};
    g_queue_push_tail_link(&items->all, &item->of_chain);
    g_queue_push_tail_link(&queue->items, &item->of_key);
    queue->last_number = item->number;
    queue->last_ns = now_ns;
    items->has_run_backwards |= g_hash_table_contains(items->stray_keys, &passage->key);
}

/*
 * The one that has the fewest hops to skip. Of equals, a key that has come round again most likely
 * means the newest, and items with no key most likely keep their order.
 */
static struct chain_item *find_item(const struct items *items, const struct passage *passage,
                                    unsigned *hop)
{
    const struct key_queue *queue = g_hash_table_lookup(items->queues, &passage->key);
    bool is_newest = items->interval->has_keys;
    struct chain_item *found = NULL;
    unsigned fewest = MAX_HOPS;
    for (const GList *link = !queue      ? NULL
                             : is_newest ? queue->items.tail
                                         : queue->items.head;
         link && fewest > 0; link = is_newest ? link->prev : link->next) {
        struct chain_item *item = link->data;
        uint32_t ahead = passage->hops >> item->next_hop;
        if (ahead && (unsigned)__builtin_ctz(ahead) < fewest) {
            fewest = (unsigned)__builtin_ctz(ahead);
            found = item;
        }
    }
    *hop = found ? found->next_hop + fewest : 0;
    return found;
}

static const char *cause_of_doubt(const struct items *items, const struct key_queue *queue)
{
    return !is_shared(queue) ? NULL : items->interval->has_keys ? SHARED_KEY : NO_KEY;
}

/* In a gap it may have arrived, and another may have taken its key. */
static void finish_item(struct items *items, struct chain_item *item, int64_t clear_ns)
{
    const struct key_queue *queue = item->queue;
    int64_t now_ns = item->last.time_ns;
    int64_t latest_ns = MAX(queue->last_ns, MIN(clear_ns, now_ns));
    struct duration duration = {EXTENT_WHOLE, item->begin_ns, now_ns, latest_ns - item->begin_ns,
                                item->begin_ns - queue->first_ns};
    struct sample sample = sample_of(&duration, item->last.thread, NULL);
    sample.cause = cause_of_doubt(items, queue);
    interval_measure(items->analysis, items->interval, sample, item->span, item->legs);
    items->is_out_of_order |= item->number < items->seems_arrived;
    items->seems_arrived = MAX(items->seems_arrived, item->number);
    items->surely_arrived = MAX(items->surely_arrived, queue->first_number);
    items->surely_arrived_begin_ns = MAX(items->surely_arrived_begin_ns, queue->first_ns);
    items->longest_ns = MAX(items->longest_ns, now_ns - item->begin_ns);
    remove_item(items, item);
}

static void note_stray(struct items *items, const struct passage *passage)
{
    items->last_stray_ns = passage->time_ns;
    if (!items->interval->row->machine && g_hash_table_size(items->stray_keys) < MAX_ITEMS)
        g_hash_table_add(items->stray_keys, heap_copy(&passage->key, sizeof passage->key));
}

void items_pass(struct items *items, const struct passage *passage, int64_t clear_ns)
{
    unsigned hop;
    struct chain_item *item = find_item(items, passage, &hop);
    if (!item) {
        if (passage->hops & ~1U)
            note_stray(items, passage);
        if (passage->hops & 1)
            begin_item(items, passage);
        return;
    }
    interval_add_legs(item->legs, hop, &item->last, passage);
    item->last = *passage;
    item->next_hop = hop + 1;
    if (item->next_hop == items->interval->hops->len)
        finish_item(items, item, clear_ns);
}

bool items_have_run_backwards(const struct items *items)
{
    return items->has_run_backwards;
}

static void measure_unfinished(struct items *items, struct chain_item *item,
                               struct duration duration)
{
    struct sample sample = sample_of(&duration, NULL, NULL);
    sample.cause = cause_of_doubt(items, item->queue);
    interval_add_legs(item->legs, item->next_hop, &item->last,
                      &(struct passage){.time_ns = MAX(duration.end_ns, item->last.time_ns)});
    interval_measure(items->analysis, items->interval, sample, item->span, item->legs);
}

/* One that seems dropped may yet arrive, where items overtake each other and it is still young. */
static void count_drop(struct items *items, const struct chain_item *item, bool is_in_doubt,
                       int64_t end_ns)
{
    struct number *dropped = &part_of(items)->dropped;
    bool seems_dropped = item->number < items->seems_arrived;
    bool may_arrive = items->is_out_of_order && end_ns - item->begin_ns <= items->longest_ns;
    if (seems_dropped)
        note_drop(items, item, !is_in_doubt && !may_arrive);
    dropped->value += seems_dropped;
    dropped->below += seems_dropped && (is_in_doubt || may_arrive);
    dropped->above = add_or_unbounded(dropped->above, !seems_dropped && is_shared(item->queue));
}

static void end_item(struct items *items, struct chain_item *item,
                     const struct chain_coverage *coverage)
{
    const struct key_queue *queue = item->queue;
    int64_t end_ns = coverage->end_ns;
    bool is_overtaken = items->interval->has_keys && queue->last_number < items->surely_arrived;
    bool may_come_later = is_overtaken && coverage->goes_on;
    bool is_hidden = item->begin_ns < MAX(coverage->clear_ns, coverage->begin_ns);
    bool is_in_doubt = is_hidden || (is_shared(queue) && !is_overtaken);
    if (items->interval->has_keys && item->begin_ns >= coverage->begin_ns)
        count_drop(items, item, is_in_doubt || may_come_later, end_ns);
    if (may_come_later)
        allow_unseen(&part_of(items)->duration, end_ns - queue->first_ns, false,
                     "an item that was overtaken may arrive after --end");
    if (is_overtaken)
        return;
    if (!is_in_doubt)
        measure_unfinished(items, item,
                           (struct duration){EXTENT_OPEN, item->begin_ns, end_ns, 0, 0});
    else
        allow_unseen(&part_of(items)->duration, end_ns - queue->first_ns, !is_hidden,
                     cause_of_doubt(items, queue));
}

/*
 * Any that has not arrived may have done so in a gap, and one that began in a gap may have arrived
 * in a later one, or as a stray. Unless a later one has arrived, it may still be under way.
 */
static void allow_for_gaps(struct items *items, const struct chain_coverage *coverage)
{
    struct interval_times *part = part_of(items);
    int64_t begin_ns = MIN(coverage->first_gap_ns, items->forgotten_ns);
    for (const GList *link = items->all.head; link; link = link->next)
        begin_ns = MIN(begin_ns, ((const struct chain_item *)link->data)->queue->first_ns);
    bool is_overtaken = items->interval->has_keys && !coverage->goes_on &&
                        items->surely_arrived_begin_ns >= coverage->clear_ns;
    int64_t end_ns =
        is_overtaken ? MAX(coverage->clear_ns, items->last_stray_ns) : coverage->end_ns;
    if (end_ns <= coverage->chosen_begin_ns)
        return;
    allow_unseen(&part->duration,
                 begin_ns <= coverage->unknown_length_until_ns ? UNBOUNDED
                                                               : MAX(end_ns - begin_ns, 0),
                 false, NULL);
    part->count.above = UNBOUNDED;
    if (coverage->clear_ns > coverage->chosen_begin_ns)
        part->dropped.above = UNBOUNDED;
}

static void allow_for_forgotten(struct items *items, const struct chain_coverage *coverage)
{
    struct interval_times *part = part_of(items);
    bool has_strays = items->last_stray_ns >= items->forgotten_at_ns;
    if (items->interval->has_keys)
        part->dropped.value += items->forgotten_drops;
    if (has_strays || coverage->clear_ns > items->forgotten_ns)
        part->dropped.below += items->forgotten_drops;
    if (!has_strays)
        return;
    allow_unseen(&part->duration, items->last_stray_ns - items->forgotten_ns, false, TOO_MANY);
    part->count.above = UNBOUNDED;
}

void items_end(struct items *items, const struct chain_coverage *coverage)
{
    struct number *dropped = &part_of(items)->dropped;
    if (items->interval->has_keys)
        dropped->value = MAX(dropped->value, 0);
    for (const GList *link = items->all.head; link; link = link->next) {
        if (((struct chain_item *)link->data)->begin_ns <= coverage->end_ns)
            end_item(items, link->data, coverage);
    }
    if (coverage->clear_ns != NO_TIME)
        allow_for_gaps(items, coverage);
    if (items->forgotten_ns != UNBOUNDED)
        allow_for_forgotten(items, coverage);
}
