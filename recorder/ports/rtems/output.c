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
static bool has_task; /* It outlives its output by up to a turn. */

/*
 * A caller's waits for a slow output would make more events than it sends, so the hidden task
 * flushes for it. To wait for the end of a turn on a mutex lends the task the caller's priority.
 */
static struct {
    rtems_mutex *turn; /* NULL if there is no hidden task. */
    bool is_wanted;
    bool is_sent;
    uint32_t count;
} hidden_flush;

const char *contrail_rtems_output_name(void)
{
    const struct output *current = CONTRAIL_LOAD(output, RELAXED);
    return current ? current->name : NULL;
}

static bool take_turn(void)
{
    if (hidden_flush.is_wanted) {
        hidden_flush.is_wanted = false;
        hidden_flush.is_sent = output->flush(false);
        hidden_flush.count++;
        return true;
    }
    return output->take_turn();
}

/* There are two, so that the task is never without one. */
static void pass_turn(bool goes_on)
{
    static rtems_mutex turns[] = {RTEMS_MUTEX_INITIALIZER("Contrail flush"),
                                  RTEMS_MUTEX_INITIALIZER("Contrail flush")};
    rtems_mutex *last = hidden_flush.turn;
    hidden_flush.turn = goes_on ? &turns[last == &turns[0]] : NULL;
    if (goes_on)
        rtems_mutex_lock(hidden_flush.turn);
    if (last)
        rtems_mutex_unlock(last);
}

/* So that a host which leaves before the end has marks too. */
static void report_stacks_now_and_then(void)
{
    static rtems_interval last_ticks;
    if (rtems_clock_get_ticks_since_boot() - last_ticks < rtems_clock_get_ticks_per_second() ||
        contrail_is_paused())
        return;
    contrail_rtems_report_stacks();
    last_ticks = rtems_clock_get_ticks_since_boot();
}

static void drain(rtems_task_argument unused)
{
    (void)unused;
    rtems_interval pause = MAX(rtems_clock_get_ticks_per_second() / DRAINS_PER_SECOND, 1);
    rtems_mutex_lock(&mutex);
    bool is_hidden = contrail_rtems_hidden_thread == _Thread_Get_executing();
    while (output) {
        report_stacks_now_and_then();
        bool has_more = take_turn();
        pass_turn(is_hidden);
        rtems_mutex_unlock(&mutex);
        rtems_task_wake_after(has_more ? RTEMS_YIELD_PROCESSOR : pause);
        rtems_mutex_lock(&mutex);
    }
    pass_turn(false);
    has_task = false;
    /* The trace has ended, and another thread may get this one's control block. */
    contrail_rtems_hidden_thread = NULL;
    rtems_mutex_unlock(&mutex);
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
    if (has_task || contrail_rtems_has_finished)
        return RTEMS_RESOURCE_IN_USE;
    if (!contrail_rtems_has_started())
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
    has_task = true;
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
    static uint32_t buffer[CONTRAIL_DUMP_BUFFER_SIZE / 4 + 1];
    static const struct contrail_stream_config config = {.sink = &console,
                                                         .buffer = buffer,
                                                         .buffer_size = sizeof buffer,
                                                         .is_packed = true,
                                                         .is_text = true,
                                                         .is_reliable = true};
    if (!stream.config.sink)
        contrail_stream_init(&stream, &config);
    rtems_putc('\n');
    return contrail_rtems_drain_all(&stream, is_last);
}

static bool flush(bool is_last)
{
    if (contrail_rtems_has_finished || !contrail_rtems_has_started())
        return false;
    if (is_last) {
        contrail_end_recording();
        contrail_rtems_report_totals();
    }
    bool is_sent = output ? output->flush(is_last) : flush_to_console(is_last);
    if (is_last && output) {
        output->close();
        CONTRAIL_STORE(output, NULL, RELAXED);
    }
    /* What could not be sent is dumped as the system ends. */
    contrail_rtems_has_finished = is_last && is_sent;
    return is_sent;
}

/* Returns false if there is no hidden task, or if it ends first. It lets go of the mutex meanwhile.
 */
static bool wait_for_hidden_flush(void)
{
    uint32_t count = hidden_flush.count;
    while (hidden_flush.turn && hidden_flush.count == count) {
        hidden_flush.is_wanted = true;
        rtems_mutex *turn = hidden_flush.turn;
        rtems_mutex_unlock(&mutex);
        rtems_mutex_lock(turn);
        rtems_mutex_unlock(turn);
        rtems_mutex_lock(&mutex);
    }
    return hidden_flush.count != count;
}

bool contrail_rtems_flush(void)
{
    if (!contrail_is_paused())
        contrail_rtems_report_totals();
    rtems_mutex_lock(&mutex);
    bool is_sent = wait_for_hidden_flush() ? hidden_flush.is_sent : flush(false);
    rtems_mutex_unlock(&mutex);
    return is_sent;
}

bool contrail_rtems_finish(void)
{
    rtems_mutex_lock(&mutex);
    bool is_sent = flush(true);
    rtems_mutex_unlock(&mutex);
    return is_sent;
}

/* Packets leave oldest first. Newer ones must not keep us, for they may outrun the link. */
static bool drain_until_now(struct contrail_stream *stream)
{
    uint64_t now_cycles = contrail_clock_cycles();
    contrail_stream_flush(stream);
    /* A sink that has failed takes nothing, so only this ends the loop then. */
    size_t bound = 2 * rtems_scheduler_get_processor_maximum() * (size_t)CONTRAIL_RTEMS_RING_SIZE;
    for (size_t offered = 0; offered < bound;) {
        bool is_newer = stream->chunk.header.begin_cycles > now_cycles;
        struct contrail_budget step = {.bytes = is_newer ? 1 : CONTRAIL_RTEMS_PACKET_SIZE};
        if ((is_newer && contrail_stream_is_between_frames(stream)) ||
            !contrail_stream_drain(stream, step))
            return true;
        offered += step.bytes;
    }
    return false;
}

bool contrail_rtems_drain_all(struct contrail_stream *stream, bool is_last)
{
    if (!is_last)
        return drain_until_now(stream);
    contrail_stream_finish(stream);
    return !contrail_stream_drain(stream, (struct contrail_budget){0});
}
