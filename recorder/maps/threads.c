/* Enables by thread and by priority. A ring is watched only while a thread that is off runs. */
#include <contrail/kernel.h>

#include "maps.h"

struct contrail_threads contrail_threads;

/* The last verdict on each ring's running thread, which holds while neither revision changes. */
static struct verdict {
    const uint32_t *witness; /* See read_name(). */
    uint32_t name_revision;
    uint32_t rules_revision;
    uint32_t thread;
    int16_t priority;
    bool is_on;
} verdicts[CONTRAIL_RING_COUNT];

#define WORD_OF(member) (offsetof(struct contrail_name, member) / 4)

static void make_up_name(uint32_t thread, struct contrail_name_slot *copy)
{
    contrail_name_init(&copy->name, CONTRAIL_NAME_THREAD, thread,
                       thread == CONTRAIL_IDLE_THREAD ? "idle" : "");
    copy->name.priority = INT16_MAX;
    copy->revision = 0;
}

/*
 * Returns the revision that will change when the name does, if that can be told. A name that
 * changes meanwhile may come out mixed, which costs one wrong verdict at worst.
 */
static const uint32_t *read_name(uint32_t thread, struct contrail_name_slot *copy)
{
    static const uint32_t never_changes = 0;
    uint32_t count = contrail_recorder.anchor.name_count;
    const uint32_t *witness = count == 0 ? &never_changes : NULL;
    for (uint32_t i = 0; i < count && !witness; i++) {
        struct contrail_name_slot *slot = &contrail_recorder.names[i];
        /* The loads pair with contrail_name_store(). */
        copy->revision = CONTRAIL_LOAD(slot->revision, ACQUIRE);
        /* Slots fill from the first on, unless each is a ring's. */
        if (copy->revision == 0 && !CONTRAIL_RING_PER_THREAD)
            witness = &slot->revision;
        if (CONTRAIL_LOAD(slot->words[WORD_OF(id)], RELAXED) != thread)
            continue;
        for (size_t word = 0; word < sizeof slot->words / 4; word++)
            copy->words[word] = CONTRAIL_LOAD(slot->words[word], RELAXED);
        if (copy->name.kind == CONTRAIL_NAME_THREAD)
            return &slot->revision;
    }
    make_up_name(thread, copy);
    return witness;
}

/* Kernels with names of a fixed size pad them with spaces, which traces do not show. */
static size_t unpadded_size(const char *text, size_t limit)
{
    size_t size = 0;
    for (size_t i = 0; i < limit && text[i]; i++)
        size = text[i] == ' ' ? size : i + 1;
    return size;
}

static bool name_matches(const struct contrail_thread_pattern *pattern,
                         const struct contrail_name *name)
{
    bool has_id = !pattern->has_id || pattern->id == name->id;
    if (!has_id || !pattern->has_name)
        return has_id;
    struct contrail_word glob;
    contrail_copy(&glob, &pattern->name, sizeof glob);
    glob.size = unpadded_size(glob.at, glob.size);
    return contrail_glob(&glob, name->text, unpadded_size(name->text, sizeof name->text));
}

bool contrail_thread_matches(const struct contrail_thread_pattern *pattern, uint32_t thread)
{
    if (!pattern->has_name)
        return !pattern->has_id || pattern->id == thread;
    struct contrail_name_slot copy;
    read_name(thread, &copy);
    return name_matches(pattern, &copy.name);
}

static void judge(struct verdict *verdict, uint32_t thread)
{
    struct contrail_threads *threads = &contrail_threads;
    struct contrail_name_slot copy;
    /* The loads pair with publish() and contrail_threads_set(). */
    verdict->rules_revision = CONTRAIL_LOAD(threads->revision, ACQUIRE);
    verdict->thread = thread;
    verdict->witness = read_name(thread, &copy);
    verdict->name_revision = copy.revision;
    verdict->priority = copy.name.priority;
    uint32_t best = !CONTRAIL_LOAD(threads->are_others_off, ACQUIRE);
    for (uint32_t i = CONTRAIL_LOAD(threads->rule_count, SEQ_CST); i-- > 0;) {
        uint32_t rank = CONTRAIL_LOAD(threads->rules[i].rank, RELAXED);
        if (rank > best && name_matches(&threads->rules[i].pattern, &copy.name))
            best = rank;
    }
    verdict->is_on = best % 2;
}

static bool admits(const struct verdict *verdict)
{
    uint32_t below = CONTRAIL_LOAD(contrail_threads.priorities_below, RELAXED);
    uint32_t above = CONTRAIL_LOAD(contrail_threads.priorities_above, RELAXED);
    if (!verdict->is_on || (below == 0 && above == 0))
        return verdict->is_on;
#ifdef CONTRAIL_THREAD_PRIORITY
    int32_t priority = CONTRAIL_THREAD_PRIORITY(verdict->thread, verdict->priority);
#else
    int32_t priority = verdict->priority;
#endif
    return priority >= INT16_MIN + (int32_t)below && priority <= INT16_MAX - (int32_t)above;
}

static bool admits_running(struct contrail_ring *ring, uint32_t thread)
{
    struct verdict *verdict = &verdicts[ring - contrail_rings];
    if (verdict->thread != thread || !verdict->witness ||
        verdict->name_revision != CONTRAIL_LOAD(*verdict->witness, RELAXED) ||
        verdict->rules_revision != CONTRAIL_LOAD(contrail_threads.revision, RELAXED))
        judge(verdict, thread);
    return admits(verdict);
}

static uint32_t thread_in(const struct contrail_piece *piece)
{
    return *(const uint32_t *)piece->data;
}

/* Returns NULL for an event that is about no one thread, or that is needed to read the rest. */
static const struct contrail_piece *find_subject(const struct contrail_sighting *sighting)
{
    const struct contrail_event *event = sighting->event;
    static const struct contrail_event *const of_threads[] = {
        &contrail_event_thread_wake,    &contrail_event_thread_priority,
        &contrail_event_thread_migrate, &contrail_event_thread_stack,
        &contrail_event_thread_suspend, &contrail_event_lock_wait,
        &contrail_event_lock_take,      &contrail_event_lock_release,
        &contrail_event_wait_timeout,   &contrail_event_period_miss,
        &contrail_event_period_wait,    &contrail_event_period_cancel,
    };
    if (event == &contrail_event_period_release || event == &contrail_event_period_due)
        return &sighting->pieces[1];
    for (size_t i = 0; i < sizeof of_threads / sizeof *of_threads; i++)
        if (event == of_threads[i])
            return sighting->pieces;
    return NULL;
}

bool contrail_threads_need(const struct contrail_event *event)
{
    return event->kind == CONTRAIL_KIND_SYSTEM && event != &contrail_event_interrupt_entry &&
           event != &contrail_event_interrupt_exit &&
           CONTRAIL_LOAD(contrail_threads.is_filtering, SEQ_CST);
}

static bool admits_system_event(const struct contrail_sighting *sighting)
{
    const struct contrail_piece *subject = find_subject(sighting);
    /* A thread that is running may have got another name or priority. */
    if (subject ? sighting->event == &contrail_event_thread_priority
                : contrail_threads_need(sighting->event))
        contrail_watch_rings();
    if (!subject)
        return true;
    struct verdict verdict;
    judge(&verdict, thread_in(subject));
    return admits(&verdict);
}

bool contrail_threads_admit(const struct contrail_sighting *sighting, bool *admits_next)
{
    *admits_next = !CONTRAIL_LOAD(contrail_threads.is_filtering, RELAXED);
    if (*admits_next)
        return true;
    if (sighting->event == &contrail_event_thread_switch) {
        bool admits_last = admits_running(sighting->ring, thread_in(&sighting->pieces[0]));
        *admits_next = admits_running(sighting->ring, thread_in(&sighting->pieces[1]));
        if (!*admits_next)
            contrail_watch_ring(sighting->ring, true);
        return admits_last || *admits_next;
    }
    if (sighting->event->kind == CONTRAIL_KIND_SYSTEM)
        return admits_system_event(sighting);
    if (sighting->is_in_interrupt)
        return true;
    bool is_admitted = admits_running(sighting->ring, CONTRAIL_CURRENT_THREAD());
    *admits_next = CONTRAIL_RING_PER_THREAD && is_admitted;
    return is_admitted;
}

static void publish(void)
{
    struct contrail_threads *threads = &contrail_threads;
    CONTRAIL_STORE(threads->revision, threads->revision + 1, RELEASE);
    CONTRAIL_STORE(threads->is_filtering,
                   threads->rule_count > 0 || threads->are_others_off ||
                       threads->priorities_below > 0 || threads->priorities_above > 0,
                   SEQ_CST);
    contrail_watch_rings();
}

struct contrail_thread_rule *contrail_threads_find(const struct contrail_thread_pattern *pattern)
{
    for (uint32_t i = 0; i < contrail_threads.rule_count; i++) {
        struct contrail_thread_rule *rule = &contrail_threads.rules[i];
        if (rule->pattern.has_id == pattern->has_id &&
            rule->pattern.has_name == pattern->has_name &&
            (!pattern->has_id || rule->pattern.id == pattern->id) &&
            (!pattern->has_name || contrail_word_equals(&pattern->name, rule->name)))
            return rule;
    }
    return NULL;
}

void contrail_threads_set(const struct contrail_thread_pattern *pattern, bool is_on)
{
    struct contrail_threads *threads = &contrail_threads;
    struct contrail_thread_rule *rule = contrail_threads_find(pattern);
    bool is_new = !rule;
    if (is_new) {
        rule = &threads->rules[threads->rule_count];
        contrail_zero(rule, sizeof *rule);
        contrail_copy(&rule->pattern, pattern, sizeof *pattern);
        contrail_copy(rule->name, pattern->name.at, pattern->has_name ? pattern->name.size : 0);
        rule->pattern.name.at = rule->name;
    }
    CONTRAIL_STORE(rule->rank, (threads->revision + 1) * 2 + is_on, RELAXED);
    CONTRAIL_STORE(threads->rule_count, threads->rule_count + is_new, RELEASE);
    publish();
}

void contrail_threads_set_others(bool is_on)
{
    CONTRAIL_STORE(contrail_threads.are_others_off, !is_on, RELEASE);
    publish();
}

void contrail_threads_clear(void)
{
    CONTRAIL_STORE(contrail_threads.rule_count, 0, SEQ_CST);
    publish();
    contrail_wait_for_watchers();
}

void contrail_threads_set_window(int32_t lowest, int32_t highest)
{
    CONTRAIL_STORE(contrail_threads.priorities_below, (uint32_t)(lowest - INT16_MIN), RELAXED);
    CONTRAIL_STORE(contrail_threads.priorities_above, (uint32_t)(INT16_MAX - highest), RELAXED);
    publish();
}

/* ---- The journal ---- */

static bool is_noted(enum contrail_change_kind kind)
{
    return CONTRAIL_LOAD(contrail_recorder.journal.is_off[kind], RELAXED);
}

static bool is_any_noted(void)
{
    return is_noted(CONTRAIL_CHANGE_THREAD_RULE) || is_noted(CONTRAIL_CHANGE_PRIORITY_WINDOW);
}

static bool has_rule_against_any(void)
{
    bool has_one = contrail_threads.are_others_off;
    for (uint32_t i = 0; i < contrail_threads.rule_count; i++)
        has_one |= contrail_threads.rules[i].rank % 2 == 0;
    return has_one;
}

static bool is_chosen(uint32_t thread)
{
#if defined(CONTRAIL_THREAD_PRIORITY) && !defined(CONTRAIL_PORT_FOLLOWS_PRIORITY)
    /* It may leave the window with no event to say so. */
    if (is_noted(CONTRAIL_CHANGE_PRIORITY_WINDOW))
        return false;
#endif
    struct verdict verdict;
    judge(&verdict, thread);
    return admits(&verdict);
}

uint64_t contrail_threads_note_narrowing(enum contrail_change_kind kind)
{
    bool was_whole = !is_any_noted();
    uint64_t cycles = contrail_clock_cycles();
    contrail_note_change(kind, 0, true, cycles);
    return was_whole ? cycles : UINT64_MAX;
}

void contrail_threads_note_choice(uint64_t since_cycles)
{
    uint64_t cycles = contrail_clock_cycles();
    if (is_noted(CONTRAIL_CHANGE_THREAD_RULE) && !has_rule_against_any())
        contrail_note_change(CONTRAIL_CHANGE_THREAD_RULE, 0, false, cycles);
    if (is_noted(CONTRAIL_CHANGE_PRIORITY_WINDOW) && contrail_threads.priorities_below == 0 &&
        contrail_threads.priorities_above == 0)
        contrail_note_change(CONTRAIL_CHANGE_PRIORITY_WINDOW, 0, false, cycles);
    for (uint32_t i = 0; is_any_noted() && i < contrail_recorder.anchor.name_count; i++) {
        struct contrail_name *name = &contrail_recorder.names[i].name;
        uint32_t thread = CONTRAIL_LOAD(name->id, RELAXED);
        if (CONTRAIL_LOAD(name->kind, RELAXED) == CONTRAIL_NAME_THREAD && is_chosen(thread))
            contrail_note_change(CONTRAIL_CHANGE_THREAD, thread, false,
                                 since_cycles < cycles ? since_cycles : cycles);
    }
}

void contrail_threads_note_thread(uint32_t thread)
{
    if (is_any_noted())
        contrail_note_change(CONTRAIL_CHANGE_THREAD, thread, !is_chosen(thread),
                             contrail_clock_cycles());
}
