/* What the user is told of a recording. */
#ifndef CONTRAIL_IMPORT_RTEMS_TRANSLATE_SUMMARY_H
#define CONTRAIL_IMPORT_RTEMS_TRANSLATE_SUMMARY_H

#include "vocab/store.h"

enum {
    FATAL_ERROR_LIMIT = 4
};

struct fatal_error {
    int64_t time_ns;
    uint64_t source;
    uint64_t code;
    unsigned cpu;
    uint32_t thread_id; /* 0 if it is not known. */
    char thread_name[THREAD_NAME_SIZE];
};

struct translation_summary {
    uint64_t event_count;
    int64_t first_ns;
    int64_t last_ns;
    uint64_t lost_count;
    uint64_t gap_count;
    uint64_t doubt_count;
    int64_t first_doubt_ns;
    struct fatal_error fatal_errors[FATAL_ERROR_LIMIT];
    size_t fatal_count;
};

#endif
