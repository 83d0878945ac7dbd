/* Does jobs on another thread, one at a time and in the order in which they are given. */
#ifndef CONTRAIL_BASE_WORKER_H
#define CONTRAIL_BASE_WORKER_H

struct worker *worker_create(void (*work)(void *job, void *context), void *context);
/* Waits for the jobs first. */
void worker_destroy(struct worker *worker);

/* Until the job is taken back, whatever the work touches is its alone. */
void worker_give(struct worker *worker, void *job);

/* Waits for the oldest job and returns it. NULL if no more than `left_count` are out. */
void *worker_take_back(struct worker *worker, unsigned left_count);
/* As that, but NULL if the oldest is not done yet. */
void *worker_take_done(struct worker *worker);

#endif
