/*
 * Classic and POSIX message queues. The kernel calls these with the queue locked, so what it is
 * about to do can be read from the queue, and recorded before any wake-up that it causes.
 */
#include "port.h"

#include <rtems/score/coremsgimpl.h>

WRAP(_CORE_message_queue_Submit);
WRAP(_CORE_message_queue_Seize);
WRAP(_CORE_message_queue_Broadcast);
WRAP(_CORE_message_queue_Flush);
WRAP(_CORE_message_queue_Close);

CONTRAIL_DEFINE(queue_send);
CONTRAIL_DEFINE(queue_receive);
CONTRAIL_DEFINE(queue_flush);
CONTRAIL_DEFINE(queue_full);

static uint32_t id_of(const CORE_message_queue_Control *queue)
{
    return contrail_rtems_identify(&queue->Wait_queue.Queue);
}

static bool has_receiver(const CORE_message_queue_Control *queue)
{
    return queue->number_of_pending_messages == 0 && queue->Wait_queue.Queue.heads;
}

/* Of the pending messages but the first `skipped`. */
static uint32_t count_ahead(const CORE_message_queue_Control *queue, uint32_t skipped,
                            CORE_message_queue_Submit_types type)
{
    if (type == CORE_MESSAGE_QUEUE_SEND_REQUEST)
        return queue->number_of_pending_messages - skipped;
    uint32_t count = 0;
    for (const Chain_Node *node = _Chain_Immutable_first(&queue->Pending_messages);
         type != CORE_MESSAGE_QUEUE_URGENT_REQUEST && count < queue->number_of_pending_messages &&
         _CORE_message_queue_Get_message_priority((const CORE_message_queue_Buffer *)node) <= type;
         node = _Chain_Immutable_next(node))
        count++;
    return count - MIN(count, skipped);
}

static void record_send(const CORE_message_queue_Control *queue,
                        CORE_message_queue_Submit_types type, bool may_wait)
{
    uint32_t depth = queue->number_of_pending_messages;
    uint32_t capacity = queue->maximum_pending_messages;
    if (has_receiver(queue))
        contrail_queue_send(id_of(queue), 0, capacity, 0);
    else if (depth < capacity)
        contrail_queue_send(id_of(queue), depth + 1, capacity, count_ahead(queue, 0, type));
    else if (!may_wait || _ISR_Is_in_progress())
        contrail_queue_full(id_of(queue), capacity);
}

Status_Control __wrap__CORE_message_queue_Submit(CORE_message_queue_Control *queue,
                                                 Thread_Control *executing, const void *buffer,
                                                 size_t size, CORE_message_queue_Submit_types type,
                                                 bool may_wait, Thread_queue_Context *context)
{
    if (size <= queue->maximum_message_size)
        record_send(queue, type, may_wait);
    return __real__CORE_message_queue_Submit(queue, executing, buffer, size, type, may_wait,
                                             context);
}

static void record_receive(const CORE_message_queue_Control *queue)
{
    uint32_t id = id_of(queue);
    uint32_t depth = queue->number_of_pending_messages;
    contrail_queue_receive(id, depth - 1, queue->maximum_pending_messages);
    /* A sender that has waited for room now gets its message in. */
    const Thread_queue_Heads *senders = queue->Wait_queue.Queue.heads;
    if (senders)
        contrail_queue_send(
            id, depth, queue->maximum_pending_messages,
            count_ahead(queue, 1, (int)queue->operations->first(senders)->Wait.count));
}

Status_Control __wrap__CORE_message_queue_Seize(CORE_message_queue_Control *queue,
                                                Thread_Control *executing, void *buffer,
                                                size_t *size, bool may_wait,
                                                Thread_queue_Context *context)
{
    if (queue->number_of_pending_messages > 0)
        record_receive(queue);
    return __real__CORE_message_queue_Seize(queue, executing, buffer, size, may_wait, context);
}

/* These two come with only interrupts masked. A broadcast counts as one message. */
Status_Control __wrap__CORE_message_queue_Broadcast(CORE_message_queue_Control *queue,
                                                    const void *buffer, size_t size,
                                                    uint32_t *count, Thread_queue_Context *context)
{
    if (size <= queue->maximum_message_size && has_receiver(queue))
        contrail_queue_send(id_of(queue), 0, queue->maximum_pending_messages, 0);
    return __real__CORE_message_queue_Broadcast(queue, buffer, size, count, context);
}

uint32_t __wrap__CORE_message_queue_Flush(CORE_message_queue_Control *queue,
                                          Thread_queue_Context *context)
{
    contrail_queue_flush(id_of(queue), queue->maximum_pending_messages);
    return __real__CORE_message_queue_Flush(queue, context);
}

/* Its messages go with it. It has lost its name by now, and the trace is to keep the old one. */
void __wrap__CORE_message_queue_Close(CORE_message_queue_Control *queue,
                                      Thread_queue_Context *context)
{
    if (queue->number_of_pending_messages > 0)
        contrail_queue_flush(THREAD_QUEUE_QUEUE_TO_OBJECT(&queue->Wait_queue.Queue)->Object.id,
                             queue->maximum_pending_messages);
    __real__CORE_message_queue_Close(queue, context);
}

/* Only POSIX lets a sender wait. Whoever waits at a queue that has messages is one. */
void contrail_rtems_record_late_send(const Thread_queue_Queue *waiters)
{
    if (!waiters || waiters->name != _Thread_queue_Object_name)
        return;
    Objects_Id id = THREAD_QUEUE_QUEUE_TO_OBJECT(waiters)->Object.id;
    if (_Objects_Get_API(id) != OBJECTS_POSIX_API ||
        _Objects_Get_class(id) != OBJECTS_POSIX_MESSAGE_QUEUES)
        return;
    const CORE_message_queue_Control *queue =
        RTEMS_CONTAINER_OF(waiters, CORE_message_queue_Control, Wait_queue.Queue);
    if (queue->number_of_pending_messages > 0)
        contrail_queue_full(id, queue->maximum_pending_messages);
}
