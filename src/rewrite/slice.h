/* Encodes the events and losses that a filter accepts into new packets. */
#ifndef CONTRAIL_REWRITE_SLICE_H
#define CONTRAIL_REWRITE_SLICE_H

#include "ctf/packet_sink.h"
#include "read/filter.h"

/*
 * Reads to the end. Traces from directories are named by their path below `root`, which is NULL for
 * other input. An error of the sink is left in the sink.
 */
bool slice_write(struct reader *reader, struct filter *filter, const char *root,
                 struct packet_sink *sink, struct report *report, GError **error);

struct slice_totals {
    uint64_t events;
    struct loss_total lost;
};

void slice_totals_report(const struct slice_totals *totals, struct report *report);

#endif
