/* How often each function or span was called, and how long that took. */
#include "analysis/modules/subjects.h"
#include "analysis/tables/estimates.h"
#include "analysis/tables/wording.h"
#include "os/glob.h"

struct function_times {
    struct number calls;
    struct distribution *elapsed, *self, *execution;
};

#define MAY_HAVE_HUNG "a thread has not been seen since an earlier gap, and may have hung in it"
#define OF_CALLS .aspects = OF_ASPECT(CALLS)
#define TIMES (IS_DISTRIBUTION | IS_BOUNDED)

static const struct column columns[] = {
    {"calls", "calls", CELL(function_times, calls), UNIT_COUNT, 0, "Functions and spans",
     .title = "Calls", OF_CALLS},
    {"elapsed", "elapsed", CELL(function_times, elapsed), UNIT_NS,
     TIMES | IS_EXPLAINED | IS_PROMINENT, "Function timing", .title = "Elapsed time", OF_CALLS},
    {"self", "self", CELL(function_times, self), UNIT_NS, TIMES, "Function timing",
     .title = "Self time", OF_CALLS,
     .cause = "a call inside it has no return, or was not recorded"},
    {"execution", "execution", CELL(function_times, execution), UNIT_NS, TIMES | IS_PROMINENT,
     "Function timing", .title = "Execution time",
     .cause = "the trace does not show all that preempted it",
     .absence = "the trace does not show when its thread ran; record sched_switch, or call "
                "contrail_thread_switch(); a function's elapsed time needs neither"},
    {0},
};

static inline struct function_times *find_part(struct analysis *analysis,
                                               const struct function *function)
{
    struct row **row = table_place(analysis->table, function->index);
    if (G_UNLIKELY(!*row))
        *row = table_add_row(analysis->table, function, current_span(analysis)->machine, NULL);
    return row_part(analysis, *row);
}

__attribute__((always_inline)) static inline void
time_call(struct analysis *analysis, struct function_times *part, const struct call *call)
{
    struct sample sample = sample_of(&call->duration, call->thread, NULL);
    measure(analysis, part, &part->elapsed, sample);
    struct sample own = sample_with(sample, call->self_ns + call->handler_calls_ns);
    own.above += call->unreturned_ns;
    if (call->may_hide_interrupts) /* Any call inside it may have been a handler's. */
        own.above = sample.above + sample.value - own.value;
    own.below = call->may_hide_callees ? own.value : own.below;
    measure(analysis, part, &part->self, own);
    sample.below = call->may_hide_interrupts ? sample.value : sample.below;
    if (G_LIKELY(call->execution_ns != UNKNOWN_NS))
        measure(analysis, part, &part->execution, sample_with(sample, call->execution_ns));
    else if (sample.extent != EXTENT_UNTIMED)
        allow_unseen(&part->execution, sample.value, sample.extent == EXTENT_MARGINAL,
                     columns[3].cause);
}

static void on_call(struct observer *observer, const struct call *call)
{
    struct function_times *part = find_part(analysis_of(observer), call->function);
    part->calls.value +=
        call->duration.begin_ns >= current_span(analysis_of(observer))->chosen_begin_ns;
    time_call(analysis_of(observer), part, call);
}

static void on_hidden_call(struct observer *observer, const struct call *call)
{
    if (call->duration.extent != EXTENT_UNTIMED)
        time_call(analysis_of(observer), find_part(analysis_of(observer), call->function), call);
}

static void allow_calls(struct function_times *part, const struct unseen *unseen)
{
    allow_for(&part->elapsed, unseen);
    allow_for(&part->self, unseen);
    allow_for(&part->execution, unseen);
}

static void on_unseen(struct observer *observer, const struct unseen *unseen)
{
    if (unseen->kind == UNSEEN_CALLS)
        allow_calls(find_part(analysis_of(observer), unseen->function), unseen);
}

static void settle(struct analysis *analysis, struct row *row)
{
    struct function_times *part = row_part(analysis, row);
    struct gap_summary gaps = row_gaps(analysis->figures, row, OF_ASPECT(CALLS), NULL);
    if (gaps.has_any)
        allow_calls(part, &(struct unseen){.longest_ns = gaps.longest_ns});
    for (unsigned i = 0; i < row->machine->spans->len; i++) {
        const struct recording_span *span = row->machine->spans->pdata[i];
        const struct gap_set *own = g_hash_table_lookup(span->named_gaps, row->name);
        if (span->unseen_call_ns >= 0)
            allow_calls(part, &(struct unseen){.longest_ns = span->unseen_call_ns,
                                               .cause = gaps.has_any ? NULL : MAY_HAVE_HUNG});
        /* A call may have begun in its own gap, and never returned. */
        if (own && own->clear_ns > span->chosen_begin_ns)
            allow_calls(
                part, &(struct unseen){.longest_ns = figures_span_end_ns(analysis->figures, span) -
                                                     own->first.begin_ns});
        /* Time that was given to one thread or handler may have been another's. */
        if (span->revoked_ns > 0 && part->execution)
            distribution_blur(part->execution, span->revoked_ns);
    }
    row->weight = part->self ? (int64_t)MIN(part->self->whole.total, INT64_MAX) : 0;
}

static const struct module module = {
    .columns = columns,
    .part_size = sizeof(struct function_times),
    .observer = {.call = on_call, .hidden_call = on_hidden_call, .unseen = on_unseen},
    .settle = settle,
};

static void identify(struct row *row)
{
    const struct function *function = row->entity;
    row_set_name(row, g_strdup(function->name), describe_function(function));
    row->has_id = true;
    row->id = function->address;
    row->id_mask = 1; /* On ARM, recorded addresses have the Thumb bit and listings do not. */
}

static void advise(const struct table *table, const char *pattern, GString *text)
{
    if (table->rows->len > 0 && !*((const struct row *)table->rows->pdata[0])->name)
        g_string_append(text, "; -e ELF gives them names");
    const GPtrArray *events = figures_table(table->figures, &event_subject)->rows;
    for (unsigned i = 0; i < events->len; i++) {
        const struct row *event = events->pdata[i];
        if (!event->is_always_shown && glob_matches(pattern, event->name)) {
            g_string_append_printf(
                text,
                "; '%s' is an event with no exit, which a rule on 'event %s' can count ('contrail "
                "link --list' says why a function has none)",
                event->name, event->name);
            return;
        }
    }
}

const struct subject function_subject = {
    .name = "function",
    .alias = "span",
    .key = "functions",
    .title = "Functions",
    .id_key = "address",
    .modules = {&module, &function_overhead_module},
    .has_named_gaps = true,
    .hiding_aspects = OF_ASPECT(CALLS),
    .identify = identify,
    .advise = advise,
};
