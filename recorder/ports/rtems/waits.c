/* Waits on mutexes, semaphores and queues, of every API: they all end in one kernel function. */
#include "port.h"

#include <rtems/score/threadqimpl.h>

#include <string.h>

/* Locks never give their name slots back, so they get only a share of them. */
#define KNOWN_LOCK_COUNT MAX(CONTRAIL_RTEMS_NAME_COUNT / 4, 1)
#define MAX_PROBES 8

#define MUTEX_STATES (STATES_WAITING_FOR_MUTEX | STATES_WAITING_FOR_RWLOCK)
#define OTHER_STATES                                                                               \
    (STATES_WAITING_FOR_CONDITION_VARIABLE | STATES_WAITING_FOR_BARRIER |                          \
     STATES_WAITING_FOR_SEGMENT)

WRAP(_Thread_queue_Enqueue);

/* The same event as contrail_lock_name() records, for a lock that gets no slot. */
CONTRAIL_LOCAL_(lock_name, record_lock_name, "lock_name", CONTRAIL_KIND_SYSTEM, 0, "",
                CONTRAIL_U32(lock), CONTRAIL_STRING(name));

struct lock {
    uint32_t id; /* An object's, or else the address. */
    Objects_Name name;
    bool has_string_name;
};

static struct known_lock {
    uint32_t id;
    uint32_t name_hash;
} known_locks[KNOWN_LOCK_COUNT];

static struct lock lock_of(const Thread_queue_Queue *queue)
{
    if (queue->name != _Thread_queue_Object_name)
        return (struct lock){(uint32_t)(uintptr_t)queue, {.name_p = queue->name}, true};
    const Objects_Control *object = &THREAD_QUEUE_QUEUE_TO_OBJECT(queue)->Object;
    return (struct lock){object->id, object->name,
                         _Objects_Get_API(object->id) == OBJECTS_POSIX_API};
}

/* 0 for no name. */
static uint32_t hash_name(const struct lock *lock)
{
    if (!lock->has_string_name)
        return lock->name.name_u32;
    uint32_t hash = 0;
    for (const char *text = lock->name.name_p; text && *text; text++)
        hash = hash * 31 + (uint8_t)*text;
    return hash;
}

/* The lock's entry, else a free one, else NULL. */
static struct known_lock *find_entry(uint32_t id)
{
    uint32_t first = id * 0x9e3779b1u >> 16;
    for (uint32_t i = 0; i < MAX_PROBES; i++) {
        struct known_lock *entry = &known_locks[(first + i) % KNOWN_LOCK_COUNT];
        uint32_t owner = CONTRAIL_LOAD(entry->id, RELAXED);
        if (owner == id || owner == 0)
            return entry;
    }
    return NULL;
}

/* An entry changes only under its own lock's queue lock, which the caller holds. */
static void record_name(const struct lock *lock)
{
    uint32_t hash = hash_name(lock);
    struct known_lock *entry = find_entry(lock->id);
    if (entry && CONTRAIL_LOAD(entry->id, RELAXED) == lock->id ? entry->name_hash == hash : !hash)
        return;
    char name[CONTRAIL_NAME_SIZE];
    _Objects_Name_to_string(lock->name, lock->has_string_name, name, sizeof name);

    rtems_interrupt_lock_context context;
    contrail_rtems_lock_names(&context);
    entry = find_entry(lock->id);
    if (entry) {
        entry->name_hash = hash;
        CONTRAIL_STORE(entry->id, lock->id, RELAXED);
        contrail_lock_name(lock->id, name);
    } else {
        record_lock_name(lock->id, name);
    }
    contrail_rtems_unlock_names(&context);
}

static enum contrail_lock_kind kind_of(States_Control state)
{
    if (state & MUTEX_STATES)
        return CONTRAIL_LOCK_MUTEX;
    if (state & STATES_WAITING_FOR_SEMAPHORE)
        return CONTRAIL_LOCK_SEMAPHORE;
    return state & STATES_WAITING_FOR_MESSAGE ? CONTRAIL_LOCK_QUEUE : CONTRAIL_LOCK_OTHER;
}

static __attribute__((noinline)) void
record_wait(const Thread_queue_Queue *queue, const Thread_Control *thread, States_Control state)
{
    enum contrail_lock_kind kind = kind_of(state);
    /* Sleeps, signals and joins come this way too. */
    if (kind == CONTRAIL_LOCK_OTHER && !(state & OTHER_STATES))
        return;
    struct lock lock = lock_of(queue);
    record_name(&lock);
    contrail_lock_wait(thread->Object.id, lock.id,
                       queue->owner ? queue->owner->Object.id : CONTRAIL_NO_THREAD, kind);
}

void __wrap__Thread_queue_Enqueue(Thread_queue_Queue *queue,
                                  const Thread_queue_Operations *operations, Thread_Control *thread,
                                  Thread_queue_Context *context)
{
    if (thread != contrail_rtems_hidden_thread)
        record_wait(queue, thread, context->thread_state);
    __real__Thread_queue_Enqueue(queue, operations, thread, context);
}
