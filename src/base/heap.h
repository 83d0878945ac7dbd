/* Copies on the heap. */
#ifndef CONTRAIL_BASE_HEAP_H
#define CONTRAIL_BASE_HEAP_H

#include <glib.h>
#include <string.h>

/* For g_free(). GLib before 2.68 has only a call that cuts the size to 32 bits. */
static inline void *heap_copy(const void *bytes, size_t size)
{
    return size ? memcpy(g_malloc(size), bytes, size) : NULL;
}

#endif
