#include "base/progress.h"

#include <glib.h>
#include <stdatomic.h>

#define INTERVAL_US (250 * G_TIME_SPAN_MILLISECOND)

void progress_begin(struct progress *progress, const char *verb, uint64_t total_bytes)
{
    if (!progress)
        return;
    progress->verb = verb;
    progress->total_bytes = total_bytes;
    progress->done_bytes = 0;
    progress->due_us = g_get_monotonic_time() + INTERVAL_US;
}

void progress_add(struct progress *progress, uint64_t bytes)
{
    if (!progress)
        return;
    progress->done_bytes += bytes;
    int64_t now_us = g_get_monotonic_time();
    int64_t due_us = progress->due_us;
    if (now_us >= due_us &&
        atomic_compare_exchange_strong(&progress->due_us, &due_us, now_us + INTERVAL_US)) {
        progress->is_shown = true;
        progress->show(progress);
    }
}

void progress_reach(struct progress *progress, uint64_t done_bytes)
{
    if (progress)
        progress_add(progress, done_bytes - progress->done_bytes);
}

void progress_end(struct progress *progress)
{
    if (progress && atomic_exchange(&progress->is_shown, false))
        progress->hide();
}
