#include "output/export/perfetto.h"

#include "os/file.h"
#include "output/export/perfetto_writing.h"

#include <errno.h>

#define RECORDING_MARGIN_NS 1000000

/* Stamps have no sign and Perfetto has one time line, so a recording may have to move later. */
static void on_recording_begun(struct observer *observer, const struct recording_span *span)
{
    struct perfetto *perfetto = (struct perfetto *)observer;
    int64_t shown_ns =
        time_in_base(perfetto->base, span->begin_ns, span->clock_offset_ns, span->start_ns);
    perfetto->begin_ns = span->begin_ns;
    perfetto->shift_ns =
        MAX((uint64_t)MAX(shown_ns, 0), perfetto->free_ns) - (uint64_t)span->begin_ns;
    sched_agree_with_tracker(perfetto);
}

static void on_recording_ended(struct observer *observer, const struct recording_span *span)
{
    struct perfetto *perfetto = (struct perfetto *)observer;
    perfetto->free_ns = stamp(perfetto, span->end_ns) + RECORDING_MARGIN_NS;
    sched_agree_with_tracker(perfetto);
    sched_flush(perfetto);
}

static void write_outgoing(void *outgoing, void *context)
{
    struct perfetto *perfetto = context;
    const struct text_buffer *batch = outgoing;
    if (!perfetto->write_errno &&
        !file_write_all(perfetto->fd, batch->start, text_buffer_size(batch)))
        perfetto->write_errno = errno;
}

struct perfetto *perfetto_create(struct tracker *tracker, enum time_base base, int fd)
{
    struct perfetto *perfetto = g_new(struct perfetto, 1);
    *perfetto = (struct perfetto){
        .observer = {.recording_begun = on_recording_begun, .recording_ended = on_recording_ended},
        .tracker = tracker,
        .fd = fd,
        .base = base,
    };
    double_buffer_init(&perfetto->buffer, write_outgoing, perfetto);
    sched_init(perfetto);
    tracks_init(perfetto);
    tracker_add_observer(tracker, &perfetto->observer);
    return perfetto;
}

void perfetto_destroy(struct perfetto *perfetto)
{
    double_buffer_deinit(&perfetto->buffer);
    sched_deinit(perfetto);
    tracks_deinit(perfetto);
    g_free(perfetto);
}

bool perfetto_flush(struct perfetto *perfetto)
{
    sched_flush(perfetto);
    double_buffer_flush(&perfetto->buffer);
    errno = perfetto->write_errno;
    return errno == 0;
}

bool perfetto_is_empty(const struct perfetto *perfetto)
{
    return perfetto->free_ns == 0;
}

bool perfetto_needs_values(void *context, const struct event_plan *plan)
{
    return tracker_needs_values(context, plan) || !tracker_finds_routine(plan);
}
