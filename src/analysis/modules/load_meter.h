/* The exact busiest window of a CPU. Memory depends on how much happens in one window. */
#ifndef CONTRAIL_ANALYSIS_MODULES_LOAD_METER_H
#define CONTRAIL_ANALYSIS_MODULES_LOAD_METER_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct busy_stretch {
    int64_t begin_ns;
    int64_t end_ns;
    int64_t before_ns; /* All busy time before it. */
};

struct load_meter {
    int64_t window_ns;
    int64_t peak_ns; /* Of the windows with no unknown time. Negative until there has been one. */
    int64_t peak_at_ns;
    int64_t most_ns; /* Of all windows, if their unknown time was busy. */

    int64_t begin_ns;
    int64_t unbroken_ns; /* No time is unknown since then. */
    int64_t now_ns;
    int64_t busy_ns;
    int64_t hopeless_ns; /* No window can be a new peak until `busy_ns` is past this. */
    int64_t busy_since_ns;
    struct busy_stretch *stretches; /* Those before that. */
    size_t first;
    size_t end;
    size_t capacity;
};

void load_meter_init(struct load_meter *meter, int64_t window_ns, int64_t begin_ns);
void load_meter_deinit(struct load_meter *meter);

void load_meter_add_unknown(struct load_meter *meter, int64_t end_ns);

/* For load_meter_add(). */
void load_meter_make_room(struct load_meter *meter);
bool load_meter_find_peak(struct load_meter *meter, int64_t begin_ns, bool is_busy);

/* Whether a slice is busy is anyone's guess: this has no branch on it. */
static inline void load_meter_append(struct load_meter *meter, int64_t end_ns, bool is_busy)
{
    if (G_UNLIKELY(meter->end == meter->capacity))
        load_meter_make_room(meter);
    int64_t busy_mask = -(int64_t)is_busy;
    int64_t open_ns = meter->now_ns - meter->busy_since_ns;
    meter->stretches[meter->end] =
        (struct busy_stretch){meter->busy_since_ns, meter->now_ns, meter->busy_ns - open_ns};
    meter->end += (open_ns & ~busy_mask) > 0;
    meter->busy_since_ns += (end_ns - meter->busy_since_ns) & ~busy_mask;
    meter->busy_ns += (end_ns - meter->now_ns) & busy_mask;
    meter->now_ns = end_ns;
}

/* Any time since the last slice is unknown. Returns whether there is a new peak. */
static inline bool load_meter_add(struct load_meter *meter, int64_t begin_ns, int64_t end_ns,
                                  bool is_busy)
{
    if (G_UNLIKELY(begin_ns != meter->now_ns))
        load_meter_add_unknown(meter, begin_ns);
    load_meter_append(meter, end_ns, is_busy);
    return meter->busy_ns > meter->hopeless_ns && load_meter_find_peak(meter, begin_ns, is_busy);
}

#endif
