/* The gaps that a trace declares: in COVERAGE events, and in the metadata of a slice. */
#include "analysis/tracker/tracking.h"

#include <inttypes.h>

static const struct {
    enum gap_kind kind;
    const char *clause;
} causes[] = {
    [GAP_UNKNOWN] = {GAP_KIND_UNRECORDED, "it is not known what was being recorded"},
    [GAP_DAMAGE] = {GAP_KIND_DAMAGE, "the capture is damaged"},
    [GAP_MISSING] = {GAP_KIND_DAMAGE, "part of the capture is missing"},
    [GAP_STOPPED] = {GAP_KIND_UNRECORDED, "recording was stopped"},
    [GAP_PAUSED] = {GAP_KIND_UNRECORDED, "recording was paused"},
    [GAP_FROZEN] = {GAP_KIND_UNRECORDED, "recording was frozen"},
    [GAP_NOT_KEPT] = {GAP_KIND_UNRECORDED, "a trigger kept no history"},
    [GAP_DISABLED] = {GAP_KIND_UNRECORDED, "events were disabled"},
    [GAP_THREAD_RULE] = {GAP_KIND_UNRECORDED, "a thread rule left threads out"},
    [GAP_PRIORITY_WINDOW] = {GAP_KIND_UNRECORDED, "a priority window left threads out"},
    [GAP_PARTLY_TRACED] = {GAP_KIND_UNRECORDED, "the function was traced only in part"},
    [GAP_CALL_FILTER] = {GAP_KIND_UNRECORDED, "a map left calls out"},
};

unsigned aspects_hidden_with(enum vocab_event event)
{
    enum aspect aspect = aspect_of_event(event);
    return 1U << aspect | (aspect == ASPECT_SWITCHES ? OF_ASPECT(WAITS) : 0);
}

/* An event of the vocabulary takes its whole aspect with it, and any other only itself. */
static void narrow_to_event(struct gap *gap, const char *name)
{
    enum vocab_event event = binding_event_named(name);
    gap->aspects = aspects_hidden_with(event);
    gap->name = event == VOCAB_OTHER && !g_str_equal(name, "*") ? name : NULL;
}

static struct gap read_gap(struct tracker *tracker, uint64_t scope, uint64_t cause)
{
    cause = cause < G_N_ELEMENTS(causes) ? cause : GAP_UNKNOWN;
    struct gap gap = {causes[cause].kind, causes[cause].clause, ALL_ASPECTS,
                      .begin_ns = tracker->now_ns, .end_ns = UNBOUNDED};
    if (scope == GAP_CPU && !tracker->class->capabilities->streams_are_threads) {
        gap.cpu = tracker->cpu;
    } else if (scope == GAP_THREADS) {
        gap.aspects &= ~OF_ASPECT(INTERRUPTS);
        gap.spares_chosen_threads = true;
    } else if (scope == GAP_EVENT || scope == GAP_FUNCTION) {
        g_autofree char *text = copy_text(tracker, COVERAGE_NAME);
        const char *name = g_string_chunk_insert_const(tracker->gap_names, text);
        gap.aspects = OF_ASPECT(CALLS);
        gap.name = g_str_equal(name, "*") ? NULL : name;
        if (scope == GAP_EVENT)
            narrow_to_event(&gap, name);
        if (gap.aspects & OF_ASPECT(SWITCHES)) /* The switches tell whose each call is. */
            gap.aspects |= OF_ASPECT(CALLS);
    }
    /* What was lost before the first event may have begun at any time. */
    gap.has_unknown_length = gap.kind == GAP_KIND_DAMAGE && gap.begin_ns == tracker->span->start_ns;
    return gap;
}

static void choose_thread(struct tracker *tracker, bool is_chosen)
{
    struct thread *thread = thread_find(tracker, COVERAGE_TID, NO_FIELD);
    if (!thread)
        return;
    thread->scheduling.is_chosen = is_chosen;
    if (!is_left_out(tracker, thread))
        return;
    if (thread->cpu && thread->cpu->expected == thread)
        thread->cpu->expected = NULL;
    thread_forget(tracker, thread, tracker->now_ns);
}

void track_coverage(struct tracker *tracker)
{
    bool is_recorded = value_of(tracker, COVERAGE_RECORDED)->u;
    uint64_t scope = value_of(tracker, COVERAGE_SCOPE)->u;
    uint64_t cause = value_of(tracker, COVERAGE_CAUSE)->u;
    if (tracker->is_in_window && (cause == GAP_DAMAGE || cause == GAP_MISSING))
        tracker->span->has_damage |= tracker->now_ns > tracker->span->chosen_begin_ns;
    if (scope == GAP_THREAD) {
        choose_thread(tracker, is_recorded);
        return;
    }
    g_autofree char *name = copy_text(tracker, COVERAGE_NAME);
    g_autofree char *key = g_strdup_printf("%" PRIu64 " %" PRIu64 " %" PRId64 " %s", scope, cause,
                                           scope == GAP_CPU ? tracker->cpu->id : 0, name);
    struct gap *open = g_hash_table_lookup(tracker->declared_gaps, key);
    if (open && is_recorded) {
        gap_end(tracker, open);
        g_hash_table_remove(tracker->declared_gaps, key);
    } else if (!open && !is_recorded && tracker->now_ns < tracker->window_end_ns) {
        open = g_new(struct gap, 1);
        *open = read_gap(tracker, scope, cause);
        gap_begin(tracker, open);
        g_hash_table_insert(tracker->declared_gaps, g_steal_pointer(&key), open);
    }
}

/* What was under way when the slice began may be so still, so no --begin leaves this gap out. */
void gaps_declare_missing_start(struct tracker *tracker)
{
    int64_t end_ns = MAX(tracker->now_ns, tracker->span->chosen_begin_ns + 1);
    gap_begin(tracker, &(struct gap){GAP_KIND_UNRECORDED,
                                     "the trace is a slice that leaves out what came before",
                                     ALL_ASPECTS, .begin_ns = tracker->now_ns, .end_ns = end_ns,
                                     .has_unknown_length = true});
}

void gaps_declare_lacks(struct tracker *tracker, const struct capabilities *capabilities)
{
    struct gap gap = {GAP_KIND_UNRECORDED, "the trace is a slice that leaves events out",
                      ALL_ASPECTS, .begin_ns = tracker->now_ns, .end_ns = tracker->now_ns};
    if (capabilities->lacks_cpus)
        tracker->span->unplaced_gap = "the trace is a slice that leaves CPUs out";
    g_auto(GStrv) names = g_strsplit(capabilities->lacking_events ?: "", ",", 0);
    for (char **name = names; *name; name++) {
        narrow_to_event(&gap, g_string_chunk_insert_const(tracker->gap_names, *name));
        losses_open_gap(tracker, gap, NULL);
    }
}

void gaps_end_declared(struct tracker *tracker)
{
    GHashTableIter iterator;
    struct gap *gap;
    g_hash_table_iter_init(&iterator, tracker->declared_gaps);
    while (g_hash_table_iter_next(&iterator, NULL, (void **)&gap)) {
        gap->has_unknown_length |= gap->kind == GAP_KIND_DAMAGE && !tracker->is_past_end;
        gap_end(tracker, gap);
        g_hash_table_iter_remove(&iterator);
    }
}
