/* The calls that `over` triggers are timing. All CPUs share them, because threads migrate. */
#include "maps.h"

/* Any other serial is that of a call, and later calls have higher ones. */
#define FREE 0u
#define BUSY 1u

static struct call {
    uint32_t serial;
    uint32_t thread;
    const struct contrail_ring *ring; /* See home_of(). */
    struct contrail_trigger *trigger;
    bool is_eligible;
    uint64_t entry_cycles;
} calls[CONTRAIL_MAX_TIMED_CALLS];

static uint32_t calls_ever_used;
static uint32_t serial_count;

static bool is_later(uint32_t serial, uint32_t other)
{
    return (int32_t)(serial - other) > 0;
}

/* With no room, the oldest call gives way: it may be one that longjmp() has left for good. */
static struct call *claim(void)
{
    struct call *oldest = NULL;
    uint32_t oldest_serial = FREE;
    for (uint32_t i = 0; i < CONTRAIL_MAX_TIMED_CALLS; i++) {
        uint32_t serial = CONTRAIL_LOAD(calls[i].serial, RELAXED);
        if (serial == FREE && contrail_swap(&calls[i].serial, FREE, BUSY)) {
            for (uint32_t used; (used = CONTRAIL_LOAD(calls_ever_used, RELAXED)) <= i;)
                contrail_swap(&calls_ever_used, used, i + 1);
            return &calls[i];
        }
        if (serial > BUSY && (!oldest || is_later(oldest_serial, serial))) {
            oldest = &calls[i];
            oldest_serial = serial;
        }
    }
    if (!oldest || !contrail_swap(&oldest->serial, oldest_serial, BUSY))
        return NULL;
    contrail_add(&oldest->trigger->forgotten_calls, 1);
    return oldest;
}

/* The CPUs' idle loops share one id, as do CPUs with no threads, so only the ring tells them apart.
 */
static const struct contrail_ring *home_of(uint32_t thread, const struct contrail_ring *ring)
{
    return thread == CONTRAIL_IDLE_THREAD || thread == CONTRAIL_NO_THREAD ? ring : NULL;
}

void contrail_call_enter(struct contrail_trigger *trigger, const struct contrail_sighting *sighting,
                         bool is_eligible)
{
    struct call *call = claim();
    if (!call) {
        contrail_add(&trigger->forgotten_calls, 1);
        return;
    }
    uint32_t serial;
    while ((serial = contrail_add(&serial_count, 1)) <= BUSY)
        continue;
    uint32_t thread = CONTRAIL_CURRENT_THREAD();
    CONTRAIL_STORE(call->thread, thread, RELAXED);
    CONTRAIL_STORE(call->ring, home_of(thread, sighting->ring), RELAXED);
    CONTRAIL_STORE(call->trigger, trigger, RELAXED);
    call->is_eligible = is_eligible;
    call->entry_cycles = sighting->cycles;
    /* Pairs with the loads below. */
    CONTRAIL_STORE(call->serial, serial, RELEASE);
}

bool contrail_call_leave(struct contrail_trigger *trigger, const struct contrail_sighting *sighting)
{
    uint32_t thread = CONTRAIL_CURRENT_THREAD();
    struct call *innermost = NULL;
    uint32_t innermost_serial = FREE;
    for (uint32_t i = CONTRAIL_LOAD(calls_ever_used, RELAXED); i-- > 0;) {
        uint32_t serial = CONTRAIL_LOAD(calls[i].serial, ACQUIRE);
        if (serial > BUSY && CONTRAIL_LOAD(calls[i].thread, RELAXED) == thread &&
            CONTRAIL_LOAD(calls[i].ring, RELAXED) == home_of(thread, sighting->ring) &&
            CONTRAIL_LOAD(calls[i].trigger, RELAXED) == trigger &&
            (!innermost || is_later(serial, innermost_serial))) {
            innermost = &calls[i];
            innermost_serial = serial;
        }
    }
    if (!innermost || !contrail_swap(&innermost->serial, innermost_serial, BUSY))
        return false;
    int64_t elapsed =
        innermost->is_eligible ? (int64_t)(sighting->cycles - innermost->entry_cycles) : -1;
    CONTRAIL_STORE(innermost->serial, FREE, RELEASE);

    bool has_same_clock =
        trigger->clock_revision == CONTRAIL_LOAD(contrail_recorder.clock_revision, RELAXED);
    return elapsed > (int64_t)(has_same_clock ? trigger->limit_cycles
                                              : contrail_ns_to_cycles(trigger->statement.limit_ns));
}

void contrail_calls_forget(const struct contrail_trigger *trigger)
{
    for (uint32_t i = CONTRAIL_LOAD(calls_ever_used, RELAXED); i-- > 0;) {
        contrail_port_key key = contrail_mask();
        uint32_t serial = CONTRAIL_LOAD(calls[i].serial, ACQUIRE);
        if (serial > BUSY && CONTRAIL_LOAD(calls[i].trigger, RELAXED) == trigger)
            contrail_swap(&calls[i].serial, serial, FREE);
        contrail_unmask(key);
    }
}
