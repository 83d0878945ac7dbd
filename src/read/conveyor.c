#include "read/conveyor.h"

#include <glib.h>

struct conveyor {
    char *trays;
    size_t count;
    size_t tray_size;
    conveyor_filler *filler;
    void *context;
    GThread *thread;

    GMutex lock;
    GCond has_moved;
    size_t sent_count;
    size_t received_count; /* The last of these is still in use. */
    bool is_stopping;
};

static void *tray_at(const struct conveyor *conveyor, size_t number)
{
    return conveyor->trays + number % conveyor->count * conveyor->tray_size;
}

static void *run(void *data)
{
    struct conveyor *conveyor = data;
    conveyor->filler(conveyor, conveyor->trays, conveyor->context);
    return NULL;
}

struct conveyor *conveyor_create(void *trays, size_t count, size_t tray_size,
                                 conveyor_filler *filler, void *context)
{
    struct conveyor *conveyor = g_new(struct conveyor, 1);
    *conveyor = (struct conveyor){.trays = trays,
                                  .count = count,
                                  .tray_size = tray_size,
                                  .filler = filler,
                                  .context = context};
    g_mutex_init(&conveyor->lock);
    g_cond_init(&conveyor->has_moved);
    conveyor->thread = g_thread_new("conveyor", run, conveyor);
    return conveyor;
}

void conveyor_destroy(struct conveyor *conveyor)
{
    g_mutex_lock(&conveyor->lock);
    conveyor->is_stopping = true;
    g_cond_signal(&conveyor->has_moved);
    g_mutex_unlock(&conveyor->lock);
    g_thread_join(conveyor->thread);
    g_cond_clear(&conveyor->has_moved);
    g_mutex_clear(&conveyor->lock);
    g_free(conveyor);
}

static size_t count_waiting(const struct conveyor *conveyor)
{
    return conveyor->sent_count - conveyor->received_count;
}

/* Waking a thread is dear, so a filler that has run out of trays sleeps until half are back. */
static bool is_half_empty(const struct conveyor *conveyor)
{
    return count_waiting(conveyor) < conveyor->count / 2;
}

void *conveyor_send(struct conveyor *conveyor)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&conveyor->lock);
    conveyor->sent_count++;
    if (count_waiting(conveyor) == 1)
        g_cond_signal(&conveyor->has_moved);
    bool has_run_out = count_waiting(conveyor) + 1 >= conveyor->count;
    while (has_run_out && !is_half_empty(conveyor) && !conveyor->is_stopping)
        g_cond_wait(&conveyor->has_moved, &conveyor->lock);
    return conveyor->is_stopping ? NULL : tray_at(conveyor, conveyor->sent_count);
}

void *conveyor_receive(struct conveyor *conveyor)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&conveyor->lock);
    while (count_waiting(conveyor) == 0)
        g_cond_wait(&conveyor->has_moved, &conveyor->lock);
    void *tray = tray_at(conveyor, conveyor->received_count++);
    if (is_half_empty(conveyor))
        g_cond_signal(&conveyor->has_moved);
    return tray;
}
