/* What reading needs of the program around it, be that a command or a user of the library. */
#ifndef CONTRAIL_SETUP_FRONT_END_H
#define CONTRAIL_SETUP_FRONT_END_H

#include "base/progress.h"
#include "base/report.h"

#include <signal.h>

struct front_end {
    struct progress *progress; /* Optional. */
    struct report notices;     /* Hears where a live input's bytes are kept. */

    /* Optional, and called before a live input is opened. Each is as in os/process.h. */
    const volatile sig_atomic_t *(*catch_interrupt)(void);
    void (*survive_failed_writes)(void);
};

#endif
