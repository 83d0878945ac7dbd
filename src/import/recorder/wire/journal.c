#include "import/recorder/wire/journal.h"

void journal_init(struct journal *journal)
{
    *journal = (struct journal){
        .due_cycles = UINT64_MAX,
        .coming = g_sequence_new(g_free),
        .run = g_array_new(false, false, sizeof(struct contrail_change)),
        .events_off = g_array_new(false, false, sizeof(uint32_t)),
    };
}

void journal_deinit(struct journal *journal)
{
    g_sequence_free(journal->coming);
    g_array_unref(journal->run);
    g_array_unref(journal->events_off);
}

/* ---- The queue ---- */

/* A new change goes after those of the same time. */
static gint compare_changes(gconstpointer a, gconstpointer b, G_GNUC_UNUSED gpointer data)
{
    uint64_t left = ((const struct contrail_change *)a)->cycles;
    uint64_t right = ((const struct contrail_change *)b)->cycles;
    return (left > right) - (left < right);
}

/* A record at the very beginning or end of a gap lies outside it. */
static void find_due_time(struct journal *journal)
{
    journal->due_cycles = UINT64_MAX;
    if (g_sequence_is_empty(journal->coming))
        return;
    const struct contrail_change *next = g_sequence_get(g_sequence_get_begin_iter(journal->coming));
    journal->due_cycles = next->cycles - (!next->is_off && next->cycles > 0);
}

static void queue(struct journal *journal, uint64_t cycles, unsigned kind, uint32_t id, bool is_off)
{
    struct contrail_change *change = g_new(struct contrail_change, 1);
    *change = (struct contrail_change){
        .cycles = cycles, .kind = (uint16_t)kind, .id = id, .is_off = is_off};
    g_sequence_insert_sorted(journal->coming, change, compare_changes, NULL);
    find_due_time(journal);
}

bool journal_take(struct journal *journal, uint64_t cycles, struct contrail_change *change)
{
    if (journal->due_cycles >= cycles)
        return false;
    GSequenceIter *first = g_sequence_get_begin_iter(journal->coming);
    *change = *(const struct contrail_change *)g_sequence_get(first);
    g_sequence_remove(first);
    find_due_time(journal);
    return true;
}

/* ---- Keeping count ---- */

void journal_begin(struct journal *journal, const struct contrail_abilities *abilities)
{
    if (!journal->exists)
        journal->is_in_doubt = true;
    journal->exists = true;
    journal->abilities = *abilities;
}

void journal_doubt(struct journal *journal)
{
    journal->is_in_doubt = journal->exists && !journal->is_unknown;
}

static void begin_unknown(struct journal *journal, uint64_t cycles)
{
    if (!journal->is_unknown)
        queue(journal, cycles, CHANGE_UNKNOWN, 0, true);
    journal->is_unknown = true;
    journal->is_in_doubt = false;
}

void journal_give_up(struct journal *journal)
{
    if (journal->is_in_doubt)
        begin_unknown(journal, journal->sure_cycles);
}

static bool is_known(const struct journal *journal, uint32_t count)
{
    return (int32_t)(count - journal->known_count) <= 0;
}

static struct contrail_change *run_at(const struct journal *journal, size_t index)
{
    return &g_array_index(journal->run, struct contrail_change, index);
}

static bool run_ends_with(const struct journal *journal, uint32_t number)
{
    return journal->run->len > 0 && run_at(journal, journal->run->len - 1)->number == number;
}

/* A kind that we do not know may leave out anything. */
static unsigned kind_of(const struct contrail_change *change)
{
    bool is_ours = change->kind != CONTRAIL_CHANGE_NONE && change->kind <= CONTRAIL_CHANGE_THREAD;
    return is_ours ? change->kind : CONTRAIL_CHANGE_WATCHER;
}

void journal_add_change(struct journal *journal, const struct contrail_change *change)
{
    if (is_known(journal, change->number))
        return;
    if (change->number == journal->known_count + 1 && !journal->is_unknown) {
        journal->known_count++;
        queue(journal, change->cycles, kind_of(change), change->id, change->is_off);
        return;
    }
    if (!run_ends_with(journal, change->number - 1))
        g_array_set_size(journal->run, 0);
    g_array_append_vals(journal->run, change, 1);
    journal_doubt(journal);
}

void journal_add_mark(struct journal *journal, uint64_t cycles, uint32_t change_count)
{
    if (!is_known(journal, change_count)) {
        begin_unknown(journal, journal->sure_cycles);
    } else if (!journal->is_unknown) {
        journal->sure_cycles = MAX(journal->sure_cycles, cycles);
        journal->is_in_doubt = false;
    }
}

/* ---- Making up for missing changes ---- */

/* The missing ones came before the run. A history's time is no guide, being noted afterwards. */
static uint64_t find_end_of_unknown(const struct journal *journal,
                                    const struct contrail_state *state)
{
    for (guint i = 0; i < journal->run->len; i++)
        if (run_at(journal, i)->kind != CONTRAIL_CHANGE_NOT_KEPT)
            return run_at(journal, i)->cycles;
    return state->last_cycles;
}

/* The state as it was before the run: the present one, with the run undone. */
static void queue_earlier_state(struct journal *journal, const struct contrail_state *state,
                                uint64_t cycles)
{
    queue(journal, cycles, CHANGE_RESET, 0, false);
    for (unsigned kind = CONTRAIL_CHANGE_PAUSED; kind < CONTRAIL_CHANGE_EVENT; kind++)
        queue(journal, cycles, kind, 0, state->is_off[kind]);
    for (guint i = 0; i < journal->events_off->len; i++)
        queue(journal, cycles, CONTRAIL_CHANGE_EVENT,
              g_array_index(journal->events_off, uint32_t, i), true);
    for (guint i = journal->run->len; i-- > 0;) {
        const struct contrail_change *change = run_at(journal, i);
        if (change->kind != CONTRAIL_CHANGE_THREAD)
            queue(journal, cycles, kind_of(change), change->id, change->was_off);
    }
}

static void catch_up(struct journal *journal, const struct contrail_state *state)
{
    if (!run_ends_with(journal, state->change_count))
        g_array_set_size(journal->run, 0);
    uint64_t cycles = MAX(find_end_of_unknown(journal, state), journal->sure_cycles);
    if (!is_known(journal, state->change_count))
        begin_unknown(journal, CLAMP(state->first_cycles, journal->sure_cycles, cycles));
    queue_earlier_state(journal, state, cycles);
    queue(journal, cycles, CHANGE_UNKNOWN, 0, state->is_off[CONTRAIL_CHANGE_WATCHER]);
    for (guint i = 0; i < journal->run->len; i++) {
        const struct contrail_change *change = run_at(journal, i);
        queue(journal, MAX(change->cycles, cycles), kind_of(change), change->id, change->is_off);
    }
    g_array_set_size(journal->run, 0);
    journal->known_count = state->change_count;
    journal->sure_cycles = cycles;
    journal->is_unknown = false;
}

/* Returns whether the state is now whole. */
static bool collect_events(struct journal *journal, const struct contrail_state *state)
{
    if (state->first_id == 1)
        g_array_set_size(journal->events_off, 0);
    else if (state->first_id != journal->next_state_id ||
             state->change_count != journal->state_count)
        return false;
    journal->state_count = state->change_count;
    journal->next_state_id = state->first_id + CONTRAIL_STATE_EVENTS;
    for (uint32_t i = 0, id = state->first_id; i < CONTRAIL_STATE_EVENTS; i++, id++)
        if (state->events_off[i / 8] >> i % 8 & 1)
            g_array_append_val(journal->events_off, id);
    return state->is_last;
}

void journal_add_state(struct journal *journal, const struct contrail_state *state)
{
    bool is_behind = journal->is_unknown || !is_known(journal, state->change_count);
    if (is_behind && !collect_events(journal, state))
        return;
    if (is_behind)
        catch_up(journal, state);
    journal->is_in_doubt = false;
}
