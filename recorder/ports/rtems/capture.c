/* The capture engine's records travel as events. The host makes a recording of their own of them.
 */
#include "port.h"

#include <contrail/watch.h>

#include <rtems/capture.h>

/* Between flushes: so few that they fit in the ring beside whatever else is being recorded. */
#define BATCH_SIZE (CONTRAIL_RTEMS_RING_SIZE / 8 / 40)

/* `events` is the engine's: flags and both priorities. The name is set in a task's description. */
CONTRAIL_LOCAL_(rtems_capture, record_capture, "rtems_capture", CONTRAIL_KIND_SYSTEM, 0, "",
                CONTRAIL_U64(time_ns), CONTRAIL_U32(thread), CONTRAIL_U32(events),
                CONTRAIL_U32(cpu), CONTRAIL_STRING(name));

static const void *export_record(const void *bytes, uint32_t cpu)
{
    rtems_capture_record record;
    const void *rest = rtems_capture_record_extract(bytes, &record, sizeof record);
    char name[CONTRAIL_NAME_SIZE] = "";
    if (record.events >> RTEMS_CAPTURE_EVENT_START == 0 &&
        record.size >= sizeof record + sizeof(rtems_capture_task_record)) {
        rtems_capture_task_record task;
        rtems_capture_record_extract(rest, &task, sizeof task);
        /* The engine has no names for POSIX threads, but those that still live do. */
        if (_Objects_Get_API(record.task_id) == OBJECTS_POSIX_API)
            rtems_object_get_name(record.task_id, sizeof name, name);
        else
            _Objects_Name_to_string((Objects_Name){.name_u32 = task.name}, false, name,
                                    sizeof name);
    }
    record_capture(record.time, record.task_id, record.events, cpu, name);
    return (const char *)bytes + record.size;
}

static rtems_status_code export_cpu(uint32_t cpu)
{
    for (;;) {
        size_t count;
        const void *records;
        rtems_status_code status = rtems_capture_read(cpu, &count, &records);
        if (status != RTEMS_SUCCESSFUL)
            return status;
        count = MIN(count, MAX(BATCH_SIZE, 1));
        for (size_t i = 0; i < count; i++)
            records = export_record(records, cpu);
        rtems_capture_release(cpu, (uint32_t)count);
        if (count == 0)
            return RTEMS_SUCCESSFUL;
        if (!contrail_rtems_flush())
            return RTEMS_IO_ERROR;
    }
}

rtems_status_code contrail_rtems_export_capture(void)
{
    /* A paused recorder would drop them, and so would a full ring. */
    if (contrail_is_paused())
        return RTEMS_INCORRECT_STATE;
    if (!contrail_rtems_flush())
        return RTEMS_IO_ERROR;
    contrail_event_set(&contrail_event_rtems_capture, CONTRAIL_ON);
    rtems_status_code status = RTEMS_SUCCESSFUL;
    uint32_t cpu_count = rtems_scheduler_get_processor_maximum();
    for (uint32_t cpu = 0; cpu < cpu_count && status == RTEMS_SUCCESSFUL; cpu++)
        status = export_cpu(cpu);
    return status;
}
