/* What the example does not do, under the default scheduler, which on SMP is EDF. */
#define _GNU_SOURCE
#include <rtems/record.h>
#include <rtems/thread.h>

#include <fcntl.h>
#include <mqueue.h>
#include <pthread.h>
#include <semaphore.h>

/* An application that still has all of RTEMS's own recording. */
#define CONFIGURE_RECORD_PER_PROCESSOR_ITEMS 1024
#define CONFIGURE_RECORD_EXTENSIONS_ENABLED
#define CONFIGURE_RECORD_INTERRUPTS_ENABLED
#include "system.h"

#define DEEP_STACK_SIZE 6000
#define CROWD_SIZE 100

static rtems_mutex mutex = RTEMS_MUTEX_INITIALIZER("self-contained");
static sem_t semaphore;
static mqd_t queue;

static void *wait_for_each(void *unused)
{
    pthread_setname_np(pthread_self(), "posix-waiter");
    rtems_mutex_lock(&mutex);
    rtems_mutex_unlock(&mutex);
    CHECK(sem_wait(&semaphore));
    char message[16];
    assert(mq_receive(queue, message, sizeof message, NULL) == 1);
    return unused;
}

static void make_a_thread_wait(void)
{
    CHECK(sem_init(&semaphore, 0, 0));
    queue = mq_open("/commands", O_CREAT | O_RDWR, 0600,
                    &(struct mq_attr){.mq_maxmsg = 1, .mq_msgsize = 16});
    rtems_mutex_lock(&mutex);
    pthread_t waiter;
    CHECK(pthread_create(&waiter, NULL, wait_for_each, NULL));
    rtems_task_wake_after(2);
    rtems_mutex_unlock(&mutex);
    rtems_task_wake_after(2);
    CHECK(sem_post(&semaphore));
    rtems_task_wake_after(2);
    CHECK(mq_send(queue, "x", 1, 0));
    CHECK(pthread_join(waiter, NULL));
}

static void go_deep(rtems_task_argument unused)
{
    (void)unused;
    volatile char frame[DEEP_STACK_SIZE];
    frame[0] = 0;
    CHECK(rtems_object_set_name(RTEMS_SELF, "DEEP"));
    rtems_task_wake_after(1);
    rtems_task_suspend(RTEMS_SELF + frame[0]);
}

static void miss_two_periods(rtems_task_argument unused)
{
    (void)unused;
    rtems_id period;
    CHECK(rtems_rate_monotonic_create(NAME("PERI"), &period));
    for (int job = 0; job < 6; job++) {
        rtems_rate_monotonic_period(period, 4);
        if (job == 1)
            rtems_task_wake_after(9);
    }
    CHECK(rtems_rate_monotonic_delete(period));
    rtems_task_exit();
}

/* More locks than get name slots. */
static void wait_for_a_crowd(void)
{
    for (int i = 0; i < CROWD_SIZE; i++) {
        rtems_id id;
        char name[] = {'S', (char)('0' + i / 10), (char)('0' + i % 10), ' '};
        CHECK(rtems_semaphore_create(NAME(name), 0, RTEMS_COUNTING_SEMAPHORE, 0, &id));
        assert(rtems_semaphore_obtain(id, RTEMS_WAIT, 1) == RTEMS_TIMEOUT);
    }
}

static void run(void)
{
    make_a_thread_wait();
    rtems_id deep = start_task("OLD ", 10, go_deep, 0);
    start_task("LATE", 20, miss_two_periods, 0);
    wait_for_a_crowd();

    rtems_id scheduler;
    CHECK(rtems_task_get_scheduler(deep, &scheduler));
    CHECK(rtems_task_set_scheduler(deep, scheduler, 77));

    rtems_record_produce(RTEMS_RECORD_FUNCTION_ENTRY, (rtems_record_data)run);
    rtems_record_line_2(RTEMS_RECORD_USER(7), 0xabcd);
    rtems_record_produce(RTEMS_RECORD_FUNCTION_EXIT, (rtems_record_data)run);
    rtems_fatal(RTEMS_FATAL_SOURCE_APPLICATION, 0xdead);
}
