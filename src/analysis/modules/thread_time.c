/* Where each thread's time went: running, ready, or blocked and on what. */
#include "analysis/modules/subjects.h"
#include "analysis/tables/estimates.h"
#include "analysis/tables/json.h"
#include "analysis/tables/text.h"
#include "analysis/tables/wording.h"
#include "base/small_array.h"

/* Past this many for one thread, further objects count under their reason alone. */
#define MAX_WAIT_OBJECTS 64
#define WAITS_SHOWN 4

struct blocked_time {
    const char *reason;
    const struct object *object;
    uint64_t count;
    int64_t ns;
};

struct thread_time {
    struct number cpu, interrupted, switch_ins, preemptions, migrations, ready, blocked, load;
    struct blocked_time *waits;
    unsigned wait_count;
    struct blocked_time first_waits[4];
    struct unknown_state unknown; /* The sum. */
};

#define OF_SWITCHES .aspects = OF_ASPECT(SWITCHES)
#define OF_WAITS .aspects = OF_ASPECT(WAITS)
#define UNKNOWN_START                                                                              \
    .cause = "what it did before its first event is unknown; --begin can leave that out"

static const struct column columns[] = {
    {"cpu_time", "cpu_ns", CELL(thread_time, cpu), UNIT_NS, IS_BOUNDED, "Threads", "CPU time",
     "CPU time", HAS_SWITCHES, OF_SWITCHES, UNKNOWN_START},
    {"load", "load_percent", CELL(thread_time, load), UNIT_SHARE, IS_BOUNDED, "Threads",
     .title = "Load", .needs = HAS_SWITCHES, OF_SWITCHES, .drift = MAY_MOVE, UNKNOWN_START,
     .ratio_of = "cpu_time"},
    {"interrupted_time", "interrupted_ns", CELL(thread_time, interrupted), UNIT_NS, IS_BOUNDED,
     .title = "Interrupted", .needs = HAS_SWITCHES | HAS_INTERRUPTS, UNKNOWN_START},
    {"switch_ins", "switch_ins", CELL(thread_time, switch_ins), UNIT_COUNT, IS_BOUNDED, "Threads",
     "switches", "Switches in", HAS_SWITCHES, OF_SWITCHES},
    {"preemptions", "preemptions", CELL(thread_time, preemptions), UNIT_COUNT, IS_BOUNDED,
     "Threads", "preempted", "Preemptions", HAS_SWITCHES | HAS_STATES, OF_SWITCHES},
    {"migrations", "migrations", CELL(thread_time, migrations), UNIT_COUNT, IS_BOUNDED, "Threads",
     "migrated", "Migrations", HAS_SWITCHES, OF_SWITCHES},
    {"ready_time", "ready_ns", CELL(thread_time, ready), UNIT_NS, IS_BOUNDED, "Threads", "ready",
     "Ready", HAS_JOBS, OF_WAITS, UNKNOWN_START},
    {"blocked_time", "blocked_ns", CELL(thread_time, blocked), UNIT_NS, IS_BOUNDED, "Threads",
     "blocked", "Blocked", HAS_JOBS, OF_WAITS, UNKNOWN_START},
    {0},
};

static const struct column *const blocked_column = &columns[7];

static void add_wait(struct thread_time *part, const char *reason, const struct object *object,
                     int64_t ns)
{
    struct blocked_time *known = part->waits;
    for (unsigned i = 0; i < part->wait_count; i++, known++) {
        if (known->reason == reason && known->object == object) {
            known->count++;
            known->ns += ns;
            return;
        }
    }
    if (object && part->wait_count >= MAX_WAIT_OBJECTS) {
        add_wait(part, reason, NULL, ns);
        return;
    }
    SMALL_ARRAY_RESERVE(part->waits, part->wait_count, part->first_waits);
    part->waits[part->wait_count++] = (struct blocked_time){reason, object, 1, ns};
}

static void on_state(struct observer *observer, const struct state *state)
{
    if (state->activity == ACTIVITY_OFF_CPU || (state->cpu && !state->cpu->is_shown))
        return;
    struct thread_time *part = thread_part(analysis_of(observer), state->thread);
    int64_t length_ns = state->end_ns - state->begin_ns;
    if (state->activity == ACTIVITY_RUNNING) {
        part->cpu.value += length_ns;
        part->interrupted.value += state->interrupted_ns;
    } else if (state->activity == ACTIVITY_READY) {
        part->ready.value += length_ns;
    } else {
        part->blocked.value += length_ns;
        add_wait(part, state->wait->reason, state->wait->object, length_ns);
    }
}

static void on_unknown_state(struct observer *observer, const struct unknown_state *state)
{
    struct unknown_state *sum =
        &((struct thread_time *)thread_part(analysis_of(observer), state->thread))->unknown;
    sum->running_ns = add_or_unbounded(sum->running_ns, state->running_ns);
    sum->ready_ns = add_or_unbounded(sum->ready_ns, state->ready_ns);
    sum->blocked_ns = add_or_unbounded(sum->blocked_ns, state->blocked_ns);
    sum->not_blocked_ns = add_or_unbounded(sum->not_blocked_ns, state->not_blocked_ns);
    sum->hides_switches |= state->hides_switches;
}

static void on_switch(struct observer *observer, const struct thread_switch *change)
{
    struct analysis *analysis = analysis_of(observer);
    if (change->is_preemption && change->previous && change->previous->id != 0)
        ((struct thread_time *)thread_part(analysis, change->previous))->preemptions.value++;
    if (change->next) {
        struct thread_time *part = thread_part(analysis, change->next);
        part->switch_ins.value++;
        part->migrations.value += change->is_migration;
        if (G_UNLIKELY(change->doubts_migration)) {
            part->migrations.below += change->is_migration;
            part->migrations.above += !change->is_migration;
        }
    }
}

static int compare_waits(const void *left, const void *right, G_GNUC_UNUSED void *context)
{
    int64_t left_ns = ((const struct blocked_time *)left)->ns;
    int64_t right_ns = ((const struct blocked_time *)right)->ns;
    return (left_ns < right_ns) - (left_ns > right_ns);
}

static void widen(struct number *number, int64_t below, int64_t above, int64_t either_way)
{
    number->below = add_or_unbounded(below, either_way);
    number->above = add_or_unbounded(above, either_way);
}

/* A span that begins with a gap may really have begun at any time in it. */
static bool has_unknown_length(const struct analysis *analysis, const struct row *row)
{
    struct gap_summary gaps = row_gaps(analysis->figures, row, OF_ASPECT(SWITCHES), NULL);
    return gaps.total_ns == UNBOUNDED || (gaps.has_any && !gaps.first.spares_chosen_threads &&
                                          gaps.first.begin_ns <= row->span->start_ns &&
                                          row->span->begin_ns == row->span->start_ns);
}

static void settle(struct analysis *analysis, struct row *row)
{
    struct thread_time *part = row_part(analysis, row);
    const struct recording_span *span = row->span;
    struct unknown_state unknown = part->unknown;
    if (row->thread->id == 0) { /* It may run whenever a CPU's thread is unknown. */
        struct gap_summary gaps = row_gaps(analysis->figures, row, OF_ASPECT(SWITCHES), NULL);
        unknown.running_ns = gaps.total_ns == UNBOUNDED ? UNBOUNDED : span->vacant_ns;
        unknown.hides_switches = gaps.has_any;
    }
    int64_t revoked_ns = add_or_unbounded(span->revoked_ns, span->tail_ns);
    widen(&part->cpu, 0, unknown.running_ns, revoked_ns);
    widen(&part->interrupted, 0,
          add_or_unbounded(unknown.running_ns,
                           MIN(unseen_interrupt_ns(analysis->figures, span), part->cpu.value)),
          revoked_ns);
    widen(&part->ready, 0, unknown.ready_ns, revoked_ns);
    widen(&part->blocked, unknown.not_blocked_ns, unknown.blocked_ns, revoked_ns);
    part->switch_ins.above = part->preemptions.above = unknown.hides_switches ? UNBOUNDED : 0;
    if (unknown.hides_switches)
        number_set_range(&part->migrations, 0, UNBOUNDED);
    number_set_share(&part->load, &part->cpu, figures_span_length_ns(analysis->figures, span),
                     span->silence_ns);
    if (part->load.value != NO_VALUE && has_unknown_length(analysis, row))
        number_set_range(&part->load, 0, WHOLE_SHARE);
    g_qsort_with_data(part->waits, (int)part->wait_count, sizeof *part->waits, compare_waits, NULL);
    row->weight = row->thread->id == 0 ? -part->cpu.value - 1 : part->cpu.value;
}

static void add_json(const struct analysis *analysis, const struct row *row,
                     struct text_buffer *json)
{
    const struct thread_time *part = row_part(analysis, row);
    if (column_why_unknown(analysis->figures, blocked_column, row)) {
        json_add_null(json, "blocked");
        return;
    }
    json_begin_array(json, "blocked");
    for (unsigned i = 0; i < part->wait_count; i++) {
        json_begin_object(json, NULL);
        json_add_text(json, "reason", part->waits[i].reason);
        json_add_object_waited_for(json, part->waits[i].object);
        json_add_unsigned(json, "count", part->waits[i].count);
        json_add_signed(json, "total_ns", part->waits[i].ns);
        json_end_object(json);
    }
    json_end_array(json);
}

static void list_portions(const struct analysis *analysis, const struct row *row,
                          const struct column *column, GArray *portions)
{
    const struct thread_time *part = row_part(analysis, row);
    for (unsigned i = 0; column == blocked_column && i < part->wait_count; i++) {
        const struct blocked_time *wait = &part->waits[i];
        g_autofree char *what = describe_wait(wait->reason, wait->object);
        g_autofree char *count = describe_value((int64_t)wait->count, UNIT_COUNT);
        struct portion portion = {g_strconcat(what, ", waits: ", count, NULL), wait->ns, NULL};
        g_array_append_val(portions, portion);
    }
}

static void write_text(const struct analysis *analysis, const GPtrArray *rows,
                       struct output *output)
{
    AUTO(grid) grid = grid_create_for(analysis->table);
    grid_add_column(grid, "<on");
    grid_add_column(grid, "count");
    grid_add_column(grid, "time");
    for (unsigned i = 0; i < rows->len; i++) {
        const struct thread_time *part = row_part(analysis, rows->pdata[i]);
        if (column_why_unknown(analysis->figures, blocked_column, rows->pdata[i]))
            continue;
        for (unsigned j = 0; j < MIN(part->wait_count, WAITS_SHOWN); j++) {
            grid_add_row_name(grid, rows->pdata[i], j == 0);
            grid_add(grid, describe_wait(part->waits[j].reason, part->waits[j].object));
            grid_add(grid, describe_value((int64_t)part->waits[j].count, UNIT_COUNT));
            grid_add(grid, describe_value(part->waits[j].ns, UNIT_NS));
        }
    }
    grid_write(grid, "Blocked", output);
}

static void deinit_part(G_GNUC_UNUSED struct analysis *analysis, void *memory)
{
    struct thread_time *part = memory;
    small_array_free(part->waits, part->first_waits);
}

const struct module thread_time_module = {
    .columns = columns,
    .part_size = sizeof(struct thread_time),
    .observer = {.state = on_state, .unknown_state = on_unknown_state, .thread_switch = on_switch},
    .deinit_part = deinit_part,
    .settle = settle,
    .add_json = add_json,
    .write_text = write_text,
    .list_portions = list_portions,
};
