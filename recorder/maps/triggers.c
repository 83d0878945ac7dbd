/* The watcher: it sees only the events that an armed trigger or a thread rule needs. */
#include "maps.h"

CONTRAIL_DEFINE(trigger_call);
CONTRAIL_EVENT(trigger_fired, "trigger {number} fired: {rule}", CONTRAIL_U32(number),
               CONTRAIL_STRING(rule));

struct contrail_trigger contrail_triggers[CONTRAIL_MAX_TRIGGERS];

/* An event that a trigger looks at. Each is on the list of its event's bucket. */
static struct binding {
    struct binding *next;
    const struct contrail_event *event;
    struct contrail_trigger *trigger; /* NULL while it is free. */
    struct contrail_test tests[CONTRAIL_MAX_COMPARISONS];
} bindings[CONTRAIL_MAX_TRIGGER_EVENTS];

static struct binding *buckets[CONTRAIL_MAX_TRIGGER_EVENTS];

/* Odd while the ring's writer is in the watcher. */
static struct {
    uint32_t count CONTRAIL_OWN_CACHE_LINE;
} passages[CONTRAIL_RING_COUNT];

static uint32_t watch_revision;

static struct binding **bucket_of(const struct contrail_event *event)
{
    return &buckets[(uintptr_t)event / sizeof *event % CONTRAIL_MAX_TRIGGER_EVENTS];
}

/* Returns the first from this link on that is for the event. */
static struct binding *find_binding(struct binding **link, const struct contrail_event *event)
{
    /* Pairs with contrail_trigger_bind(). */
    struct binding *binding = CONTRAIL_LOAD(*link, SEQ_CST);
    while (binding && binding->event != event)
        binding = CONTRAIL_LOAD(binding->next, SEQ_CST);
    return binding;
}

static bool is_live(struct contrail_trigger *trigger)
{
    uint32_t state = CONTRAIL_LOAD(trigger->state, SEQ_CST);
    return state != CONTRAIL_TRIGGER_UNUSED && state != CONTRAIL_TRIGGER_SPENT;
}

static bool needs(const struct contrail_event *event)
{
    for (struct binding *binding = find_binding(bucket_of(event), event); binding;
         binding = find_binding(&binding->next, event))
        if (is_live(binding->trigger))
            return true;
    return contrail_threads_need(event);
}

static bool is_hit(const struct binding *binding, const struct contrail_sighting *sighting)
{
    struct contrail_trigger *trigger = binding->trigger;
    const struct contrail_statement *statement = &trigger->statement;
    const struct contrail_thread_pattern *thread = &statement->thread;
    bool is_met = contrail_tests_pass(binding->tests, statement, sighting->pieces);
    if (is_met && (thread->has_name || thread->has_id))
        is_met = (!sighting->is_in_interrupt || sighting->event->kind == CONTRAIL_KIND_SYSTEM) &&
                 contrail_thread_matches(thread, CONTRAIL_CURRENT_THREAD());
    if (statement->moment != CONTRAIL_MOMENT_OVER)
        return is_met;
    if (contrail_kind_is_exit(sighting->event->kind))
        return contrail_call_leave(trigger, sighting) && is_met;
    contrail_call_enter(trigger, sighting, is_met);
    return false;
}

/* It goes straight into the ring, whatever is enabled, so that a trace always shows the moment. */
static void mark(const struct contrail_trigger *trigger, const struct contrail_sighting *sighting)
{
    const struct contrail_word *text = &trigger->statement.text;
    uint32_t number = (uint32_t)(trigger - contrail_triggers) + 1;
    size_t room = contrail_recorder.anchor.packet_size - sizeof(struct contrail_packet) -
                  contrail_event_trigger_fired.size - 1;
    const struct contrail_piece pieces[] = {
        {&number, sizeof number, CONTRAIL_PIECE_VALUE},
        {text->at, (uint16_t)(text->size < room ? text->size : room), CONTRAIL_PIECE_STRING},
    };
    contrail_filter_flush(sighting->ring);
    contrail_ring_write(sighting->ring, contrail_event_id(&contrail_event_trigger_fired),
                        sighting->cycles, pieces, 2);
}

static bool fires(const struct binding *binding, const struct contrail_sighting *sighting)
{
    struct contrail_trigger *trigger = binding->trigger;
    if (!is_hit(binding, sighting) || !contrail_recording_heeds(trigger->statement.verb) ||
        contrail_add(&trigger->hits, 1) % trigger->statement.nth != 0 ||
        !contrail_swap(&trigger->state, CONTRAIL_TRIGGER_ARMED, CONTRAIL_TRIGGER_FIRING))
        return false;
    mark(trigger, sighting);
    trigger->fired_cycles = sighting->cycles;
    contrail_swap(&trigger->state, CONTRAIL_TRIGGER_FIRING, CONTRAIL_TRIGGER_DUE);
    return true;
}

static bool judge(const struct contrail_sighting *sighting, bool is_admitted)
{
    const struct contrail_event *event = sighting->event;
    uint32_t gate = CONTRAIL_LOAD(*event->gate, RELAXED);
    bool is_on = gate && CONTRAIL_GATE_SIZE(gate) != contrail_watched_size(false);
    contrail_recording_expire(sighting->cycles);
    bool was_recording = !contrail_is_paused();

    bool is_within_depth = contrail_filter_is_within_depth(sighting);
    bool is_needed = contrail_threads_need(event);
    bool has_fired = false;
    for (struct binding *binding = find_binding(bucket_of(event), event); binding;
         binding = find_binding(&binding->next, event)) {
        if (is_live(binding->trigger)) {
            is_needed = true;
            has_fired |= fires(binding, sighting);
        }
    }
    if (has_fired)
        contrail_recording_settle();
    /* The event of a spent trigger goes back to the fast path. */
    if (!is_needed && gate && CONTRAIL_GATE_SIZE(gate) != event->size)
        contrail_swap(event->gate, gate,
                      is_on ? CONTRAIL_GATE(CONTRAIL_GATE_ID(gate), event->size) : 0);

    return is_on && is_admitted && is_within_depth &&
           (has_fired || (was_recording && contrail_filter_passes(sighting) &&
                          contrail_recording_count(sighting->cycles)));
}

void contrail_watch_rings(void)
{
    contrail_port_key key = contrail_mask();
    /* Pairs with let_go(). */
    contrail_add(&watch_revision, 1);
    contrail_unmask(key);
    for (uint32_t i = CONTRAIL_LOAD(contrail_recorder.rings_in_use, SEQ_CST); i-- > 0;)
        contrail_watch_ring(&contrail_rings[i], true);
}

/* It may undo a contrail_watch_rings() that came since the revision was read, and then redoes it.
 */
static void let_go(struct contrail_ring *ring, uint32_t revision)
{
    if (!CONTRAIL_LOAD(ring->is_watched, RELAXED) || contrail_recording_is_ending() ||
        contrail_filter_is_watching(ring))
        return;
    contrail_watch_ring(ring, false);
    if (CONTRAIL_LOAD(watch_revision, SEQ_CST) != revision)
        contrail_watch_ring(ring, true);
}

static bool watch(struct contrail_ring *ring, const struct contrail_event *event,
                  const struct contrail_piece *pieces, uint64_t cycles, bool is_in_interrupt)
{
    const struct contrail_sighting sighting = {ring, event, pieces, cycles, is_in_interrupt};
    uint32_t *passage = &passages[ring - contrail_rings].count;
    /* Both pair with contrail_wait_for_watchers(). */
    if (CONTRAIL_SMP)
        CONTRAIL_STORE(*passage, *passage + 1, SEQ_CST);
    uint32_t revision = CONTRAIL_LOAD(watch_revision, SEQ_CST);
    bool admits_next;
    bool is_wanted = judge(&sighting, contrail_threads_admit(&sighting, &admits_next));
    if (admits_next)
        let_go(ring, revision);
    if (CONTRAIL_SMP)
        CONTRAIL_STORE(*passage, *passage + 1, RELEASE);
    return is_wanted;
}

void contrail_wait_for_watchers(void)
{
    for (uint32_t i = CONTRAIL_LOAD(contrail_recorder.rings_in_use, SEQ_CST); i-- > 0;) {
        uint32_t count = CONTRAIL_LOAD(passages[i].count, SEQ_CST);
        while (count % 2 != 0 && CONTRAIL_LOAD(passages[i].count, ACQUIRE) == count)
            continue;
    }
}

static uint64_t held_after(void)
{
    uint64_t for_history = contrail_history_held_after();
    uint64_t for_filter = contrail_filter_held_after();
    return for_history < for_filter ? for_history : for_filter;
}

void contrail_triggers_install(void)
{
    static const struct contrail_hooks hooks = {needs, contrail_history_take, held_after,
                                                contrail_recording_finish,
                                                contrail_threads_note_thread};
    /* Pairs with contrail_hooks(). */
    CONTRAIL_STORE(contrail_recorder.hooks, &hooks, RELEASE);
    contrail_set_watcher(watch);
}

void contrail_refresh_gates(void)
{
    /* Or a watcher that has yet to see a trigger armed could undo this. */
    contrail_wait_for_watchers();
    const struct contrail_event *event;
    for (uint32_t id = 1; (event = contrail_event_by_id(id)); id++)
        contrail_event_set(event, contrail_event_get(event) ? CONTRAIL_ON : CONTRAIL_OFF);
}

void contrail_trigger_bind(struct contrail_trigger *trigger, const struct contrail_match *match)
{
    const struct contrail_event *event = contrail_event_by_id(match->id);
    struct binding **bucket = bucket_of(event);
    /* Two patterns may name one event. */
    struct binding *binding = find_binding(bucket, event);
    if (binding && binding->trigger == trigger)
        return;
    static uint32_t next_free;
    while (bindings[next_free].trigger)
        next_free = (next_free + 1) % CONTRAIL_MAX_TRIGGER_EVENTS;
    binding = &bindings[next_free];
    binding->event = event;
    binding->trigger = trigger;
    contrail_copy(binding->tests, match->tests, sizeof binding->tests);
    CONTRAIL_STORE(binding->next, *bucket, RELAXED);
    CONTRAIL_STORE(*bucket, binding, RELEASE);
}

uint32_t contrail_trigger_count_bindings(const struct contrail_trigger *trigger)
{
    uint32_t count = 0;
    for (size_t i = 0; i < CONTRAIL_MAX_TRIGGER_EVENTS; i++)
        count += bindings[i].trigger == trigger;
    return count;
}

void contrail_trigger_unbind(struct contrail_trigger *trigger)
{
    for (size_t i = 0; i < CONTRAIL_MAX_TRIGGER_EVENTS; i++) {
        for (struct binding **link = &buckets[i]; *link;) {
            if ((*link)->trigger == trigger)
                CONTRAIL_STORE(*link, (*link)->next, SEQ_CST);
            else
                link = &(*link)->next;
        }
    }
    contrail_wait_for_watchers();
    for (size_t i = 0; i < CONTRAIL_MAX_TRIGGER_EVENTS; i++)
        if (bindings[i].trigger == trigger)
            bindings[i].trigger = NULL;
}

/* The other threads are gone, wherever they were. */
void contrail_maps_reset_after_fork(void)
{
    if (!contrail_hooks())
        return;
    contrail_zero(passages, sizeof passages);
    contrail_filter_reset_after_fork();
    contrail_maps_end_turn();
    contrail_recording_reset_after_fork();
}
