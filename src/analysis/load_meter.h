/* The exact busiest window of a CPU. Memory depends on how much happens in one window. */
#ifndef CONTRAIL_ANALYSIS_LOAD_METER_H
#define CONTRAIL_ANALYSIS_LOAD_METER_H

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
    int64_t peak_ns; /* Negative until there has been a whole window. */
    int64_t peak_at_ns;

    int64_t unbroken_ns; /* No slice is missing since then. */
    int64_t now_ns;
    int64_t busy_ns;
    int64_t hopeless_ns; /* No window can be a new peak until `busy_ns` is past this. */
    int64_t busy_since_ns;
    struct busy_stretch *stretches; /* Those before that. */
    size_t first;
    size_t end;
    size_t capacity;
};

void load_meter_init(struct load_meter *meter, int64_t window_ns);
void load_meter_deinit(struct load_meter *meter);

/* No window spans a hole between slices. Returns whether there is a new peak. */
bool load_meter_add(struct load_meter *meter, int64_t begin_ns, int64_t end_ns, bool is_busy);

/* Makes a hole. */
void load_meter_break(struct load_meter *meter);

#endif
