/* A small preemptive kernel with fixed priorities, to show what a port of an RTOS reports. */
#ifndef KERNEL_H
#define KERNEL_H

#include "board.h"

struct thread;

struct semaphore {
    uint32_t id;
    uint32_t count;
};

/* With priority inheritance. A thread holds one at a time. */
struct mutex {
    uint32_t id;
    struct thread *owner;
};

/* The kernel's own tally, to check a trace against. */
struct kernel_counts {
    uint32_t switches;
    uint32_t wakes;
    uint32_t ticks;
    uint32_t lock_waits;
    uint32_t priority_changes;
};

/* A lower priority is more urgent. A thread stays on its CPU, and ends when it returns. */
void thread_create(const char *name, int16_t priority, unsigned cpu, void (*entry)(void));
void thread_rename(const char *name);
void thread_sleep(uint32_t ticks);
void thread_wait_for_period(uint32_t ticks);

void semaphore_init(struct semaphore *semaphore, const char *name);
void semaphore_take(struct semaphore *semaphore);
void semaphore_give(struct semaphore *semaphore);

void mutex_init(struct mutex *mutex, const char *name);
void mutex_lock(struct mutex *mutex);
void mutex_unlock(struct mutex *mutex);

uint32_t kernel_now(void);

/* Pauses the recorder and stops the tally at the same instant. */
const struct kernel_counts *kernel_stop_counting(void);

#endif
