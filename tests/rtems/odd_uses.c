/* Uses of queues, locks and the heap that bypass the usual calls. */
#include <errno.h>
#include <fcntl.h>
#include <mqueue.h>

#define CONFIGURE_MAXIMUM_PROCESSORS 1
#include "system.h"

static rtems_id semaphore;

static void delete_a_queue_with_a_message(void)
{
    rtems_id queue;
    CHECK(rtems_message_queue_create(NAME("GONE"), 3, 1, RTEMS_FIFO, &queue));
    CHECK(rtems_message_queue_send(queue, "a", 1));
    CHECK(rtems_message_queue_delete(queue));
}

/* The first send waits until its deadline, which has passed for the second. */
static void send_too_late(void)
{
    mqd_t queue = mq_open("/full", O_CREAT | O_RDWR, 0600,
                          &(struct mq_attr){.mq_maxmsg = 1, .mq_msgsize = 1});
    struct timespec deadline;
    CHECK(clock_gettime(CLOCK_REALTIME, &deadline));
    deadline.tv_nsec += 3000000;
    char message;
    assert(mq_timedreceive(queue, &message, 1, NULL, &(struct timespec){0}) < 0);
    CHECK(mq_send(queue, "a", 1, 0));
    for (int i = 0; i < 2; i++)
        assert(mq_timedsend(queue, "b", 1, 0, &deadline) < 0 && errno == ETIMEDOUT);
    CHECK(mq_close(queue));
    CHECK(mq_unlink("/full"));
}

static void ask_for_too_much(void)
{
    static volatile size_t huge = SIZE_MAX;
    static void *volatile block;
    block = calloc(huge, 2);
    assert(!block);
    block = malloc(huge);
    assert(!block);
}

static void use_a_semaphore_as_a_lock(rtems_task_argument microseconds)
{
    rtems_id period;
    CHECK(rtems_rate_monotonic_create(NAME("PERI"), &period));
    for (;;) {
        CHECK(rtems_rate_monotonic_period(period, 10));
        CHECK(rtems_semaphore_obtain(semaphore, RTEMS_WAIT, 0));
        rtems_counter_delay_nanoseconds(1000 * microseconds);
        CHECK(rtems_semaphore_release(semaphore));
    }
}

static void run(void)
{
    delete_a_queue_with_a_message();
    send_too_late();
    ask_for_too_much();
    CHECK(rtems_semaphore_create(NAME("SEMA"), 1, RTEMS_SIMPLE_BINARY_SEMAPHORE, 0, &semaphore));
    start_task("LOW ", 20, use_a_semaphore_as_a_lock, 4000);
    CHECK(rtems_task_wake_after(2));
    start_task("HIGH", 10, use_a_semaphore_as_a_lock, 100);
    CHECK(rtems_task_wake_after(50));
    rtems_id mutex;
    CHECK(rtems_semaphore_create(NAME("BORN"), 0, RTEMS_BINARY_SEMAPHORE, 0, &mutex));
    CHECK(rtems_task_wake_after(10));
}
