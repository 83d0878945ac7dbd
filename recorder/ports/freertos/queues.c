/* Queues, semaphores and mutexes, which are one structure to the kernel. Hooks precede the deed. */
#include "port.h"

#if CONTRAIL_FREERTOS_LOCKS
CONTRAIL_DEFINE(lock_take);
CONTRAIL_DEFINE(lock_release);
CONTRAIL_DEFINE(wait_timeout);
#endif

#if CONTRAIL_FREERTOS_QUEUES
CONTRAIL_DEFINE(queue_send);
CONTRAIL_DEFINE(queue_receive);
CONTRAIL_DEFINE(queue_flush);
CONTRAIL_DEFINE(queue_full);
#endif

/* traceQUEUE_CREATE() checks that the members are where this takes them to be. */
typedef const StaticQueue_t queue_block;

enum side {
    SENDERS,
    RECEIVERS,
};

#define UNLOCKED 0xff

static uint32_t address_of(queue_block *queue)
{
    return (uint32_t)(uintptr_t)queue;
}

static bool is_mutex(queue_block *queue)
{
    return queue->pvDummy1[0] == NULL;
}

static task_block *holder_of(queue_block *queue)
{
    return is_mutex(queue) ? queue->pvDummy1[KERNEL_VERSION < 100100 ? 1 : 2] : NULL;
}

static bool has_messages(queue_block *queue)
{
    return queue->uxDummy4[2] > 0;
}

#define DEPTH(queue) ((uint32_t)(queue)->uxDummy4[0])
#define CAPACITY(queue) ((uint32_t)(queue)->uxDummy4[1])

/* If a task has locked the queue so as to wait, it does the waking once it has joined the list. */
static void wake_first(queue_block *queue, enum side side, bool is_by_handler)
{
    const List_t *waiters = (const List_t *)&queue->xDummy3[side];
    if (queue->ucDummy5[side] == UNLOCKED && listCURRENT_LIST_LENGTH(waiters) > 0)
        contrail_freertos_on_wake(listGET_OWNER_OF_HEAD_ENTRY(waiters), is_by_handler);
}

static void release(queue_block *queue)
{
#if CONTRAIL_FREERTOS_LOCKS
    if (holder_of(queue) && contrail_freertos_current_task())
        contrail_lock_release(id_of(holder_of(queue)), address_of(queue));
#else
    (void)queue;
#endif
}

static void flush(queue_block *queue)
{
#if CONTRAIL_FREERTOS_QUEUES
    if (has_messages(queue) && DEPTH(queue) > 0)
        contrail_queue_flush(address_of(queue), CAPACITY(queue));
#else
    (void)queue;
#endif
}

static void send_message(queue_block *queue, bool is_to_front)
{
#if CONTRAIL_FREERTOS_QUEUES
    uint32_t depth = DEPTH(queue);
    if (depth == CAPACITY(queue)) { /* xQueueOverwrite() replaces the one message. */
        flush(queue);
        depth = 0;
    }
    contrail_queue_send(address_of(queue), depth + 1, CAPACITY(queue), is_to_front ? 0 : depth);
#else
    (void)queue;
    (void)is_to_front;
#endif
}

void contrail_freertos_on_send(const void *handle, bool is_by_handler, bool is_to_front)
{
    queue_block *queue = handle;
    if (has_messages(queue))
        send_message(queue, is_to_front);
    release(queue);
#if configUSE_QUEUE_SETS
    /* The set's own hook comes next, but cannot tell a handler from a task. */
    if (queue->pvDummy7) {
        if (DEPTH(queue) == CAPACITY(queue) || queue->ucDummy5[RECEIVERS] != UNLOCKED)
            return;
        queue = queue->pvDummy7;
    }
#endif
    wake_first(queue, RECEIVERS, is_by_handler);
}

void contrail_freertos_on_receive(const void *handle, bool is_by_handler)
{
    queue_block *queue = handle;
#if CONTRAIL_FREERTOS_QUEUES
    if (has_messages(queue))
        contrail_queue_receive(address_of(queue), DEPTH(queue) - 1, CAPACITY(queue));
#endif
#if CONTRAIL_FREERTOS_LOCKS
    if (is_mutex(queue) && contrail_freertos_current_task())
        contrail_lock_take(contrail_freertos_current_thread(), address_of(queue));
#endif
    wake_first(queue, SENDERS, is_by_handler);
}

void contrail_freertos_on_queue_block(const void *handle, enum contrail_freertos_state state)
{
    queue_block *queue = handle;
    enum contrail_lock_kind kind = CONTRAIL_LOCK_QUEUE;
    if (!has_messages(queue)) {
        kind = is_mutex(queue) ? CONTRAIL_LOCK_MUTEX : CONTRAIL_LOCK_SEMAPHORE;
        state = is_mutex(queue) ? CONTRAIL_FREERTOS_MUTEX : CONTRAIL_FREERTOS_SEMAPHORE;
    }
    contrail_freertos_on_block(state, NULL);
    task_block *holder = holder_of(queue);
    contrail_lock_wait(contrail_freertos_current_thread(), address_of(queue),
                       holder ? id_of(holder) : CONTRAIL_NO_THREAD, kind);
}

void contrail_freertos_on_name(const void *queue, const char *name)
{
    taskENTER_CRITICAL();
    contrail_lock_name(address_of(queue), name);
    taskEXIT_CRITICAL();
}

void contrail_freertos_on_queue_delete(const void *queue)
{
    flush(queue);
    release(queue);
#if configQUEUE_REGISTRY_SIZE > 0
    /* The next queue may get its address. */
    if (pcQueueGetName((QueueHandle_t)(uintptr_t)queue))
        contrail_freertos_on_name(queue, "");
#endif
}

#if CONTRAIL_FREERTOS_LOCKS
void contrail_freertos_on_timeout(const void *queue)
{
    contrail_wait_timeout(contrail_freertos_current_thread(), address_of(queue));
}
#endif

#if CONTRAIL_FREERTOS_QUEUES
void contrail_freertos_on_full(const void *handle)
{
    queue_block *queue = handle;
    if (has_messages(queue))
        contrail_queue_full(address_of(queue), CAPACITY(queue));
}

BaseType_t contrail_freertos_reset_queue(QueueHandle_t queue, BaseType_t is_new);

BaseType_t contrail_freertos_reset_queue(QueueHandle_t queue, BaseType_t is_new)
{
    taskENTER_CRITICAL();
    if (queue)
        flush((queue_block *)queue);
    BaseType_t result = xQueueGenericReset(queue, is_new);
    taskEXIT_CRITICAL();
    return result;
}
#endif
