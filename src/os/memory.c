#include "os/memory.h"

#include <glib.h>
#include <stdlib.h>

#define CACHE_LINE_SIZE 64

void *memory_allocate_apart(size_t size)
{
    size_t lines = (size + CACHE_LINE_SIZE - 1) / CACHE_LINE_SIZE;
    void *memory = aligned_alloc(CACHE_LINE_SIZE, lines * CACHE_LINE_SIZE);
    if (!memory)
        g_error("cannot allocate %zu bytes", size);
    return memory;
}

void memory_free_apart(void *memory)
{
    free(memory);
}
