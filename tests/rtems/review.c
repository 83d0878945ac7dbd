/* What a timing review asks about, one scene after another. Each prints what RTEMS says of it. */
#include <rtems/score/threadimpl.h>
#include <rtems/stackchk.h>

#include <pthread.h>

#define CONFIGURE_MAXIMUM_PROCESSORS 1
#define CONFIGURE_STACK_CHECKER_ENABLED
#include "system.h"

#ifndef LINGER_TICKS
#define LINGER_TICKS 1
#endif

#define WORK __attribute__((noipa)) static void

static rtems_id inner, outer, queue;

static void work(uint32_t microseconds)
{
    for (uint32_t i = 0; i < microseconds / 20; i++)
        rtems_counter_delay_nanoseconds(20000);
}

static uint64_t to_ns(const struct timespec *time)
{
    return (uint64_t)time->tv_sec * 1000000000 + (uint64_t)time->tv_nsec;
}

static void rest(void)
{
    CHECK(rtems_task_suspend(RTEMS_SELF));
}

/* ---- Periods ---- */

/* Deep between two switches, where no sample would find it. */
WORK go_deep(void)
{
    volatile char frame[7000];
    for (size_t i = 0; i < sizeof frame; i++)
        frame[i] = 1;
}

/* Each job waits halfway, as for a bus transfer. After the last, the period is cancelled. */
static void transfer(rtems_task_argument unused)
{
    (void)unused;
    rtems_id period;
    CHECK(rtems_rate_monotonic_create(NAME("PERI"), &period));
    for (uint32_t job = 0; job < 6; job++) {
        CHECK(rtems_rate_monotonic_period(period, 10));
        work(200);
        CHECK(rtems_task_wake_after(2 + job));
        work(500);
    }
    CHECK(rtems_rate_monotonic_period(period, 10));
    rtems_rate_monotonic_period_statistics counted;
    CHECK(rtems_rate_monotonic_get_statistics(period, &counted));
    CHECK(rtems_rate_monotonic_cancel(period));
    work(15000);
    go_deep();
    printf("test: period count=%" PRIu32 " max_wall_ns=%" PRIu64 " max_cpu_ns=%" PRIu64 "\n",
           counted.count, to_ns(&counted.max_wall_time), to_ns(&counted.max_cpu_time));
    rest();
}

static void control(rtems_task_argument unused)
{
    (void)unused;
    rtems_id period;
    CHECK(rtems_rate_monotonic_create(NAME("FAST"), &period));
    for (int job = 0; job < 3; job++)
        CHECK(rtems_rate_monotonic_period(period, 5));
    CHECK(rtems_rate_monotonic_delete(period));
    rest();
}

/* From 100 us before a release to 700 us after it. */
static void mask_a_release(void)
{
    CHECK(rtems_task_wake_after(1));
    start_task("CTL ", 2, control, 0);
    CHECK(rtems_task_wake_after(4));
    rtems_counter_delay_nanoseconds(880000);
    rtems_interrupt_level level;
    rtems_interrupt_local_disable(level);
    rtems_counter_delay_nanoseconds(800000);
    rtems_interrupt_local_enable(level);
    CHECK(rtems_task_wake_after(10));
}

/* ---- Threads ---- */

static void compute(rtems_task_argument is_restarted)
{
    work(is_restarted ? 100 : 50000);
    rest();
}

static void suspend_and_restart(void)
{
    rtems_id task = start_task("BUSY", 20, compute, false);
    CHECK(rtems_task_wake_after(1));
    CHECK(rtems_task_suspend(task));
    CHECK(rtems_task_wake_after(5));
    CHECK(rtems_task_resume(task));
    CHECK(rtems_task_wake_after(1));
    CHECK(rtems_task_restart(task, true));
    CHECK(rtems_task_wake_after(1));
}

static void forbid_preemption(void)
{
    rtems_mode mode;
    if (rtems_task_mode(RTEMS_NO_PREEMPT, RTEMS_PREEMPT_MASK, &mode) != RTEMS_SUCCESSFUL)
        return;
    work(300);
    CHECK(rtems_task_mode(mode, RTEMS_PREEMPT_MASK, &mode));
    printf("test: preemption\n");
}

/* ---- Locks ---- */

static void hold(rtems_task_argument depth)
{
    if (depth > 0)
        CHECK(rtems_semaphore_obtain(outer, RTEMS_WAIT, 0));
    if (depth < 2) {
        CHECK(rtems_semaphore_obtain(inner, RTEMS_WAIT, 0));
        CHECK(rtems_semaphore_obtain(inner, RTEMS_WAIT, 0));
        work(4000);
        CHECK(rtems_semaphore_release(inner));
        CHECK(rtems_semaphore_release(inner));
    }
    if (depth > 0)
        CHECK(rtems_semaphore_release(outer));
    rtems_task_exit();
}

static void inherit_through_two_mutexes(void)
{
    rtems_attribute mutex = RTEMS_BINARY_SEMAPHORE | RTEMS_PRIORITY | RTEMS_INHERIT_PRIORITY;
    CHECK(rtems_semaphore_create(NAME("IN  "), 1, mutex, 0, &inner));
    CHECK(rtems_semaphore_create(NAME("OUT "), 1, mutex, 0, &outer));
    static const char *const names[] = {"LOW ", "MID ", "HIGH"};
    for (uint32_t depth = 0; depth < 3; depth++) {
        start_task(names[depth], 40 - 10 * depth, hold, depth);
        CHECK(rtems_task_wake_after(1));
    }
    CHECK(rtems_task_wake_after(10));

    static pthread_mutex_t posix = PTHREAD_MUTEX_INITIALIZER;
    CHECK(pthread_mutex_lock(&posix));
    assert(pthread_mutex_trylock(&posix) != 0);
    CHECK(pthread_mutex_unlock(&posix));
}

/* ---- Queues and the heap ---- */

static void fill_a_queue(void)
{
    CHECK(rtems_message_queue_create(NAME("CMDQ"), 3, 1, RTEMS_FIFO, &queue));
    CHECK(rtems_message_queue_send(queue, "a", 1));
    CHECK(rtems_message_queue_send(queue, "b", 1));
    CHECK(rtems_message_queue_urgent(queue, "c", 1));
    assert(rtems_message_queue_send(queue, "d", 1) == RTEMS_TOO_MANY);
    char message;
    size_t size;
    uint32_t count;
    CHECK(rtems_message_queue_receive(queue, &message, &size, RTEMS_WAIT, 0));
    CHECK(rtems_message_queue_flush(queue, &count));
    assert(rtems_message_queue_receive(queue, &message, &size, RTEMS_WAIT, 2) == RTEMS_TIMEOUT);
}

WORK allocate(void)
{
    static void *volatile blocks[3];
    blocks[0] = calloc(10, 11);
    blocks[1] = malloc(222);
    blocks[0] = realloc(blocks[0], 30000);
    free(blocks[1]);
    blocks[2] = malloc(1u << 30);
}

/* ---- The end ---- */

static void print_stack(const rtems_stack_checker_info *stack, void *unused)
{
    (void)unused;
    printf("test: stack id=%" PRIu32 " used=%" PRIuPTR "\n", stack->id, stack->used);
}

static bool print_cpu_time(rtems_tcb *thread, void *unused)
{
    (void)unused;
    Timestamp_Control used = _Thread_Get_CPU_time_used(thread);
    if (thread->current_state == STATES_SUSPENDED)
        printf("test: thread id=%" PRIu32 " cpu_ns=%" PRIu64 "\n", thread->Object.id,
               _Timestamp_Get_as_nanoseconds(&used));
    return false;
}

static void run(void)
{
    start_task("BUS ", 10, transfer, 0);
    CHECK(rtems_task_wake_after(100));
    mask_a_release();
    suspend_and_restart();
    forbid_preemption();
    inherit_through_two_mutexes();
    fill_a_queue();
    allocate();
    /* So that nothing of these is left in the ring. */
    for (int i = 0; i < LINGER_TICKS; i++)
        CHECK(rtems_task_wake_after(1));
    rtems_task_iterate(print_cpu_time, NULL);
    rtems_stack_checker_iterate(print_stack, NULL);
}
