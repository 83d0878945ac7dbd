#include "output/view/gap_lanes.h"

/* Past so many that overlap, the last lane takes the rest. */
#define MAX_LAYERS 16

static int find_cpu_index(const struct gap *gap)
{
    return gap->cpu ? (int)gap->cpu->index : -1;
}

static guint hash_gap(const void *key)
{
    const struct gap *gap = key;
    return (guint)find_cpu_index(gap) * 31 + g_str_hash(gap->cause) +
           (gap->name ? g_str_hash(gap->name) : 0);
}

static gboolean gaps_are_alike(const void *left_key, const void *right_key)
{
    const struct gap *left = left_key;
    const struct gap *right = right_key;
    return find_cpu_index(left) == find_cpu_index(right) && left->kind == right->kind &&
           left->aspects == right->aspects && g_str_equal(left->cause, right->cause) &&
           g_strcmp0(left->name, right->name) == 0;
}

void gap_lanes_init(struct gap_lanes *lanes)
{
    lanes->list = g_ptr_array_new_with_free_func(g_free);
    lanes->firsts = g_hash_table_new(hash_gap, gaps_are_alike);
}

void gap_lanes_deinit(struct gap_lanes *lanes)
{
    g_hash_table_unref(lanes->firsts);
    g_ptr_array_unref(lanes->list);
}

static struct gap_lane *add_lane(struct gap_lanes *lanes, const struct gap *gap)
{
    struct gap_lane *lane = g_new(struct gap_lane, 1);
    *lane = (struct gap_lane){*gap, lanes->list->len, 0, NULL};
    g_ptr_array_add(lanes->list, lane);
    return lane;
}

unsigned gap_lanes_place(struct gap_lanes *lanes, const struct gap *gap, int64_t begin_ns,
                         int64_t end_ns)
{
    struct gap_lane *lane = g_hash_table_lookup(lanes->firsts, gap);
    if (!lane) {
        lane = add_lane(lanes, gap);
        g_hash_table_insert(lanes->firsts, &lane->gap, lane);
    }
    for (unsigned layer = 1; lane->end_ns > begin_ns && layer < MAX_LAYERS; layer++) {
        if (!lane->next)
            lane->next = add_lane(lanes, gap);
        lane = lane->next;
    }
    lane->end_ns = MAX(lane->end_ns, end_ns);
    return lane->index;
}
