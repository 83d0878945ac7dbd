/* The part of the vocabulary that needs a target which says why things happen. */
#ifndef CONTRAIL_IMPORT_REALTIME_WORDS_H
#define CONTRAIL_IMPORT_REALTIME_WORDS_H

#include "import/vocabulary.h"

/* Where and when an event goes. */
struct moment {
    struct vocabulary *vocabulary;
    unsigned cpu;
    uint64_t time_ns;
};

/* `reason` is an index into the target's wait_reasons. */
void write_switch(struct moment moment, const struct thread_label *previous,
                  int16_t previous_priority, unsigned reason, const struct thread_label *next,
                  int16_t next_priority);
void write_waking(struct moment moment, const struct thread_label *thread, int16_t priority,
                  uint16_t target_cpu);
void write_priority(struct moment moment, const struct thread_label *thread, int16_t priority);
void write_migration(struct moment moment, const struct thread_label *thread, uint16_t cpu);
void write_stack_use(struct moment moment, const struct thread_label *thread, uint32_t used,
                     uint32_t size);

/* `kind` counts from 0: mutex, semaphore, queue, other. Only the name of `lock_name` is used. */
void write_lock_wait(struct moment moment, const struct thread_label *thread, uint32_t lock,
                     const struct thread_label *lock_name, unsigned kind,
                     const struct thread_label *owner);
void write_period_release(struct moment moment, const struct thread_label *thread,
                          uint64_t period_ns);

/* For WORD_PERIOD_MISS and WORD_RENAME. */
void write_about_thread(struct moment moment, enum word word, const struct thread_label *thread);

void write_interrupt_entry(struct moment moment, uint32_t number, const struct thread_label *name);
void write_interrupt_exit(struct moment moment, uint32_t number);

void write_object_load(struct moment moment, const struct thread_label *thread, uint64_t base,
                       uint64_t size, const char *path);
void write_object_unload(struct moment moment, const struct thread_label *thread, uint64_t base);
void write_fatal_error(struct moment moment, uint32_t source, uint64_t code);

/* If no event has followed a loss of this CPU, gives it one. The thread is its context in ust/. */
void write_loss(struct moment moment, const struct thread_label *thread);

#endif
