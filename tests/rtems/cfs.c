/* Stands for an application of cFS, and with FRAMEWORK defined for the framework. */
#include <rtems.h>

void CFE_ES_PerfLogAdd(uint32_t marker, uint32_t is_exit);
int32_t OS_QueueCreate(rtems_id *id, const char *name, size_t depth, size_t size, uint32_t flags);

#ifdef FRAMEWORK

void CFE_ES_PerfLogAdd(uint32_t marker, uint32_t is_exit)
{
    (void)marker;
    (void)is_exit;
}

/* OSAL gives RTEMS a number in place of the name. */
int32_t OS_QueueCreate(rtems_id *id, const char *name, size_t depth, size_t size, uint32_t flags)
{
    (void)name;
    return rtems_message_queue_create(0x20001, depth, size, flags, id);
}

#else

#include "system.h"

static void run(void)
{
    rtems_id pipe;
    CHECK(OS_QueueCreate(&pipe, "SAMPLE_CMD_PIPE", 4, 1, 0));
    CFE_ES_PerfLogAdd(91, 0);
    CHECK(rtems_message_queue_send(pipe, "x", 1));
    CFE_ES_PerfLogAdd(3, 0);
    CFE_ES_PerfLogAdd(91, 1);
}

#endif
