#include "ctf/decode/value_pool.h"

void value_pool_deinit(struct value_pool *pool)
{
    value_pool_clear(pool);
    g_free(pool->chunk);
}

void value_pool_grow(struct value_pool *pool, size_t count)
{
    if (pool->chunk)
        pool->full_chunks = g_slist_prepend(pool->full_chunks, pool->chunk);
    size_t capacity = MAX(2 * (size_t)(pool->end - pool->chunk), count + 16);
    pool->next = pool->chunk = g_new(struct value, capacity);
    pool->end = pool->chunk + capacity;
}
