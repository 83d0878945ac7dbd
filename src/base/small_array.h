/*
 * A growing array whose first few items lie in its owner. With thousands of threads, each
 * allocation of their own costs a cache miss at every use.
 */
#ifndef CONTRAIL_BASE_SMALL_ARRAY_H
#define CONTRAIL_BASE_SMALL_ARRAY_H

#include <glib.h>
#include <string.h>

/* Makes room for one more than `count`. `first` is the owner's array, a power of two long. */
#define SMALL_ARRAY_RESERVE(items, count, first)                                                   \
    ((items) = small_array_reserve(items, count, sizeof *(first), first, G_N_ELEMENTS(first)))

static inline void *small_array_reserve(void *items, size_t count, size_t item_size, void *first,
                                        size_t first_count)
{
    if (count < first_count)
        return first;
    if (count & (count - 1))
        return items;
    return count == first_count ? memcpy(g_malloc_n(2 * count, item_size), first, count * item_size)
                                : g_realloc_n(items, 2 * count, item_size);
}

static inline void small_array_free(void *items, const void *first)
{
    if (items != first)
        g_free(items);
}

#endif
