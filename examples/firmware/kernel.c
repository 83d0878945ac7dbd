#include "kernel.h"

#include <contrail/scheduler.h>
#include <contrail/watch.h>

#define THREAD_LIMIT 8
#define STACK_WORDS 256
#define IDLE_PRIORITY 255
#define NS_PER_TICK (1000000000 / BOARD_TICK_HZ)

struct thread {
    void *context;
    void (*entry)(void);
    uint32_t id;
    unsigned cpu;
    int16_t own_priority;
    int16_t priority;
    enum contrail_thread_state state;
    uint32_t awaited; /* A lock's id, or the tick that ends a sleep. */
    uint32_t period;
};

static struct thread threads[THREAD_LIMIT];
static uint64_t stacks[THREAD_LIMIT][STACK_WORDS];
static struct thread idle_threads[BOARD_CPU_COUNT];
static struct thread *running[BOARD_CPU_COUNT];
static uint32_t thread_count;
static uint32_t lock_count;
static volatile uint32_t now;
static struct kernel_counts counts;
static uint32_t is_locked;

static contrail_port_key lock_kernel(void)
{
    contrail_port_key key;
    contrail_port_enter(&key);
    while (BOARD_CPU_COUNT > 1 && __atomic_exchange_n(&is_locked, 1, __ATOMIC_ACQUIRE))
        continue;
    return key;
}

static void unlock_kernel(contrail_port_key key)
{
    CONTRAIL_STORE(is_locked, 0, RELEASE);
    contrail_port_leave(key);
}

static void tally(uint32_t *count)
{
    *count += !contrail_is_paused();
}

uint32_t kernel_current_thread(void)
{
    const struct thread *thread = running[board_cpu()];
    return thread ? thread->id : CONTRAIL_IDLE_THREAD;
}

void *kernel_switch(void *context)
{
    contrail_port_key key = lock_kernel();
    unsigned cpu = board_cpu();
    struct thread *from = running[cpu];
    struct thread *to = from->state == CONTRAIL_THREAD_READY ? from : &idle_threads[cpu];
    for (struct thread *thread = threads; thread < threads + thread_count; thread++)
        if (thread->cpu == cpu && thread->state == CONTRAIL_THREAD_READY &&
            thread->priority < to->priority)
            to = thread;
    from->context = context;
    if (to != from) {
        contrail_thread_switch(from->id, to->id, from->state, from->priority, to->priority);
        tally(&counts.switches);
        if (from->state == CONTRAIL_THREAD_ENDED)
            contrail_thread_end(from->id);
    }
    running[cpu] = to;
    unlock_kernel(key);
    return to->context;
}

static void wake(struct thread *thread)
{
    thread->state = CONTRAIL_THREAD_READY;
    contrail_thread_wake(thread->id, thread->priority, (uint16_t)thread->cpu);
    tally(&counts.wakes);
    board_request_switch(thread->cpu);
}

/* Unlocks the kernel, and returns once the thread has been woken. */
static void block(contrail_port_key key, enum contrail_thread_state state, uint32_t awaited)
{
    volatile struct thread *self = running[board_cpu()];
    self->state = state;
    self->awaited = awaited;
    board_request_switch(self->cpu);
    unlock_kernel(key);
    while (self->state != CONTRAIL_THREAD_READY)
        continue;
    __atomic_thread_fence(__ATOMIC_ACQUIRE);
}

void kernel_tick(void)
{
    contrail_clock_poll();
    contrail_port_key key = lock_kernel();
    contrail_interrupt_entry(board_tick_interrupt);
    tally(&counts.ticks);
    now++;
    for (struct thread *thread = threads; thread < threads + thread_count; thread++) {
        if (thread->state != CONTRAIL_THREAD_SLEEPING || thread->awaited != now)
            continue;
        if (thread->period)
            contrail_period_release((uint64_t)thread->period * NS_PER_TICK, thread->id);
        wake(thread);
    }
    contrail_interrupt_exit(board_tick_interrupt);
    unlock_kernel(key);
}

void kernel_idle(void)
{
    unsigned cpu = board_cpu();
    contrail_port_key key = lock_kernel();
    idle_threads[cpu].priority = IDLE_PRIORITY;
    running[cpu] = &idle_threads[cpu];
    board_request_switch(cpu);
    unlock_kernel(key);
    for (;;)
        board_wait_for_interrupt();
}

static void run_thread(void)
{
    running[board_cpu()]->entry();
    block(lock_kernel(), CONTRAIL_THREAD_ENDED, 0);
}

void thread_create(const char *name, int16_t priority, unsigned cpu, void (*entry)(void))
{
    contrail_port_key key = lock_kernel();
    if (thread_count == THREAD_LIMIT)
        application_fail(0);
    struct thread *thread = &threads[thread_count];
    thread->context = board_prepare_stack(stacks[thread_count] + STACK_WORDS, run_thread);
    thread->entry = entry;
    thread->id = ++thread_count;
    thread->cpu = cpu % BOARD_CPU_COUNT;
    thread->own_priority = thread->priority = priority;
    contrail_thread_create(thread->id, priority, name);
    wake(thread);
    unlock_kernel(key);
}

void thread_rename(const char *name)
{
    contrail_port_key key = lock_kernel();
    const struct thread *self = running[board_cpu()];
    contrail_thread_name(self->id, self->priority, name);
    unlock_kernel(key);
}

void thread_sleep(uint32_t ticks)
{
    contrail_port_key key = lock_kernel();
    running[board_cpu()]->period = 0;
    block(key, CONTRAIL_THREAD_SLEEPING, now + ticks);
}

/* Periods start on multiples of their length. */
void thread_wait_for_period(uint32_t ticks)
{
    contrail_port_key key = lock_kernel();
    running[board_cpu()]->period = ticks;
    block(key, CONTRAIL_THREAD_SLEEPING, now - now % ticks + ticks);
}

static uint32_t create_lock(const char *name)
{
    contrail_port_key key = lock_kernel();
    uint32_t id = ++lock_count;
    contrail_lock_name(id, name);
    unlock_kernel(key);
    return id;
}

static struct thread *wake_waiter(enum contrail_thread_state state, uint32_t lock)
{
    struct thread *best = NULL;
    for (struct thread *thread = threads; thread < threads + thread_count; thread++)
        if (thread->state == state && thread->awaited == lock &&
            (!best || thread->priority < best->priority))
            best = thread;
    if (best)
        wake(best);
    return best;
}

void semaphore_init(struct semaphore *semaphore, const char *name)
{
    semaphore->id = create_lock(name);
    semaphore->count = 0;
}

void semaphore_take(struct semaphore *semaphore)
{
    contrail_port_key key = lock_kernel();
    if (semaphore->count > 0) {
        semaphore->count--;
        unlock_kernel(key);
        return;
    }
    contrail_lock_wait(kernel_current_thread(), semaphore->id, CONTRAIL_NO_THREAD,
                       CONTRAIL_LOCK_SEMAPHORE);
    tally(&counts.lock_waits);
    block(key, CONTRAIL_THREAD_WAITING, semaphore->id);
}

void semaphore_give(struct semaphore *semaphore)
{
    contrail_port_key key = lock_kernel();
    if (!wake_waiter(CONTRAIL_THREAD_WAITING, semaphore->id))
        semaphore->count++;
    unlock_kernel(key);
}

static void set_priority(struct thread *thread, int16_t priority)
{
    if (thread->priority == priority)
        return;
    thread->priority = priority;
    contrail_thread_priority(thread->id, priority);
    tally(&counts.priority_changes);
    board_request_switch(thread->cpu);
}

void mutex_init(struct mutex *mutex, const char *name)
{
    mutex->id = create_lock(name);
    mutex->owner = NULL;
}

void mutex_lock(struct mutex *mutex)
{
    contrail_port_key key = lock_kernel();
    struct thread *self = running[board_cpu()];
    if (!mutex->owner) {
        mutex->owner = self;
        unlock_kernel(key);
        return;
    }
    contrail_lock_wait(self->id, mutex->id, mutex->owner->id, CONTRAIL_LOCK_MUTEX);
    tally(&counts.lock_waits);
    if (self->priority < mutex->owner->priority)
        set_priority(mutex->owner, self->priority);
    block(key, CONTRAIL_THREAD_LOCKED_OUT, mutex->id);
}

void mutex_unlock(struct mutex *mutex)
{
    contrail_port_key key = lock_kernel();
    set_priority(mutex->owner, mutex->owner->own_priority);
    mutex->owner = wake_waiter(CONTRAIL_THREAD_LOCKED_OUT, mutex->id);
    unlock_kernel(key);
}

uint32_t kernel_now(void)
{
    return now;
}

const struct kernel_counts *kernel_stop_counting(void)
{
    contrail_port_key key = lock_kernel();
    contrail_pause();
    unlock_kernel(key);
    return &counts;
}
