#include "analysis/modules/intervals/legs.h"

#define MAX_WAKINGS 8

struct waking {
    int64_t time_ns;
    const struct thread *waker; /* NULL for a handler, */
    int64_t handler_begin_ns;   /* which began then. */
    const struct cpu *cpu;
};

/* The wake-ups that led to a thread's running, the latest first. */
struct waking_trail {
    unsigned count;
    struct waking steps[MAX_WAKINGS];
};

struct wakings {
    GArray *trails; /* By the thread's index. */
};

struct wakings *wakings_create(void)
{
    struct wakings *wakings = g_new(struct wakings, 1);
    wakings->trails = g_array_new(false, true, sizeof(struct waking_trail));
    return wakings;
}

void wakings_destroy(struct wakings *wakings)
{
    g_array_unref(wakings->trails);
    g_free(wakings);
}

static const struct waking_trail *find_trail(const struct wakings *wakings,
                                             const struct thread *thread)
{
    static const struct waking_trail none;
    return wakings && thread && thread->index < wakings->trails->len
               ? &g_array_index(wakings->trails, struct waking_trail, thread->index)
               : &none;
}

/* A lock's owner hands over no item. A handler may only end a wait in mid-item, as for a transfer.
 */
void wakings_add(struct wakings *wakings, const struct wakeup *wakeup)
{
    const struct thread *thread = wakeup->thread;
    if ((thread->activity == ACTIVITY_BLOCKED && thread->wait.owner) ||
        (!wakeup->waker && !wakeup->interrupt))
        return;
    const struct cpu *cpu = wakeup->cpu;
    const struct waking_trail *before = find_trail(wakings, wakeup->waker ? wakeup->waker : thread);
    struct waking_trail trail = {
        MIN(before->count + 1, MAX_WAKINGS),
        {{wakeup->time_ns, wakeup->waker, cpu->levels[cpu->depth].begin_ns, cpu}}};
    memcpy(trail.steps + 1, before->steps, (trail.count - 1) * sizeof *trail.steps);
    if (thread->index >= wakings->trails->len)
        g_array_set_size(wakings->trails, thread->index + 1);
    g_array_index(wakings->trails, struct waking_trail, thread->index) = trail;
}

void wakings_split(const struct wakings *wakings, struct leg whole, const struct thread *first,
                   GArray *legs)
{
    const struct waking_trail *trail = find_trail(wakings, whole.instance.thread);
    struct instance *rest = &whole.instance;
    unsigned place = legs->len;
    for (const struct waking *step = trail->steps;
         step < trail->steps + trail->count && step->time_ns >= rest->begin_ns; step++) {
        if (!step->waker && (first || step->handler_begin_ns > rest->begin_ns))
            continue;
        struct leg last = whole;
        last.instance.begin_ns = rest->end_ns = step->time_ns;
        g_array_insert_val(legs, place, last);
        rest->thread = step->waker;
        rest->cpu = step->waker ? NULL : step->cpu;
        if (step->waker == first)
            break;
    }
    g_array_insert_val(legs, place, whole);
}
