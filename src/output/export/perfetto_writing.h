/* What the parts of the Perfetto exporter share. The numbers are those of Perfetto's protos. */
#ifndef CONTRAIL_OUTPUT_EXPORT_PERFETTO_WRITING_H
#define CONTRAIL_OUTPUT_EXPORT_PERFETTO_WRITING_H

#include "analysis/tracker/tracker.h"
#include "base/double_buffer.h"
#include "base/id_map.h"
#include "output/export/protobuf.h"

enum {
    TRACE_PACKET = 1
};

/* For all of a packet but its texts. */
#define PACKET_ROOM 256

struct perfetto {
    struct observer observer;
    const struct tracker *tracker;
    struct double_buffer buffer;
    int fd;
    int write_errno;
    enum time_base base;
    int64_t begin_ns; /* Of the recording. */
    uint64_t shift_ns;
    uint64_t free_ns; /* The recordings so far end before this stamp. */

    /* By index. */
    GPtrArray *cpus;
    GArray *threads;
    GByteArray *named_functions;
    GPtrArray *classes;
    GByteArray *described_tracks; /* By uuid. */

    uint64_t annotation_count;
    struct id_map holders; /* By tid: the thread that the scheduling events last meant by it. */
};

static inline uint64_t stamp(const struct perfetto *perfetto, int64_t time_ns)
{
    return (uint64_t)MAX(time_ns, perfetto->begin_ns) + perfetto->shift_ns;
}

/* perfetto_sched.c: switches, wake-ups and interrupts, as Linux's ftrace would have them. */
void sched_init(struct perfetto *perfetto);
void sched_deinit(struct perfetto *perfetto);
/* At a gap and at either end, what runs changes with no switch. */
void sched_agree_with_tracker(struct perfetto *perfetto);
void sched_flush(struct perfetto *perfetto);

/* perfetto_tracks.c: calls, events, counters and gaps, as track events. */
void tracks_init(struct perfetto *perfetto);
void tracks_deinit(struct perfetto *perfetto);

#endif
