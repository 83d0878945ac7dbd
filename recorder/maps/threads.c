/* Enables by thread and by priority. */
#include <contrail/scheduler.h>

#include "maps.h"

struct contrail_threads contrail_threads;

/* The last verdict on each ring's running thread, which holds while neither revision changes. */
static struct verdict {
    const struct contrail_name_slot *slot;
    uint32_t slot_revision;
    uint32_t rules_revision;
    uint32_t thread;
    int16_t priority;
    bool is_on;
} verdicts[CONTRAIL_RING_COUNT];

#define WORD_OF(member) (offsetof(struct contrail_name, member) / 4)

/* A name that changes meanwhile may come out mixed, which costs one wrong verdict at worst. */
static const struct contrail_name_slot *read_name(uint32_t thread, struct contrail_name_slot *copy)
{
    for (uint32_t i = 0; i < contrail_recorder.anchor.name_count; i++) {
        struct contrail_name_slot *slot = &contrail_recorder.names[i];
        /* The loads pair with contrail_name_store(). */
        copy->revision = CONTRAIL_LOAD(slot->revision, ACQUIRE);
        if (CONTRAIL_LOAD(slot->words[WORD_OF(id)], RELAXED) != thread)
            continue;
        for (size_t word = 0; word < sizeof slot->words / 4; word++)
            copy->words[word] = CONTRAIL_LOAD(slot->words[word], RELAXED);
        if (copy->name.kind == CONTRAIL_NAME_THREAD)
            return slot;
    }
    contrail_name_init(&copy->name, CONTRAIL_NAME_THREAD, thread,
                       thread == CONTRAIL_IDLE_THREAD ? "idle" : "");
    copy->name.priority = INT16_MAX;
    return NULL;
}

static bool name_matches(const struct contrail_thread_pattern *pattern,
                         const struct contrail_name *name)
{
    return (!pattern->has_id || pattern->id == name->id) &&
           (!pattern->has_name || contrail_glob(&pattern->name, name->text, sizeof name->text));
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
    verdict->slot = read_name(thread, &copy);
    verdict->slot_revision = verdict->slot ? copy.revision : 0;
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
    int32_t priority = CONTRAIL_THREAD_PRIORITY(verdict->thread);
#else
    int32_t priority = verdict->priority;
#endif
    return priority >= INT16_MIN + (int32_t)below && priority <= INT16_MAX - (int32_t)above;
}

static bool admits_field(const struct contrail_piece *piece)
{
    struct verdict verdict;
    judge(&verdict, *(const uint32_t *)piece->data);
    return admits(&verdict);
}

/* Names, interrupts and the like are about no one thread, or are needed to read the rest. */
static bool admits_system_event(const struct contrail_event *event,
                                const struct contrail_piece *pieces)
{
    if (event == &contrail_event_thread_switch)
        return admits_field(&pieces[0]) || admits_field(&pieces[1]);
    if (event == &contrail_event_period_release)
        return admits_field(&pieces[1]);
    bool is_of_thread =
        event == &contrail_event_thread_wake || event == &contrail_event_thread_priority ||
        event == &contrail_event_thread_migrate || event == &contrail_event_thread_stack ||
        event == &contrail_event_lock_wait || event == &contrail_event_period_miss;
    return !is_of_thread || admits_field(&pieces[0]);
}

bool contrail_threads_admit(const struct contrail_sighting *sighting)
{
    if (sighting->event->kind == CONTRAIL_KIND_SYSTEM)
        return admits_system_event(sighting->event, sighting->pieces);
    if (sighting->is_in_interrupt)
        return true;
    struct verdict *verdict = &verdicts[sighting->ring - contrail_rings];
    uint32_t thread = CONTRAIL_CURRENT_THREAD();
    if (verdict->thread != thread || !verdict->slot ||
        verdict->slot_revision != CONTRAIL_LOAD(verdict->slot->revision, RELAXED) ||
        verdict->rules_revision != CONTRAIL_LOAD(contrail_threads.revision, RELAXED))
        judge(verdict, thread);
    return admits(verdict);
}

static void publish(void)
{
    struct contrail_threads *threads = &contrail_threads;
    CONTRAIL_STORE(threads->revision, threads->revision + 1, RELEASE);
    CONTRAIL_STORE(threads->is_filtering,
                   threads->rule_count > 0 || threads->are_others_off ||
                       threads->priorities_below > 0 || threads->priorities_above > 0,
                   SEQ_CST);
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
