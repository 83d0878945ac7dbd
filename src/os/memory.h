/* Memory that lies where the processor's caches want it. */
#ifndef CONTRAIL_OS_MEMORY_H
#define CONTRAIL_OS_MEMORY_H

#include <stddef.h>

/* It shares no cache line with other memory, so a thread that writes to it slows no other. */
void *memory_allocate_apart(size_t size);
void memory_free_apart(void *memory);

#endif
