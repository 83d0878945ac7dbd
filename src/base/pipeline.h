/* Does jobs on another thread, one at a time, and gives them back in the same order. */
#ifndef CONTRAIL_BASE_PIPELINE_H
#define CONTRAIL_BASE_PIPELINE_H

#include <stdint.h>

/*
 * Waking a thread is dear. Once it has run out of jobs, it sleeps until `wake_count` are waiting or
 * the caller needs one back.
 */
struct pipeline *pipeline_create(void (*work)(void *job, void *context), void *context,
                                 unsigned wake_count);
/* Waits for the job in hand. The others are left undone. */
void pipeline_destroy(struct pipeline *pipeline);

/* Until the job is taken back, whatever the work touches is its alone. */
void pipeline_give(struct pipeline *pipeline, void *job);

/* Waits for the oldest job and returns it. NULL if no more than `left_count` are out. */
void *pipeline_take_back(struct pipeline *pipeline, unsigned left_count);
/* As that, but NULL if the oldest is not done yet. */
void *pipeline_take_done(struct pipeline *pipeline);
/* As that, after waiting for it for up to so long. */
void *pipeline_take_within(struct pipeline *pipeline, int64_t patience_us);

/*
 * For work that overflows its job. Ends that job, and waits for the next, which the work carries on
 * with. NULL if the pipeline is being destroyed.
 */
void *pipeline_next_job(struct pipeline *pipeline);

#endif
