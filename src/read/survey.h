/* One full pass over an input that counts what is in it. */
#ifndef CONTRAIL_READ_SURVEY_H
#define CONTRAIL_READ_SURVEY_H

#include "read/filter.h"

struct tally {
    uint64_t events;
    struct loss_total lost;
    int64_t begin_ns; /* Of the first event and the last. Reversed if none has a time. */
    int64_t end_ns;
};

struct cpu_tally {
    int64_t cpu;
    struct tally tally;
};

struct name_count {
    const char *name; /* The reader's. */
    uint64_t count;
};

struct survey {
    struct tally total;
    uint64_t duration_ns; /* Of all recordings together. */
    uint64_t doubt_count; /* UNRELIABLE_TIME events. */
    uint64_t doubt_ns;
    bool has_other_uuid; /* A packet with events is not of its metadata's trace. */
    GArray *recordings;  /* Of struct tally. */
    GArray *cpus;        /* Of struct cpu_tally, in order. */
    GArray *names;       /* Of struct name_count, the most frequent first. */
};

/* For the reader's options, unless the filter has conditions. */
bool survey_needs_values(void *context, const struct event_plan *plan);

struct survey *survey_create(struct reader *reader, struct filter *filter, GError **error);
void survey_destroy(struct survey *survey);
DEFINE_AUTO(survey)

static inline bool tally_has_time(const struct tally *tally)
{
    return tally->begin_ns <= tally->end_ns;
}

static inline uint64_t tally_duration_ns(const struct tally *tally)
{
    return tally_has_time(tally) ? (uint64_t)tally->end_ns - (uint64_t)tally->begin_ns : 0;
}

#endif
