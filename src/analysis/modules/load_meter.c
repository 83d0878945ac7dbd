#include "analysis/modules/load_meter.h"

void load_meter_init(struct load_meter *meter, int64_t window_ns, int64_t begin_ns)
{
    *meter = (struct load_meter){.window_ns = window_ns,
                                 .peak_ns = -1,
                                 .begin_ns = begin_ns,
                                 .unbroken_ns = begin_ns,
                                 .now_ns = begin_ns,
                                 .hopeless_ns = -1,
                                 .busy_since_ns = begin_ns};
}

void load_meter_deinit(struct load_meter *meter)
{
    g_free(meter->stretches);
}

static void drop_stretches(struct load_meter *meter, int64_t before_ns)
{
    while (meter->first < meter->end && meter->stretches[meter->first].end_ns <= before_ns)
        meter->first++;
}

void load_meter_make_room(struct load_meter *meter)
{
    if (meter->now_ns - meter->begin_ns >= meter->window_ns)
        drop_stretches(meter, meter->now_ns - meter->window_ns);
    if (meter->first > meter->end / 2) {
        meter->end -= meter->first;
        memmove(meter->stretches, meter->stretches + meter->first,
                meter->end * sizeof *meter->stretches);
        meter->first = 0;
    } else {
        meter->capacity = MAX(2 * meter->capacity, 256);
        meter->stretches = g_renew(struct busy_stretch, meter->stretches, meter->capacity);
    }
}

/* Tries the window that ends with the busy time so far. */
static bool try_window(struct load_meter *meter, int64_t begin_ns)
{
    drop_stretches(meter, begin_ns);
    int64_t busy_ns = meter->now_ns - MAX(meter->busy_since_ns, begin_ns);
    if (meter->first < meter->end) {
        const struct busy_stretch *oldest = &meter->stretches[meter->first];
        busy_ns = meter->busy_ns - oldest->before_ns - MAX(begin_ns - oldest->begin_ns, 0);
    }
    meter->most_ns = MAX(meter->most_ns, busy_ns);
    bool is_peak = busy_ns > meter->peak_ns && begin_ns >= meter->unbroken_ns;
    if (is_peak) {
        meter->peak_ns = busy_ns;
        meter->peak_at_ns = begin_ns;
    }
    meter->hopeless_ns = meter->busy_ns - busy_ns + meter->peak_ns;
    return is_peak;
}

void load_meter_add_unknown(struct load_meter *meter, int64_t end_ns)
{
    if (end_ns <= meter->now_ns)
        return;
    load_meter_append(meter, end_ns, true);
    meter->unbroken_ns = end_ns;
    if (end_ns - meter->begin_ns >= meter->window_ns)
        try_window(meter, end_ns - meter->window_ns);
}

static bool try_window_that_ends_in(struct load_meter *meter, int64_t begin_ns, int64_t slice_ns)
{
    return slice_ns - begin_ns < meter->window_ns && meter->now_ns - begin_ns >= meter->window_ns &&
           try_window(meter, begin_ns);
}

/* A window gains while its end is busy, so the peak is a first one or ends with a busy slice. */
bool load_meter_find_peak(struct load_meter *meter, int64_t begin_ns, bool is_busy)
{
    int64_t end_ns = meter->now_ns;
    if (end_ns - meter->begin_ns < meter->window_ns)
        return false;
    if (is_busy)
        return try_window(meter, end_ns - meter->window_ns);
    bool is_peak = try_window_that_ends_in(meter, meter->begin_ns, begin_ns);
    return try_window_that_ends_in(meter, meter->unbroken_ns, begin_ns) || is_peak;
}
