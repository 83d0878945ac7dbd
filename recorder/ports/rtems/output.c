/* The task that drains the rings into the one output. */
#include "output.h"

#include <rtems/bspIo.h>
#include <rtems/malloc.h>
#include <rtems/score/tls.h>
#include <rtems/thread.h>

#include <stdlib.h>

#define DRAINS_PER_SECOND 50
#define TASK_STACK_SIZE (16 * 1024)
#define TASK_ATTRIBUTES RTEMS_FLOATING_POINT /* File systems and network stacks may use it. */

static rtems_mutex mutex = RTEMS_MUTEX_INITIALIZER("Contrail");
static const struct output *output;

const char *contrail_rtems_output_name(void)
{
    const struct output *current = CONTRAIL_LOAD(output, RELAXED);
    return current ? current->name : NULL;
}

static void drain(rtems_task_argument unused)
{
    (void)unused;
    rtems_interval pause = MAX(rtems_clock_get_ticks_per_second() / DRAINS_PER_SECOND, 1);
    rtems_mutex_lock(&mutex);
    while (output) {
        bool has_more = output->take_turn();
        rtems_mutex_unlock(&mutex);
        rtems_task_wake_after(has_more ? RTEMS_YIELD_PROCESSOR : pause);
        rtems_mutex_lock(&mutex);
    }
    rtems_mutex_unlock(&mutex);
    /* The trace has ended, and another thread may get this one's control block. */
    contrail_rtems_hidden_thread = NULL;
    rtems_task_exit();
}

static rtems_task_priority lowest_priority(void)
{
    rtems_id scheduler;
    rtems_task_priority idle_priority;
    rtems_task_get_scheduler(RTEMS_SELF, &scheduler);
    rtems_scheduler_get_maximum_priority(scheduler, &idle_priority);
    return idle_priority - 1;
}

/* Its stack comes from the heap, because the workspace was sized without it. */
static rtems_status_code create_task(rtems_task_priority priority, rtems_id *task)
{
    size_t tls_size = _TLS_Get_allocation_size();
    size_t size = RTEMS_TASK_STORAGE_SIZE(TASK_STACK_SIZE + tls_size, TASK_ATTRIBUTES);
    rtems_task_config config = {
        .name = rtems_build_name('C', 'T', 'R', 'L'),
        .initial_priority =
            priority == CONTRAIL_RTEMS_LOWEST_PRIORITY ? lowest_priority() : priority,
        .storage_area =
            rtems_heap_allocate_aligned_with_boundary(size, RTEMS_TASK_STORAGE_ALIGNMENT, 0),
        .storage_size = size,
        .maximum_thread_local_storage_size = tls_size,
        .attributes = TASK_ATTRIBUTES,
    };
    if (!config.storage_area)
        return RTEMS_NO_MEMORY;
    rtems_status_code status = rtems_task_construct(&config, task);
    if (status != RTEMS_SUCCESSFUL)
        free(config.storage_area);
    return status;
}

/* On the CPU that takes device interrupts, so that waking it needs none between CPUs. */
static void hide(rtems_id task)
{
    cpu_set_t first_cpu;
    CPU_ZERO(&first_cpu);
    CPU_SET(0, &first_cpu);
    rtems_task_set_affinity(task, sizeof first_cpu, &first_cpu); /* Not every scheduler can. */
    ISR_lock_Context context;
    contrail_rtems_hidden_thread = _Thread_Get(task, &context);
    _ISR_lock_ISR_enable(&context);
}

static void finish_at_exit(void)
{
    contrail_rtems_finish();
}

static rtems_status_code start_output(const struct output *chosen, const void *settings,
                                      rtems_task_priority priority)
{
    if (output || contrail_rtems_has_finished)
        return RTEMS_RESOURCE_IN_USE;
    if (!contrail_event_by_id(1))
        return RTEMS_NOT_CONFIGURED;
    if (!chosen->open(settings))
        return RTEMS_IO_ERROR;
    rtems_id task;
    rtems_status_code status = create_task(priority, &task);
    if (status != RTEMS_SUCCESSFUL) {
        chosen->close();
        return status;
    }
    if (chosen->is_slow && priority == CONTRAIL_RTEMS_LOWEST_PRIORITY)
        hide(task);
    CONTRAIL_STORE(output, chosen, RELAXED);
    atexit(finish_at_exit);
    return rtems_task_start(task, drain, 0);
}

rtems_status_code contrail_rtems_start_output(const struct output *chosen, const void *settings,
                                              rtems_task_priority priority)
{
    rtems_mutex_lock(&mutex);
    rtems_status_code status = start_output(chosen, settings, priority);
    rtems_mutex_unlock(&mutex);
    return status;
}

static size_t print(struct contrail_sink *sink, const void *bytes, size_t size)
{
    (void)sink;
    for (size_t i = 0; i < size; i++)
        rtems_putc(((const char *)bytes)[i]);
    return size;
}

static bool flush_to_console(bool is_last)
{
    static struct contrail_sink console = {print};
    static struct contrail_stream stream;
    if (!stream.config.sink)
        contrail_stream_init(&stream, &(struct contrail_stream_config){
                                          .sink = &console, .is_text = true, .is_reliable = true});
    rtems_putc('\n');
    return contrail_rtems_drain_all(&stream, is_last);
}

static bool flush(bool is_last)
{
    if (contrail_rtems_has_finished || !contrail_event_by_id(1))
        return false;
    bool is_sent = output ? output->flush(is_last) : flush_to_console(is_last);
    if (is_last && output) {
        output->close();
        CONTRAIL_STORE(output, NULL, RELAXED);
    }
    /* What could not be sent is dumped as the system ends. */
    contrail_rtems_has_finished = is_last && is_sent;
    return is_sent;
}

static bool flush_locked(bool is_last)
{
    rtems_mutex_lock(&mutex);
    bool is_sent = flush(is_last);
    rtems_mutex_unlock(&mutex);
    return is_sent;
}

bool contrail_rtems_flush(void)
{
    return flush_locked(false);
}

bool contrail_rtems_finish(void)
{
    return flush_locked(true);
}

bool contrail_rtems_drain_all(struct contrail_stream *stream, bool is_last)
{
    if (is_last)
        contrail_stream_finish(stream);
    else
        contrail_stream_flush(stream);
    /* Twice what the rings hold: an application that outruns the link must not keep us for ever. */
    size_t bound = 2 * rtems_scheduler_get_processor_maximum() * (size_t)CONTRAIL_RTEMS_RING_SIZE;
    return !contrail_stream_drain(stream, (struct contrail_budget){.bytes = is_last ? 0 : bound});
}
