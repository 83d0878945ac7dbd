/* Which thread an id stands for, as time goes on. RTEMS reuses ids. */
#ifndef CONTRAIL_IMPORT_RTEMS_TRANSLATE_THREADS_H
#define CONTRAIL_IMPORT_RTEMS_TRANSLATE_THREADS_H

#include "import/rtems/frame/head.h"
#include "import/rtems/time/timeline.h"

enum {
    THREAD_PAGE_BITS = 8,
    THREAD_PAGE_COUNT = 1 << 11, /* Three bits of API, and the upper eight of the index. */
};

struct rtems_thread {
    struct thread_label label;
    uint32_t id;
    struct rtems_lane *running_on; /* Or NULL. */
    const struct rtems_lane *last_on;
    int64_t seen_ns; /* When it last began or ceased to run, or was created. */
    int64_t created_ns;
    bool is_named;
    bool is_idle;
    bool has_begun;
    bool is_terminating;
    bool is_dead;
    bool id_is_reused;
    /* The head's name belongs to the thread that this many more creations lead to. */
    uint32_t creations_to_listed;
    const char *listed_name;
};

struct threads {
    struct rtems_thread *pages[THREAD_PAGE_COUNT];
    struct rtems_thread no_page[1 << THREAD_PAGE_BITS]; /* Stands in for those not yet needed. */
    int64_t gap_end_ns;        /* Of the latest loss. What came before the recording is one. */
    int64_t quickest_reuse_ns; /* From one creation to the next with the same id. */
};

/* Looks through the first drain, whose items are older than the head's list of threads. */
struct threads *threads_create(const struct rtems_head *head, struct timeline *timeline);
void threads_destroy(struct threads *threads);

struct rtems_thread *threads_find(struct threads *threads, uint32_t id);

static inline uint32_t threads_page(uint32_t id)
{
    return (id >> 16 & 0x700) | (id >> 8 & 0xff);
}

/* The place of this id, which may be unused or another's. */
static inline struct rtems_thread *threads_place(const struct threads *threads, uint32_t id)
{
    return &threads->pages[threads_page(id)][id & ((1 << THREAD_PAGE_BITS) - 1)];
}

void threads_note_creation(struct threads *threads, struct rtems_thread *thread, const char *name,
                           int64_t time_ns);
void threads_note_deletion(struct rtems_thread *thread);

/* Whether a loss lies between the thread's last sign of life and now. */
static inline bool threads_may_have_missed(const struct threads *threads,
                                           const struct rtems_thread *thread)
{
    return thread->seen_ns < threads->gap_end_ns;
}

/* If so, this forgets the name of a thread that the loss has probably replaced with another. */
void threads_doubt_name(const struct threads *threads, struct rtems_thread *thread, int64_t time_ns,
                        bool begins);

#endif
