/* Carries a few trays round between a thread that fills them and the caller, who empties them. */
#ifndef CONTRAIL_READ_CONVEYOR_H
#define CONTRAIL_READ_CONVEYOR_H

#include <stdbool.h>
#include <stddef.h>

struct conveyor;

/* Runs on the new thread, and has the first tray. */
typedef void conveyor_filler(struct conveyor *conveyor, void *tray, void *context);

/* The trays are an array, and are borrowed. */
struct conveyor *conveyor_create(void *trays, size_t count, size_t tray_size,
                                 conveyor_filler *filler, void *context);
/* Waits for the filler to return. */
void conveyor_destroy(struct conveyor *conveyor);

/* For the filler. Sends its tray, and waits for an empty one. NULL means that it should return. */
void *conveyor_send(struct conveyor *conveyor);

/* Gives the last tray back, and waits for the next. */
void *conveyor_receive(struct conveyor *conveyor);

#endif
