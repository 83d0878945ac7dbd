/* Runs one function again and again on another thread, one call at a time. */
#ifndef CONTRAIL_BASE_WORKER_H
#define CONTRAIL_BASE_WORKER_H

struct worker *worker_create(void (*work)(void *context), void *context);
/* Waits first. */
void worker_destroy(struct worker *worker);

/* From here until the wait, whatever the function touches is its alone. */
void worker_start(struct worker *worker);
void worker_wait(struct worker *worker);

#endif
