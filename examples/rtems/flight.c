/*
 * A small flight application that knows nothing of Contrail: `contrail link --rtems` traces it.
 *
 * ACS, the attitude controller, needs the bus every 10 ms. The bus semaphore has no priority
 * inheritance. Once, LOG holds it while CAM compresses an image, and ACS misses its deadline.
 */
#define _GNU_SOURCE
#include "flight.h"

#include <rtems/counter.h>
#include <rtems/record.h>

#include <assert.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#define RUN_MS 500
#define ACS_PERIOD_MS 10
#define NAV_PERIOD_MS 25
#define IMAGE_AT_MS 248
#define JOB_COUNT 4
#define SHARED_CPU 0

#define NAME(text) rtems_build_name((text)[0], (text)[1], (text)[2], (text)[3])
#define CHECK(call)                                                                                \
    do {                                                                                           \
        rtems_status_code check_status = (call);                                                   \
        assert(check_status == RTEMS_SUCCESSFUL);                                                  \
    } while (0)

enum priority {
    INIT_PRIORITY = 2,
    CONFIG_CEILING = 8,
    ACS_PRIORITY = 10,
    NAV_PRIORITY = 20,
    CAM_PRIORITY = 30,
    TLM_PRIORITY = 40,
    LOG_PRIORITY = 50,
    JOB_PRIORITY = 60,
};

struct flight flight;

static rtems_id bus, state, config, telemetry, camera;

/* Uses the CPU for so long, however often it is preempted. */
static void work(uint32_t microseconds)
{
    for (uint32_t i = 0; i < microseconds / 20; i++)
        rtems_counter_delay_nanoseconds(20000);
}

static void take(rtems_id semaphore)
{
    CHECK(rtems_semaphore_obtain(semaphore, RTEMS_WAIT, RTEMS_NO_TIMEOUT));
}

static void give(rtems_id semaphore)
{
    CHECK(rtems_semaphore_release(semaphore));
}

static void bind_to_cpu(rtems_id task, uint32_t cpu)
{
    cpu_set_t set;
    CPU_ZERO(&set);
    CPU_SET((int)(cpu % rtems_scheduler_get_processor_maximum()), &set);
    CHECK(rtems_task_set_affinity(task, sizeof set, &set));
}

static void run_periodically(struct periodic *periodic, rtems_interval period_ms, void (*job)(void))
{
    rtems_id period;
    periodic->thread = rtems_task_self();
    CHECK(rtems_rate_monotonic_create(NAME("PERI"), &period));
    for (; periodic->jobs < RUN_MS / period_ms; periodic->jobs++) {
        if (rtems_rate_monotonic_period(period, period_ms) == RTEMS_TIMEOUT)
            periodic->timeouts++;
        job();
    }
    CHECK(rtems_rate_monotonic_get_statistics(period, &periodic->statistics));
    CHECK(rtems_rate_monotonic_delete(period));
    rtems_task_suspend(RTEMS_SELF);
}

static void control_attitude(void)
{
    rtems_record_produce(RTEMS_RECORD_USER(1), flight.acs.jobs);
    uint64_t asked_ns = rtems_clock_get_uptime_nanoseconds();
    take(bus);
    uint64_t waited_ns = rtems_clock_get_uptime_nanoseconds() - asked_ns;
    if (waited_ns > flight.longest_bus_wait_ns)
        flight.longest_bus_wait_ns = waited_ns;
    work(200);
    give(bus);
    work(800 + flight.acs.jobs % 5 * 100);
    CHECK(rtems_message_queue_send(telemetry, &flight.acs.jobs, sizeof flight.acs.jobs));
    flight.sent++;
}

static void navigate(void)
{
    take(state);
    work(500);
    give(state);
    work(2500);
}

static void acs_task(rtems_task_argument unused)
{
    (void)unused;
    run_periodically(&flight.acs, ACS_PERIOD_MS, control_attitude);
}

static void nav_task(rtems_task_argument unused)
{
    (void)unused;
    run_periodically(&flight.nav, NAV_PERIOD_MS, navigate);
}

/* It holds the state for long enough that NAV sometimes waits, and lends it its priority. */
static void tlm_task(rtems_task_argument unused)
{
    (void)unused;
    for (;; flight.received++) {
        uint32_t message;
        size_t size;
        CHECK(
            rtems_message_queue_receive(telemetry, &message, &size, RTEMS_WAIT, RTEMS_NO_TIMEOUT));
        take(state);
        work(message % 10 == 2 ? 6000 : 400);
        give(state);
    }
}

static void log_task(rtems_task_argument unused)
{
    (void)unused;
    rtems_task_wake_after(IMAGE_AT_MS - rtems_clock_get_ticks_since_boot());
    take(bus);
    CHECK(rtems_event_send(camera, RTEMS_EVENT_0));
    work(600);
    give(bus);
    rtems_task_suspend(RTEMS_SELF);
}

static void cam_task(rtems_task_argument unused)
{
    (void)unused;
    for (;;) {
        rtems_event_set events;
        CHECK(rtems_event_receive(RTEMS_EVENT_0, RTEMS_WAIT, RTEMS_NO_TIMEOUT, &events));
        work(14000);
    }
}

/* Short-lived, so that ids are reused. It moves to another CPU halfway. */
static void job_task(rtems_task_argument number)
{
    take(config);
    work(300);
    give(config);
    bind_to_cpu(RTEMS_SELF, number + 1);
    work(300);
    rtems_task_exit();
}

static void *keep_house(void *unused)
{
    pthread_setname_np(pthread_self(), "housekeeping");
    for (int i = 0; i < RUN_MS / 100; i++) {
        work(400);
        usleep(90000);
    }
    pause();
    return unused;
}

static rtems_id start_task(const char *name, enum priority priority, uint32_t cpu,
                           rtems_task_entry entry, rtems_task_argument argument)
{
    rtems_id task;
    CHECK(rtems_task_create(NAME(name), priority, RTEMS_MINIMUM_STACK_SIZE, RTEMS_DEFAULT_MODES,
                            RTEMS_DEFAULT_ATTRIBUTES, &task));
    bind_to_cpu(task, cpu);
    CHECK(rtems_task_start(task, entry, argument));
    return task;
}

static void create_objects(void)
{
    rtems_attribute mutex = RTEMS_BINARY_SEMAPHORE | RTEMS_PRIORITY;
    CHECK(rtems_semaphore_create(NAME("BUS "), 1, mutex, 0, &bus));
    CHECK(rtems_semaphore_create(NAME("STAT"), 1, mutex | RTEMS_INHERIT_PRIORITY, 0, &state));
    CHECK(rtems_semaphore_create(NAME("CONF"), 1, mutex | RTEMS_PRIORITY_CEILING, CONFIG_CEILING,
                                 &config));
    CHECK(rtems_message_queue_create(NAME("TLMQ"), 8, sizeof(uint32_t), RTEMS_FIFO, &telemetry));
}

static void init_task(rtems_task_argument unused)
{
    (void)unused;
    create_objects();
    rtems_task_wake_after(1);
    camera = start_task("CAM ", CAM_PRIORITY, SHARED_CPU, cam_task, 0);
    start_task("LOG ", LOG_PRIORITY, SHARED_CPU, log_task, 0);
    start_task("TLM ", TLM_PRIORITY, 1, tlm_task, 0);
    start_task("ACS ", ACS_PRIORITY, SHARED_CPU, acs_task, 0);
    start_task("NAV ", NAV_PRIORITY, 1, nav_task, 0);
    pthread_t housekeeper;
    int error = pthread_create(&housekeeper, NULL, keep_house, NULL);
    assert(error == 0);

    for (uint32_t i = 0; i < JOB_COUNT; i++) {
        rtems_task_wake_after(RUN_MS / (JOB_COUNT + 1) + 3);
        start_task((char[]){'J', 'O', 'B', (char)('0' + i)}, JOB_PRIORITY, i, job_task, i);
    }
    rtems_task_wake_after(RUN_MS / (JOB_COUNT + 1) + 10);
    print_report();
    exit(0);
}

#define CONFIGURE_APPLICATION_NEEDS_CLOCK_DRIVER
#define CONFIGURE_APPLICATION_NEEDS_CONSOLE_DRIVER
#define CONFIGURE_MICROSECONDS_PER_TICK 1000
#ifdef RTEMS_SMP
#define CONFIGURE_MAXIMUM_PROCESSORS 4
#define CONFIGURE_SCHEDULER_PRIORITY_AFFINITY_SMP
#endif
/* One task and one descriptor are spare, for a trace output. */
#define CONFIGURE_MAXIMUM_TASKS 8
#define CONFIGURE_MAXIMUM_FILE_DESCRIPTORS 4
#define CONFIGURE_MAXIMUM_POSIX_THREADS 1
#define CONFIGURE_MAXIMUM_SEMAPHORES 3
#define CONFIGURE_MAXIMUM_PERIODS 2
#define CONFIGURE_MAXIMUM_MESSAGE_QUEUES 1
#define CONFIGURE_MESSAGE_BUFFER_MEMORY CONFIGURE_MESSAGE_BUFFERS_FOR_QUEUE(8, sizeof(uint32_t))
#define CONFIGURE_RECORD_PER_PROCESSOR_ITEMS 128
#define CONFIGURE_INITIAL_EXTENSIONS                                                               \
    {                                                                                              \
        .thread_switch = count_switch                                                              \
    }
#define CONFIGURE_RTEMS_INIT_TASKS_TABLE
#define CONFIGURE_INIT_TASK_ENTRY_POINT init_task
#define CONFIGURE_INIT_TASK_PRIORITY INIT_PRIORITY
#define CONFIGURE_INIT_TASK_INITIAL_MODES RTEMS_DEFAULT_MODES
#define CONFIGURE_INIT_TASK_ATTRIBUTES RTEMS_FLOATING_POINT
#define CONFIGURE_INIT
#include <rtems/confdefs.h>
