/* Calls to RTEMS's own event recording. They still reach its rings, if it has any. */
#include "port.h"

#include <rtems/record.h>

WRAP(rtems_record_produce);
WRAP(rtems_record_produce_2);
WRAP(rtems_record_produce_n);

/* The host knows the numbers of this version of the records. */
_Static_assert(RTEMS_RECORD_THE_VERSION == 10, "RTEMS has renumbered its events");

CONTRAIL_LOCAL_(rtems_record, record_item, "rtems_record", CONTRAIL_KIND_SYSTEM, 0, "",
                CONTRAIL_U64(data), CONTRAIL_U16(event));

static bool has_stock_rings(void)
{
    return _Per_CPU_Get_by_index(0)->record != NULL;
}

/* What RTEMS's record extensions would add is in the trace already. */
static bool is_redundant(rtems_record_event event)
{
    return event == RTEMS_RECORD_THREAD_SWITCH_OUT || event == RTEMS_RECORD_THREAD_CREATE ||
           event == RTEMS_RECORD_UPTIME_LOW;
}

void __wrap_rtems_record_produce(rtems_record_event event, rtems_record_data data)
{
    record_item(data, (uint16_t)event);
    if (has_stock_rings())
        __real_rtems_record_produce(event, data);
}

void __wrap_rtems_record_produce_2(rtems_record_event event_0, rtems_record_data data_0,
                                   rtems_record_event event_1, rtems_record_data data_1)
{
    const rtems_record_item items[] = {{event_0, data_0}, {event_1, data_1}};
    __wrap_rtems_record_produce_n(items, RTEMS_ARRAY_SIZE(items));
}

void __wrap_rtems_record_produce_n(const rtems_record_item *items, size_t count)
{
    /* Masked, so that the items stay together as RTEMS promises. */
    ISR_Level level;
    _ISR_Local_disable(level);
    for (size_t i = 0; i < count && !is_redundant(items[0].event); i++)
        record_item(items[i].data, (uint16_t)items[i].event);
    _ISR_Local_enable(level);
    if (has_stock_rings())
        __real_rtems_record_produce_n(items, count);
}
