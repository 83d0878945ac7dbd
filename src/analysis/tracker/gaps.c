/* Enters gaps in the coverage, and forgets what each leaves unknown. */
#include "analysis/tracker/tracking.h"

typedef void change_set(struct gap_set *set, const struct gap *gap, int64_t from_ns);

static void change_aspects(const struct tracker *tracker, struct gap_set *sets,
                           const struct gap *gap, change_set *change)
{
    for (enum aspect aspect = 0; aspect < ASPECT_COUNT; aspect++) {
        if (gap->aspects >> aspect & 1)
            change(&sets[aspect], gap, tracker->span->chosen_begin_ns);
    }
}

static struct gap_set *find_named_set(struct recording_span *span, const char *name)
{
    struct gap_set *set = g_hash_table_lookup(span->named_gaps, name);
    if (!set) {
        span->has_named_gaps = true;
        gap_set_init(set = g_new(struct gap_set, 1));
        g_hash_table_insert(span->named_gaps, (char *)name, set);
    }
    return set;
}

static void change_sets(struct tracker *tracker, const struct gap *gap, change_set *change)
{
    if (gap->name) {
        change(find_named_set(tracker->span, gap->name), gap, tracker->span->chosen_begin_ns);
        if (gap->aspects & OF_ASPECT(CALLS))
            change(&tracker->single_functions, gap, NO_TIME);
        return;
    }
    change_aspects(tracker, tracker->span->gaps, gap, change);
    if (gap->spares_chosen_threads)
        return;
    change_aspects(tracker, tracker->anywhere, gap, change);
    if (gap->cpu) {
        change_aspects(tracker, ((struct cpu *)gap->cpu)->gaps, gap, change);
        return;
    }
    change_aspects(tracker, tracker->everywhere, gap, change);
    for (unsigned i = 0; i < tracker->present_cpus->len; i++)
        change_aspects(tracker, ((struct cpu *)tracker->present_cpus->pdata[i])->gaps, gap, change);
}

static void close_in_set(struct gap_set *set, const struct gap *gap, G_GNUC_UNUSED int64_t from_ns)
{
    gap_set_close(set, gap);
}

/* The time since the gap began has been reported as though it were known. */
static void revoke_time(struct tracker *tracker, const struct gap *gap, int64_t *revoked_ns)
{
    if (tracker->is_in_window && gap->aspects & (OF_ASPECT(WAITS) | OF_ASPECT(INTERRUPTS)))
        *revoked_ns = add_or_unbounded(
            *revoked_ns, tracker->now_ns - MAX(gap->begin_ns, tracker->span->begin_ns));
}

/* Its thread stops running as early as what has been reported allows. */
static void forget_thread_on(struct tracker *tracker, struct cpu *cpu, const struct gap *gap)
{
    struct thread *thread = cpu->thread;
    cpu->expected = NULL;
    cpu->stack_room = -1;
    if (!thread || (gap->spares_chosen_threads && thread->scheduling.is_chosen))
        return;
    int64_t now_ns = tracker->now_ns;
    tracker->now_ns = MAX(gap->begin_ns, cpu->since_ns);
    thread_forget(tracker, thread, gap->begin_ns);
    tracker->now_ns = now_ns;
}

static void forget_on_cpu(struct tracker *tracker, struct cpu *cpu, const struct gap *gap)
{
    revoke_time(tracker, gap, &cpu->revoked_ns);
    if (gap->aspects & OF_ASPECT(SWITCHES))
        forget_thread_on(tracker, cpu, gap);
    if (gap->aspects & OF_ASPECT(INTERRUPTS))
        cpu_forget_handlers(tracker, cpu, gap->begin_ns);
}

/* Any thread that is not seen running elsewhere could be woken, and run, where the gap is. */
static void forget_of_thread(struct tracker *tracker, struct thread *thread, const struct gap *gap)
{
    bool is_running = thread->activity == ACTIVITY_RUNNING;
    if (gap->aspects & OF_ASPECT(CALLS) && !(is_running && gap->cpu && gap->cpu != thread->cpu))
        calls_forget(tracker, thread, gap->begin_ns, gap->name);
    if (!(gap->aspects & OF_ASPECT(WAITS)))
        return;
    /* While it runs, only a release of its period can be missing. */
    if (is_running && (thread->jobs.is_periodic || !gap->cpu))
        jobs_forget(tracker, thread, gap->begin_ns);
    else if (!is_running)
        thread_forget(tracker, thread, gap->begin_ns);
}

static void forget(struct tracker *tracker, const struct gap *gap)
{
    revoke_time(tracker, gap, &tracker->span->revoked_ns);
    if (gap->cpu)
        forget_on_cpu(tracker, (struct cpu *)gap->cpu, gap);
    for (unsigned i = 0; !gap->cpu && i < tracker->present_cpus->len; i++)
        forget_on_cpu(tracker, tracker->present_cpus->pdata[i], gap);

    GPtrArray *watched = tracker->watched;
    for (unsigned i = 0; i < watched->len; i++) { /* While their owners' states still stand. */
        struct thread *thread = watched->pdata[i];
        if (gap->aspects & OF_ASPECT(WAITS) &&
            !(gap->spares_chosen_threads && thread->scheduling.is_chosen))
            object_wait_end(tracker, thread, EXTENT_CUT, gap->begin_ns, NULL);
    }
    for (unsigned i = watched->len; i-- > 0;) {
        struct thread *thread = watched->pdata[i];
        if (gap->spares_chosen_threads && thread->scheduling.is_chosen)
            continue;
        forget_of_thread(tracker, thread, gap);
        if (thread->activity <= ACTIVITY_ENDED && thread->calls.depth == 0 &&
            gap->aspects & OF_ASPECT(WAITS)) {
            thread->scheduling.is_watched = false;
            g_ptr_array_remove_index_fast(watched, i);
        }
    }
}

static void tell_finished(struct tracker *tracker, const struct gap *gap)
{
    struct recording_span *span = tracker->span;
    if (gap->end_ns <= span->chosen_begin_ns || !tracker->is_in_window)
        return;
    span->gap_count += !gap->is_foreseen;
    span->lost_events += gap->lost_events;
    span->has_damage |= gap->kind == GAP_KIND_DAMAGE;
    span->has_thread_rules |= gap->spares_chosen_threads;
    struct gap shown = *gap;
    shown.begin_ns = MAX(gap->begin_ns, span->begin_ns);
    if (gap->name)
        NOTIFY(tracker, named_gap, &shown);
    else
        NOTIFY(tracker, gap, &shown);
}

void gap_begin(struct tracker *tracker, struct gap *gap)
{
    gap->begin_ns = CLAMP(gap->begin_ns, tracker->span->start_ns, tracker->now_ns);
    if (gap->end_ns != UNBOUNDED)
        gap->end_ns = CLAMP(gap->end_ns, tracker->now_ns, LATEST_NS);
    tracker->thread_rule_count += gap->spares_chosen_threads;
    tracker->span->has_gap_of_interrupts_alone |= gap->aspects == OF_ASPECT(INTERRUPTS);
    forget(tracker, gap);
    change_sets(tracker, gap, gap_set_add);
    if (gap->aspects & OF_ASPECT(CALLS) && !gap->name)
        g_array_append_val(tracker->call_gap_begins, gap->begin_ns);
    NOTIFY(tracker, gap_begun, gap);
    if (gap->end_ns != UNBOUNDED)
        tell_finished(tracker, gap);
}

void gap_end(struct tracker *tracker, struct gap *gap)
{
    gap->end_ns = tracker->now_ns;
    tracker->thread_rule_count -= gap->spares_chosen_threads;
    change_sets(tracker, gap, close_in_set);
    NOTIFY(tracker, gap_closed, gap);
    tell_finished(tracker, gap);
}

/* Tells of the losses that began before the chosen times and last into them. */
void gaps_carry_in(struct tracker *tracker)
{
    for (unsigned i = 0; i < tracker->present_cpus->len; i++) {
        const struct cpu *cpu = tracker->present_cpus->pdata[i];
        struct gap gap = cpu->gaps[ASPECT_SWITCHES].first;
        gap.cpu = cpu;
        gap.lost_events = 0;
        gap.is_foreseen = false;
        if (gap.cause && gap.end_ns != UNBOUNDED)
            tell_finished(tracker, &gap);
    }
}

void gap_contradiction(struct tracker *tracker, struct cpu *cpu, unsigned aspects, int64_t since_ns,
                       const char *cause)
{
    /* Then records of every kind went missing unmarked, and counter wraps may have too. */
    if (tracker->span->capabilities->has_unchecked_records && tracker->is_in_window)
        tracker->span->unplaced_gap = "records are missing, as those that remain contradict";
    gap_begin(tracker, &(struct gap){GAP_KIND_LOSS, cause, aspects, cpu, NULL, since_ns,
                                     .end_ns = tracker->now_ns});
}

void track_unreliable_time(struct tracker *tracker)
{
    uint64_t duration_ns = MIN(value_of(tracker, UNRELIABLE_TIME_DURATION_NS)->u,
                               (uint64_t)(LATEST_NS - tracker->now_ns));
    /* The event at its very end is in doubt too. */
    gap_begin(tracker,
              &(struct gap){GAP_KIND_DOUBT, "time is doubtful", ALL_ASPECTS, tracker->cpu, NULL,
                            tracker->now_ns, tracker->now_ns + (int64_t)duration_ns + 1,
                            .has_unknown_length = true});
}

void span_summarise_gaps(const struct recording_span *span, int64_t end_ns, unsigned aspects,
                         const char *name, struct gap_summary *summary)
{
    /* Most gaps are of all aspects, so the widest set stands for the others. */
    struct gap_summary widest = {0};
    const struct gap_set *widest_set = NULL;
    for (enum aspect aspect = 0; aspect < ASPECT_COUNT; aspect++) {
        struct gap_summary own = {0};
        if (aspects >> aspect & 1)
            gap_set_summarise(&span->gaps[aspect], span->chosen_begin_ns, end_ns, &own);
        if (own.has_any && (!widest_set || own.total_ns > widest.total_ns)) {
            widest = own;
            widest_set = &span->gaps[aspect];
        }
    }
    if (widest_set)
        gap_set_summarise(widest_set, span->chosen_begin_ns, end_ns, summary);
    const struct gap_set *named = name ? g_hash_table_lookup(span->named_gaps, name) : NULL;
    if (named)
        gap_set_summarise(named, span->chosen_begin_ns, end_ns, summary);
}
