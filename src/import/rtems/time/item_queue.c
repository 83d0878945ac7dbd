#include "import/rtems/time/item_queue.h"

enum {
    PAGE_SIZE = ITEM_PAGE_LENGTH * sizeof(struct rtems_item),
    MEMORY_PAGE_LIMIT = 20 * 1024 * 1024 / PAGE_SIZE,
};

struct item_page {
    struct rtems_item *items; /* NULL while they are in the spool. */
    uint64_t spool_offset;
};

void item_store_init(struct item_store *store, GError **error)
{
    *store = (struct item_store){.spare_pages = g_ptr_array_new_with_free_func(g_free),
                                 .spool = spool_create(),
                                 .glimpse = g_malloc(PAGE_SIZE),
                                 .error = error};
}

void item_store_deinit(struct item_store *store)
{
    g_ptr_array_unref(store->spare_pages);
    spool_destroy(store->spool);
    g_free(store->glimpse);
}

void item_queue_init(struct item_queue *queue, struct item_store *store)
{
    *queue = (struct item_queue){.store = store,
                                 .pages = g_array_new(false, false, sizeof(struct item_page))};
}

void item_queue_deinit(struct item_queue *queue)
{
    for (guint i = 0; i < queue->pages->len; i++)
        g_free(g_array_index(queue->pages, struct item_page, i).items);
    g_array_unref(queue->pages);
}

static struct item_page *page_at(const struct item_queue *queue, uint64_t number)
{
    return &g_array_index(queue->pages, struct item_page, number - queue->first_page);
}

static struct rtems_item *take_memory(struct item_store *store)
{
    GPtrArray *spare = store->spare_pages;
    store->page_count++;
    return spare->len > 0 ? g_ptr_array_steal_index_fast(spare, spare->len - 1)
                          : g_malloc(PAGE_SIZE);
}

static void give_back_memory(struct item_store *store, struct item_page *page)
{
    store->page_count--;
    g_ptr_array_add(store->spare_pages, g_steal_pointer(&page->items));
}

static void write_out(struct item_store *store, struct item_page *page)
{
    if (store->spooled_count == 0)
        spool_rewind(store->spool);
    if (*store->error ||
        !spool_append(store->spool, page->items, PAGE_SIZE, &page->spool_offset, store->error))
        return;
    store->spooled_count++;
    give_back_memory(store, page);
}

static void read_back(struct item_store *store, const struct item_page *page,
                      struct rtems_item *items)
{
    if (!spool_read(store->spool, page->spool_offset, items, PAGE_SIZE,
                    *store->error ? NULL : store->error))
        memset(items, 0, PAGE_SIZE);
}

struct rtems_item *item_queue_reserve(struct item_queue *queue, size_t *count)
{
    uint64_t number = queue->length / ITEM_PAGE_LENGTH;
    if (number == queue->first_page + queue->pages->len) {
        if (queue->store->page_count >= MEMORY_PAGE_LIMIT && number > queue->held_page + 1)
            write_out(queue->store, page_at(queue, number - 1));
        g_array_append_vals(queue->pages, &(struct item_page){.items = take_memory(queue->store)},
                            1);
    }
    *count = ITEM_PAGE_LENGTH - queue->length % ITEM_PAGE_LENGTH;
    return page_at(queue, number)->items + queue->length % ITEM_PAGE_LENGTH;
}

const struct rtems_item *item_queue_peek(struct item_queue *queue, uint64_t index, size_t *count)
{
    const struct item_page *page = page_at(queue, index / ITEM_PAGE_LENGTH);
    if (!page->items)
        read_back(queue->store, page, queue->store->glimpse);
    *count = MIN(ITEM_PAGE_LENGTH - index % ITEM_PAGE_LENGTH, queue->length - index);
    return (page->items ? page->items : queue->store->glimpse) + index % ITEM_PAGE_LENGTH;
}

const struct rtems_item *item_queue_hold(struct item_queue *queue, uint64_t index, size_t *count)
{
    queue->held_page = index / ITEM_PAGE_LENGTH;
    struct item_page *page = page_at(queue, queue->held_page);
    if (!page->items) {
        page->items = take_memory(queue->store);
        read_back(queue->store, page, page->items);
        queue->store->spooled_count--;
    }
    return item_queue_peek(queue, index, count);
}

void item_queue_release(struct item_queue *queue, uint64_t index)
{
    uint64_t number = index / ITEM_PAGE_LENGTH;
    for (; queue->kept_page < number; queue->kept_page++)
        give_back_memory(queue->store, page_at(queue, queue->kept_page));
    if (2 * (number - queue->first_page) > queue->pages->len) {
        g_array_remove_range(queue->pages, 0, (guint)(number - queue->first_page));
        queue->first_page = number;
    }
}
