/* Priority inversions: waits that a less urgent thread had to end. */
#include "analysis/modules/subjects.h"
#include "analysis/tables/json.h"
#include "analysis/tables/saved_rows.h"
#include "analysis/tables/wording.h"

/* A row is one waiter, one object and one owner. */
struct inversion {
    struct number count, owner_preempted;
    struct distribution *duration;
    const struct object *object;
    const struct thread *owner;
};

struct inversions {
    struct analysis analysis;
    struct analysis *of_threads;
    GHashTable *rows;
    GArray *open_waits; /* Of struct object_wait: those with no owner, at the recording's end. */
};

struct thread_inversions {
    struct distribution *duration;
};

static const struct column columns[] = {
    {"count", "count", CELL(inversion, count), UNIT_COUNT, .title = "Count"},
    {"duration", "duration", CELL(inversion, duration), UNIT_NS,
     IS_DISTRIBUTION | IS_EXPLAINED | IS_ALWAYS_EXPLAINED | IS_PROMINENT, "Priority inversions",
     .title = "Duration", .aspects = OF_ASPECT(WAITS)},
    {"owner_preempted_time", "owner_preempted_ns", CELL(inversion, owner_preempted), UNIT_NS,
     .title = "Owner preempted"},
    {0},
};

static const struct column thread_columns[] = {
    {"inversion", "inversion", CELL(thread_inversions, duration), UNIT_NS,
     IS_DISTRIBUTION | IS_BOUNDED | COUNTS_UNFINISHED, .title = "Inversion",
     .needs = HAS_JOBS | HAS_LOCKS, .aspects = OF_ASPECT(WAITS)},
    {0},
};

/* For how long threads of a priority between the two kept the waker from running. */
static int64_t find_preempted_ns(struct history *history, const struct object_wait *wait)
{
    const struct thread *waker = wait->waker;
    int32_t priority = thread_base_priority(waker);
    if (priority <= wait->waiter_priority + 1 || waker->last_ready_ns <= wait->duration.begin_ns)
        return 0;
    g_autoptr(GArray) causes =
        history_find_causes(history, &(struct instance){wait->duration.begin_ns,
                                                        wait->duration.end_ns, .thread = waker});
    int64_t ns = 0;
    for (unsigned i = 0; i < causes->len; i++) {
        const struct cause *cause = &g_array_index(causes, struct cause, i);
        if (cause->kind == CAUSE_PREEMPTED && cause->thread && cause->thread->id != 0 &&
            thread_base_priority(cause->thread) > wait->waiter_priority &&
            thread_base_priority(cause->thread) < priority)
            ns += cause->ns;
    }
    return ns;
}

static struct inversion *find_part(struct inversions *self, const struct object_wait *wait,
                                   const struct thread *owner)
{
    struct analysis *analysis = &self->analysis;
    const void *identity[] = {wait->waiter, wait->wait->object, owner};
    g_autoptr(GBytes) key = g_bytes_new(identity, sizeof identity);
    struct inversion *part = g_hash_table_lookup(self->rows, key);
    if (part)
        return part;
    const struct recording_span *span = wait->waiter->span;
    struct row *row = table_add_row(analysis->table, NULL, span->machine, span);
    row->thread = wait->waiter;
    row->entity = part = row_part(analysis, row);
    part->object = wait->wait->object;
    part->owner = owner;
    g_hash_table_insert(self->rows, g_steal_pointer(&key), part);
    return part;
}

static void add_inversion(struct inversions *self, const struct object_wait *wait,
                          const struct thread *owner, int64_t preempted_ns)
{
    struct analysis *analysis = &self->analysis;
    struct inversion *part = find_part(self, wait, owner);
    struct sample sample = sample_of(&wait->duration, wait->waiter, NULL);
    part->count.value++;
    part->owner_preempted.value += preempted_ns;
    measure(analysis, part, &part->duration, sample);
    highlight(analysis, (struct highlight){"inversions", 0, wait->waiter, wait->duration.begin_ns,
                                           wait->duration.end_ns, owner->index, NULL});
    struct thread_inversions *of_thread = thread_part(self->of_threads, wait->waiter);
    measure(self->of_threads, of_thread, &of_thread->duration, sample);
}

static void allow_for_wait(struct inversions *self, const struct object_wait *wait,
                           const char *cause)
{
    struct thread_inversions *part = thread_part(self->of_threads, wait->waiter);
    allow_unseen(&part->duration, duration_ns(&wait->duration), false, cause);
}

static void take_wait_with_no_owner(struct inversions *self, const struct object_wait *wait)
{
    const struct thread *waker = wait->waker;
    int64_t preempted_ns =
        waker && waker->id > 0 ? find_preempted_ns(self->analysis.figures->history, wait) : 0;
    if (preempted_ns > 0)
        add_inversion(self, wait, waker, preempted_ns);
    else if (wait->may_hide_waker)
        allow_for_wait(self, wait, "the trace does not show what held up the end of a wait");
    else if (!waker && wait->duration.extent != EXTENT_WHOLE && wait->duration.extent != EXTENT_CUT)
        g_array_append_val(self->open_waits, *wait);
}

static void on_object_wait(struct observer *observer, const struct object_wait *wait)
{
    struct inversions *self = (struct inversions *)observer;
    const struct thread *owner = wait->wait->owner;
    if (wait->duration.extent == EXTENT_UNTIMED || wait->waiter_priority == PRIORITY_UNKNOWN)
        return;
    if (!owner)
        take_wait_with_no_owner(self, wait);
    else if (wait->owner_priority > wait->waiter_priority)
        add_inversion(self, wait, owner, wait->owner_ready_ns);
    else if (wait->owner_priority == PRIORITY_UNKNOWN)
        allow_for_wait(self, wait, "the trace does not show the priority of a lock's owner");
    else if (wait->last_owner_priority > wait->waiter_priority)
        allow_for_wait(self, wait, "a less urgent thread held a lock for part of a wait");
}

/* Any thread that is still at work could be the one to end such a wait. */
static void on_recording_ended(struct observer *observer, const struct recording_span *span)
{
    struct inversions *self = (struct inversions *)observer;
    const GPtrArray *rows = self->of_threads->table->all_rows;
    for (unsigned i = rows->len; i-- > 0 && self->open_waits->len > 0;) {
        const struct thread *thread = ((const struct row *)rows->pdata[i])->thread;
        if (thread->span != span || thread->id <= 0 ||
            MAX(thread->last_ready_ns, thread->last_active_ns) < span->end_ns)
            continue;
        for (unsigned j = self->open_waits->len; j-- > 0;) {
            struct object_wait *wait = &g_array_index(self->open_waits, struct object_wait, j);
            wait->waker = thread;
            if (find_preempted_ns(self->analysis.figures->history, wait) == 0)
                continue;
            allow_for_wait(self, wait, "a wait that may be an inversion is under way at the end");
            g_array_remove_index_fast(self->open_waits, j);
        }
    }
    g_array_set_size(self->open_waits, 0);
}

static void on_unseen(struct observer *observer, const struct unseen *unseen)
{
    if (unseen->kind != UNSEEN_OBJECT_WAITS)
        return;
    struct thread_inversions *part = thread_part(analysis_of(observer), unseen->thread);
    allow_for(&part->duration, unseen);
}

static bool init(struct analysis *analysis, G_GNUC_UNUSED GError **error)
{
    struct inversions *self = (struct inversions *)analysis;
    self->rows =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    self->open_waits = g_array_new(false, false, sizeof(struct object_wait));
    self->of_threads = (struct analysis *)table_analysis(
        figures_table(analysis->figures, &thread_subject), thread_columns);
    return true;
}

static void deinit(struct analysis *analysis)
{
    struct inversions *self = (struct inversions *)analysis;
    g_clear_pointer(&self->rows, g_hash_table_unref);
    g_clear_pointer(&self->open_waits, g_array_unref);
}

static void identify(struct row *row)
{
    const struct inversion *part = row->entity;
    g_autofree char *waiter = describe_thread(row->thread);
    g_autofree char *object = describe_object(part->object);
    g_autofree char *owner = describe_thread(part->owner);
    row_set_name(row, g_strdup(row->thread->name),
                 g_strdup_printf("%s on %s held by %s", waiter, object, owner));
    row->has_id = row->is_alarming = true;
    row->id = (uint64_t)row->thread->id;
    row->weight = (int64_t)MIN(part->duration->whole.total, INT64_MAX);
}

static void add_json(const struct row *row, struct text_buffer *json)
{
    const struct inversion *part = row->entity;
    json_add_object_waited_for(json, part->object);
    json_add_thread(json, "owner", part->owner);
}

static char *name_saved_row(const struct json_object *row)
{
    g_autofree char *waiter = saved_row_name(row);
    g_autofree char *object = saved_row_name(saved_member(row, "object"));
    g_autofree char *owner = saved_row_name(saved_member(row, "owner"));
    return g_strdup_printf("%s on %s held by %s", waiter, object, owner);
}

static const struct module module = {
    .columns = columns,
    .part_size = sizeof(struct inversion),
    .state_size = sizeof(struct inversions),
    .observer = {.object_wait = on_object_wait, .recording_ended = on_recording_ended},
    .init = init,
    .deinit = deinit,
};

/* A good run has no row for a rule to match, so inversions are a figure of the thread too. */
const struct module thread_inversion_module = {
    .columns = thread_columns,
    .part_size = sizeof(struct thread_inversions),
    .observer = {.unseen = on_unseen},
};

const struct subject inversion_subject = {
    .name = "inversion",
    .key = "inversions",
    .title = "Inversions",
    .modules = {&module},
    .takes_no_rules = true,
    .identify = identify,
    .add_json = add_json,
    .name_saved_row = name_saved_row,
};
