#include "analysis/load_meter.h"

void load_meter_init(struct load_meter *meter, int64_t window_ns)
{
    *meter = (struct load_meter){.window_ns = window_ns, .peak_ns = -1, .now_ns = INT64_MIN};
}

void load_meter_deinit(struct load_meter *meter)
{
    g_free(meter->stretches);
}

void load_meter_break(struct load_meter *meter)
{
    meter->now_ns = INT64_MIN;
}

static void make_room(struct load_meter *meter)
{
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

static inline void add_busy(struct load_meter *meter, int64_t begin_ns, int64_t end_ns)
{
    if (meter->end > meter->first && meter->stretches[meter->end - 1].end_ns == begin_ns) {
        meter->stretches[meter->end - 1].end_ns = end_ns;
    } else {
        if (G_UNLIKELY(meter->end == meter->capacity))
            make_room(meter);
        meter->stretches[meter->end++] = (struct busy_stretch){begin_ns, end_ns, meter->busy_ns};
    }
    meter->busy_ns += end_ns - begin_ns;
}

/* Tries the window that ends with the busy time so far. */
static inline bool try_window(struct load_meter *meter, int64_t begin_ns)
{
    while (meter->first < meter->end && meter->stretches[meter->first].end_ns <= begin_ns)
        meter->first++;
    int64_t busy_ns = 0;
    if (meter->first < meter->end) {
        const struct busy_stretch *oldest = &meter->stretches[meter->first];
        busy_ns = meter->busy_ns - oldest->before_ns - MAX(begin_ns - oldest->begin_ns, 0);
    }
    if (busy_ns <= meter->peak_ns)
        return false;
    meter->peak_ns = busy_ns;
    meter->peak_at_ns = begin_ns;
    return true;
}

/* A window gains while its end is busy, so the peak is the first or ends with a busy slice. */
bool load_meter_add(struct load_meter *meter, int64_t begin_ns, int64_t end_ns, bool is_busy)
{
    if (G_UNLIKELY(begin_ns != meter->now_ns)) {
        meter->unbroken_ns = begin_ns;
        meter->first = meter->end = 0;
        meter->busy_ns = 0;
    }
    meter->now_ns = end_ns;
    if (is_busy)
        add_busy(meter, begin_ns, end_ns);
    if (end_ns - meter->unbroken_ns < meter->window_ns)
        return false;
    if (is_busy)
        return try_window(meter, end_ns - meter->window_ns);
    return begin_ns - meter->unbroken_ns < meter->window_ns &&
           try_window(meter, meter->unbroken_ns);
}
