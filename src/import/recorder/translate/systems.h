/* What differs from one RTOS to the next: its thread states and its idle threads. */
#ifndef CONTRAIL_IMPORT_RECORDER_TRANSLATE_SYSTEMS_H
#define CONTRAIL_IMPORT_RECORDER_TRANSLATE_SYSTEMS_H

#include "vocab/writer.h"

struct system {
    const char *name;
    const struct wait_reason *reasons; /* Up to one with no name. */
    unsigned (*find_reason)(uint32_t state);
    bool (*is_idle)(uint32_t thread);
    unsigned ended_reason;
    bool marks_handler_wakes; /* With CONTRAIL_WOKEN_BY_HANDLER. */
};

/* A system that we do not know gets the states of enum contrail_thread_state. */
const struct system *system_find(const char *name);

#endif
