/* Prints the application's counts, and RTEMS's own CPU usage and period statistics. */
#include "flight.h"

#include <rtems/score/threadimpl.h>

#include <inttypes.h>
#include <stdio.h>

#define MAX_INDEX 16

static uint32_t switch_ins[OBJECTS_APIS_LAST + 1][MAX_INDEX];

static uint32_t *switch_ins_of(const rtems_tcb *thread)
{
    rtems_id id = thread->Object.id;
    return &switch_ins[rtems_object_id_get_api(id)][rtems_object_id_get_index(id) % MAX_INDEX];
}

void count_switch(rtems_tcb *executing, rtems_tcb *heir)
{
    (void)executing;
    ++*switch_ins_of(heir);
}

static uint64_t to_ns(const struct timespec *time)
{
    return (uint64_t)time->tv_sec * 1000000000 + (uint64_t)time->tv_nsec;
}

/* Only threads that have come to rest have final figures. */
static bool print_thread(rtems_tcb *thread, void *unused)
{
    (void)unused;
    char name[32];
    _Thread_Get_name(thread, name, sizeof name);
    Timestamp_Control used = _Thread_Get_CPU_time_used(thread);
    if (thread->current_state & ~(STATES_WAITING_FOR_TIME | STATES_WAITING_FOR_MUTEX))
        printf("flight: thread id=%" PRIu32 " switch_ins=%" PRIu32 " cpu_ns=%" PRIu64 " name=%s\n",
               thread->Object.id, *switch_ins_of(thread), _Timestamp_Get_as_nanoseconds(&used),
               name);
    return false;
}

static void print_period(const struct periodic *periodic)
{
    const rtems_rate_monotonic_period_statistics *statistics = &periodic->statistics;
    printf("flight: period id=%" PRIu32 " jobs=%" PRIu32 " timeouts=%" PRIu32 " count=%" PRIu32
           " missed=%" PRIu32 " min_wall_ns=%" PRIu64 " max_wall_ns=%" PRIu64 "\n",
           periodic->thread, periodic->jobs, periodic->timeouts, statistics->count,
           statistics->missed_count, to_ns(&statistics->min_wall_time),
           to_ns(&statistics->max_wall_time));
}

void print_report(void)
{
    printf("flight: run rtems=%d cpus=%" PRIu32 "\n", __RTEMS_MAJOR__,
           rtems_scheduler_get_processor_maximum());
    rtems_task_iterate(print_thread, NULL);
    print_period(&flight.acs);
    print_period(&flight.nav);
    printf("flight: queue sent=%" PRIu32 " received=%" PRIu32 "\n", flight.sent, flight.received);
    printf("flight: inversion wait_ns=%" PRIu64 "\n", flight.longest_bus_wait_ns);
}
