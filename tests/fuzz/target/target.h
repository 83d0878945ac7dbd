/* The recorder on the fake port, with a control channel. */
#ifndef CONTRAIL_TESTS_FUZZ_TARGET_H
#define CONTRAIL_TESTS_FUZZ_TARGET_H

#include <stdbool.h>
#include <stddef.h>

/* As after a reset. All that the target sends goes to `send`. */
void target_boot(bool is_flight_recorder, void (*send)(const void *bytes, size_t size));
void target_receive(const void *bytes, size_t size);
/* Records an event of every kind, on both CPUs. */
void target_work(void);
void target_finish(void);

#endif
