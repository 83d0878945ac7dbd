/* Events' ids and gates. */
#include "core.h"

static struct contrail_table *next_table(struct contrail_table *table)
{
    /* Pairs with contrail_register(). */
    return CONTRAIL_LOAD(table->next, ACQUIRE);
}

const struct contrail_event *contrail_event_by_id(uint32_t id)
{
    for (struct contrail_table *table = &contrail_recorder.linked; table; table = next_table(table))
        if (id - table->first_id < table->count)
            return &table->events[id - table->first_id];
    return NULL;
}

uint32_t contrail_event_id(const struct contrail_event *event)
{
    for (struct contrail_table *table = &contrail_recorder.linked; table;
         table = next_table(table)) {
        uintptr_t index = ((uintptr_t)event - (uintptr_t)table->events) / sizeof *event;
        if (index < table->count)
            return table->first_id + (uint32_t)index;
    }
    return 0;
}

static void set_gate(const struct contrail_event *event, uint32_t id,
                     enum contrail_event_state state)
{
    const struct contrail_hooks *hooks = contrail_hooks();
    bool is_on = state != CONTRAIL_OFF;
    bool is_watched = state == CONTRAIL_WATCHED || (hooks && hooks->needs(event));
    uint32_t size = is_watched ? contrail_watched_size(is_on) : event->size;
    /* Pairs with contrail_emit(). */
    CONTRAIL_STORE(*event->gate, is_on || is_watched ? CONTRAIL_GATE(id, size) : 0, RELEASE);
}

void contrail_event_set(const struct contrail_event *event, enum contrail_event_state state)
{
    uint32_t id = contrail_event_id(event);
    if (id == 0)
        return;
    bool was_on = contrail_event_get(event) != CONTRAIL_OFF;
#ifdef CONTRAIL_NOINIT
    contrail_recorder.has_switched_events |= state == CONTRAIL_OFF;
#endif
    if (was_on && state == CONTRAIL_OFF)
        contrail_note_change(CONTRAIL_CHANGE_EVENT, id, true, contrail_clock_cycles());
    set_gate(event, id, state);
    if (!was_on && state != CONTRAIL_OFF)
        contrail_note_change(CONTRAIL_CHANGE_EVENT, id, false, contrail_clock_cycles());
}

enum contrail_event_state contrail_event_get(const struct contrail_event *event)
{
    uint32_t gate = CONTRAIL_LOAD(*event->gate, RELAXED);
    if (!gate || CONTRAIL_GATE_SIZE(gate) == contrail_watched_size(false))
        return CONTRAIL_OFF;
    return CONTRAIL_GATE_SIZE(gate) == event->size ? CONTRAIL_ON : CONTRAIL_WATCHED;
}

bool contrail_register(struct contrail_table *table, const struct contrail_event *events,
                       size_t count)
{
    struct contrail_table *last = &contrail_recorder.linked;
    while (last->next)
        last = last->next;
    uint32_t first_id = table == last ? 1 : last->first_id + last->count;
    if (first_id == 0 || count > 0x10000 - first_id)
        return false;
    table->next = NULL;
    table->events = events;
    table->count = (uint32_t)count;
    table->first_id = first_id;
    if (table != last)
        CONTRAIL_STORE(last->next, table, RELEASE);
    for (uint32_t i = 0; i < count; i++)
        set_gate(&events[i], first_id + i, CONTRAIL_ON);
    return true;
}

const char *contrail_event_name(const struct contrail_event *event)
{
    if (!contrail_is_described(contrail_event_id(event)))
        return "";
    const uint32_t *words = event->description;
    return (const char *)(words + (words[CONTRAIL_DESCRIPTION_SIZES] >> 16));
}

static bool matches(const char *pattern, const char *name)
{
    for (; *pattern && *pattern == *name; name++)
        pattern++;
    return *pattern == *name || (pattern[0] == '*' && !pattern[1]);
}

unsigned contrail_enable(const char *pattern, bool is_on)
{
    unsigned count = 0;
    const struct contrail_event *event;
    for (uint32_t id = 1; (event = contrail_event_by_id(id)); id++) {
        if (matches(pattern, contrail_event_name(event))) {
            contrail_event_set(event, is_on ? CONTRAIL_ON : CONTRAIL_OFF);
            count++;
        }
    }
    return count;
}
