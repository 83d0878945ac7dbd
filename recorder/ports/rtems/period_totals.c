/*
 * RTEMS's period statistics, added up for each thread. They must leave out no job since the boot,
 * so those of deleted periods are kept, and if that cannot be done none are recorded.
 */
#include "port.h"

#include <rtems/rtems/ratemonimpl.h>

#define MAX_THREADS 32

WRAP_CALL(rtems_rate_monotonic_reset_statistics);

CONTRAIL_DEFINE(period_totals);

struct totals {
    uint64_t period_ns;
    Timestamp_Control max_response;
    Timestamp_Control max_execution;
    Objects_Id thread; /* 0 in an unused entry. */
    uint32_t count;
    uint32_t missed;
};

static struct totals of_deleted_periods[MAX_THREADS];
static bool is_incomplete;

RTEMS_INTERRUPT_LOCK_DEFINE(static, totals_lock, "Contrail periods")

/* RTEMS counts a miss when the job ends, so those of unfinished jobs are added. */
static void add(struct totals *totals, const Rate_monotonic_Control *period)
{
    const Rate_monotonic_Statistics *counted = &period->Statistics;
    totals->thread = period->owner->Object.id;
    totals->period_ns = contrail_rtems_period_ns(period);
    totals->max_response = MAX(totals->max_response, counted->max_wall_time);
    totals->max_execution = MAX(totals->max_execution, counted->max_cpu_time);
    totals->count += counted->count;
    totals->missed += counted->missed_count + period->postponed_jobs;
}

static struct totals *find_entry(Objects_Id thread)
{
    for (size_t i = 0; i < MAX_THREADS; i++)
        if (of_deleted_periods[i].thread == thread)
            return &of_deleted_periods[i];
    return NULL;
}

void contrail_rtems_keep_totals(const Rate_monotonic_Control *period)
{
    /* Right after a miss, the cancellation may have wiped out one that RTEMS had not counted. */
    if (period->latest_deadline != 0 && period->latest_deadline == period->Timer.expire)
        is_incomplete = true;
    if (_Objects_Get_no_protection(period->Object.id, &_Rate_monotonic_Information) ||
        period->Statistics.count == 0)
        return;
    rtems_interrupt_lock_context context;
    rtems_interrupt_lock_acquire(&totals_lock, &context);
    struct totals *totals = find_entry(period->owner->Object.id) ?: find_entry(0);
    if (totals)
        add(totals, period);
    else
        is_incomplete = true;
    rtems_interrupt_lock_release(&totals_lock, &context);
}

void contrail_rtems_report_periods(Objects_Id thread)
{
    const struct totals *kept = find_entry(thread);
    struct totals totals = kept ? *kept : (struct totals){0};
    const Objects_Information *periods = &_Rate_monotonic_Information;
    for (Objects_Id id = first_id_of(periods); id <= periods->maximum_id; id++) {
        ISR_lock_Context context;
        const Rate_monotonic_Control *period = _Rate_monotonic_Get(id, &context);
        if (!period)
            continue;
        if (period->owner->Object.id == thread)
            add(&totals, period);
        _ISR_lock_ISR_enable(&context);
    }
    if (!is_incomplete && (totals.count > 0 || totals.missed > 0))
        CONTRAIL_REPORT(contrail_period_totals(
            totals.period_ns, _Timestamp_Get_as_nanoseconds(&totals.max_response),
            _Timestamp_Get_as_nanoseconds(&totals.max_execution), thread, totals.count,
            totals.missed, contrail_rtems_max_ns_since_tick()));
}

void contrail_rtems_report_last_periods(Objects_Id thread)
{
    contrail_rtems_report_periods(thread);
    rtems_interrupt_lock_context context;
    rtems_interrupt_lock_acquire(&totals_lock, &context);
    struct totals *kept = find_entry(thread);
    if (kept)
        *kept = (struct totals){0};
    rtems_interrupt_lock_release(&totals_lock, &context);
}

rtems_status_code __wrap_rtems_rate_monotonic_reset_statistics(rtems_id id)
{
    is_incomplete = true;
    return __real_rtems_rate_monotonic_reset_statistics(id);
}
