/* What loss, damage and doubtful time leave unknown, and until when. */
#include "analysis/tracking.h"

/* Any thread that is not seen running elsewhere could run on the CPU. NULL stands for all CPUs. */
void gaps_forget(struct tracker *tracker, struct cpu *cpu)
{
    for (unsigned i = 0; i < tracker->cpus->len; i++) {
        if (!cpu || cpu == tracker->cpus->pdata[i])
            cpu_forget(tracker, tracker->cpus->pdata[i]);
    }
    GPtrArray *watched = tracker->watched;
    for (unsigned i = 0; i < watched->len; i++) /* While their owners' states still stand. */
        lock_wait_end(tracker, watched->pdata[i], UNFINISHED);
    unsigned kept = 0;
    for (unsigned i = 0; i < watched->len; i++) {
        struct thread *thread = watched->pdata[i];
        if (cpu && thread->activity == ACTIVITY_RUNNING && thread->cpu != cpu) {
            jobs_end(tracker, thread, thread->release_count, UNFINISHED);
            watched->pdata[kept++] = thread;
        } else {
            thread_forget(tracker, thread);
            thread->is_watched = false;
        }
    }
    g_ptr_array_set_size(watched, (int)kept);
}

static void extend_gap(struct tracker *tracker, struct cpu *cpu, int64_t end_ns)
{
    tracker->clear_ns = MAX(tracker->clear_ns, end_ns);
    if (!cpu)
        tracker->all_clear_ns = MAX(tracker->all_clear_ns, end_ns);
    for (unsigned i = 0; i < tracker->cpus->len; i++) {
        struct cpu *each = tracker->cpus->pdata[i];
        if (!cpu || cpu == each)
            each->clear_ns = MAX(each->clear_ns, end_ns);
    }
}

void gaps_begin(struct tracker *tracker, struct cpu *cpu, struct gap gap)
{
    gap.cpu = cpu;
    gap.begin_ns = tracker->now_ns;
    gap.end_ns = CLAMP(gap.end_ns, tracker->now_ns, LATEST_NS);
    gaps_forget(tracker, cpu);
    extend_gap(tracker, cpu, gap.end_ns);
    if (gap.end_ns > tracker->window_begin_ns || gap.kind == GAP_DAMAGE)
        NOTIFY(tracker, gap, &gap);
}

/* Damage lasts until its stream's next event. NULL stands for all streams. */
void gaps_follow_damage(struct tracker *tracker, const struct stream_origin *resumed)
{
    for (unsigned i = tracker->damage->len; i-- > 0;) {
        struct damage damage = g_array_index(tracker->damage, struct damage, i);
        bool is_over = !resumed || damage.origin == resumed;
        extend_gap(tracker, damage.cpu, tracker->now_ns + !is_over);
        if (is_over)
            g_array_remove_index_fast(tracker->damage, i);
    }
}
