/* Room for decoded values. They never move, and all go at once. A zeroed pool is empty. */
#ifndef CONTRAIL_CTF_DECODE_VALUE_POOL_H
#define CONTRAIL_CTF_DECODE_VALUE_POOL_H

#include "ctf/decode/field.h"

struct value_pool {
    struct value *chunk;
    struct value *next;
    struct value *end;
    GSList *full_chunks;
};

void value_pool_deinit(struct value_pool *pool);

void value_pool_grow(struct value_pool *pool, size_t count);

static inline struct value *value_pool_take(struct value_pool *pool, size_t count)
{
    if (G_UNLIKELY(count * sizeof *pool->next >= (uintptr_t)pool->end - (uintptr_t)pool->next))
        value_pool_grow(pool, count);
    pool->next += count;
    return pool->next - count;
}

/* Keeps the newest chunk, which is the largest, so a pool in steady use stops allocating. */
static inline void value_pool_clear(struct value_pool *pool)
{
    pool->next = pool->chunk;
    if (G_UNLIKELY(pool->full_chunks))
        g_slist_free_full(g_steal_pointer(&pool->full_chunks), g_free);
}

#endif
