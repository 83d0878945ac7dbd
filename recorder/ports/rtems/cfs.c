/* NASA's core Flight System: its performance markers, and the names that OSAL gives to objects. */
#include "port.h"

/* Without the framework's headers. Nothing refers to these wrappers in other programs. */
void CFE_ES_PerfLogAdd(uint32_t marker, uint32_t is_exit);
int32_t OS_QueueCreate(void *id, const char *name, size_t depth, size_t size, uint32_t flags);
int32_t OS_MutSemCreate(void *id, const char *name, uint32_t options);
int32_t OS_BinSemCreate(void *id, const char *name, uint32_t count, uint32_t options);
int32_t OS_CountSemCreate(void *id, const char *name, uint32_t count, uint32_t options);

/* X(name, number) for each marker that has a name. */
#ifndef CONTRAIL_CFS_MARKERS
#define CONTRAIL_CFS_MARKERS(X)
#endif

#define DECLARE_SPAN(name, number) CONTRAIL_SPAN(name, "");
CONTRAIL_CFS_MARKERS(DECLARE_SPAN)

CONTRAIL_EVENT(perf_entry, "", CONTRAIL_U32(marker));
CONTRAIL_EVENT(perf_exit, "", CONTRAIL_U32(marker));

#define RECORD_SPAN(name, number)                                                                  \
    case number:                                                                                   \
        is_exit ? contrail_end_##name() : contrail_begin_##name();                                 \
        break;

WRAP_CALL(CFE_ES_PerfLogAdd);

void __wrap_CFE_ES_PerfLogAdd(uint32_t marker, uint32_t is_exit)
{
    switch (marker) {
        CONTRAIL_CFS_MARKERS(RECORD_SPAN)
    default:
        is_exit ? contrail_record_perf_exit(marker) : contrail_record_perf_entry(marker);
    }
    __real_CFE_ES_PerfLogAdd(marker, is_exit);
}

#define WRAP_CREATE(function, parameters, arguments)                                               \
    WRAP_CALL(function);                                                                           \
    int32_t __wrap_##function parameters                                                           \
    {                                                                                              \
        contrail_rtems_hint_set(&contrail_rtems_next_name, name);                                  \
        int32_t status = __real_##function arguments;                                              \
        contrail_rtems_hint_clear(&contrail_rtems_next_name);                                      \
        return status;                                                                             \
    }

WRAP_CREATE(OS_QueueCreate, (void *id, const char *name, size_t depth, size_t size, uint32_t flags),
            (id, name, depth, size, flags))
WRAP_CREATE(OS_MutSemCreate, (void *id, const char *name, uint32_t options), (id, name, options))
WRAP_CREATE(OS_BinSemCreate, (void *id, const char *name, uint32_t count, uint32_t options),
            (id, name, count, options))
WRAP_CREATE(OS_CountSemCreate, (void *id, const char *name, uint32_t count, uint32_t options),
            (id, name, count, options))
