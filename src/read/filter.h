/* Which events a command shows. Every command gives --begin, --end, --event and --cpu to this. */
#ifndef CONTRAIL_READ_FILTER_H
#define CONTRAIL_READ_FILTER_H

#include "read/reader.h"
#include "read/time_base.h"

/* As users type them. Each may be NULL. */
struct filter_options {
    char *begin; /* Both ends are included. */
    char *end;
    char **events; /* Globs. */
    char **cpus;   /* Lists such as "0,2-3". */
    char **conditions;
    enum time_base time_base;
    bool is_gmt;
};

void filter_options_deinit(struct filter_options *options);

/* A filter serves one reader. */
struct filter *filter_create(const struct filter_options *options, GError **error);
void filter_destroy(struct filter *filter);
DEFINE_AUTO(filter)

bool filter_is_empty(const struct filter *filter);

/* Times are pinned down by each recording's first event, so show it that one at least. */
bool filter_accepts(struct filter *filter, const struct event *event);

/* The same, for its name, CPU and fields alone. */
bool filter_accepts_at_any_time(struct filter *filter, const struct event *event);

/* The options as they were typed, or NULL if there are none. */
char *filter_options_describe(const struct filter_options *options);

/*
 * As filter_accepts(), and also stops reading a recording once it is past the end. With `may_seek`
 * it steps over what lies before the beginning, so the caller will not see those events.
 */
bool filter_steer(struct filter *filter, struct reader *reader, const struct event *event,
                  bool may_seek);

/* Whether the loss could have hidden an event of the chosen times and CPUs. */
bool filter_accepts_loss(struct filter *filter, const struct loss *loss);

/* The time of the current recording's first event, or `fallback_ns` before there is one. */
int64_t filter_start_ns(const struct filter *filter, int64_t fallback_ns);

/* The chosen times in the current recording, from the clock's origin. */
void filter_window(const struct filter *filter, int64_t *begin_ns, int64_t *end_ns);

/* Warns of names that matched nothing, which are likely to be mistyped. */
void filter_conclude(const struct filter *filter, struct report *report);

#endif
