/* What the user should hear about an input, short of a failure. The library never prints. */
#ifndef CONTRAIL_BASE_REPORT_H
#define CONTRAIL_BASE_REPORT_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum report_level {
    REPORT_SUMMARY, /* What the input was. */
    REPORT_WARNING, /* Loss that the target counted, doubt about time, a fatal error. */
    REPORT_DAMAGE,  /* Part of the input was unreadable: exit status 3. */
};

struct report {
    /* The text is one line and may quote the input, so escape it before showing it. Optional. */
    void (*show)(void *context, enum report_level level, const char *text);
    void *context;
    uint64_t damage_count;
    bool has_unplaced_damage; /* No event or loss says where some of it lies, as for a lost file. */
    bool has_step_back;       /* Time goes back within some stream. */
};

/* Damage past this many places is counted but not shown. */
#define REPORT_DAMAGE_SHOWN 20

void report_add(struct report *report, enum report_level level, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

#endif
