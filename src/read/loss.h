/* What is missing among the events. */
#ifndef CONTRAIL_READ_LOSS_H
#define CONTRAIL_READ_LOSS_H

#include "base/loss_total.h"
#include "ctf/decode/event.h"

struct trace_directory {
    const char *path;
    const struct schema *schema;
    GPtrArray *stream_paths;
};

enum loss_kind {
    LOSS_IN_STREAM, /* Discarded events, missing packets, or damage. */

    /* The rest come only to a reader that `wants_edges`, and count nothing. */
    LOSS_BEFORE_STREAM, /* Its data begins at `end_ns`: with its first packet, or else event. */
    LOSS_AFTER_STREAM,  /* Its data ends at `begin_ns`: with its last packet, or else event. */
    LOSS_STEP_BACK,     /* An event at `begin_ns` is followed by one at the earlier `end_ns`. */
};

struct loss {
    enum loss_kind kind;
    const struct stream_origin *origin;
    const struct packet *packet; /* The one that counts it, until the next read. NULL for damage. */
    int64_t cpu;                 /* Or CPU_UNKNOWN. */
    uint64_t events;             /* That the tracer discarded. */
    uint64_t packets;            /* Missing from the sequence. */
    bool is_damage;      /* Bytes were unreadable, and nobody knows how many events they held. */
    bool may_hide_wraps; /* Nor how often a narrow time stamp went round meanwhile. */

    /*
     * The loss lies between `begin_ns` and `end_ns`, which is all that CTF promises. Contrail's
     * importers end a packet at each gap, so theirs is over by `resume_ns`. After damage, the
     * stream's next event marks the end, and all three are equal.
     */
    bool has_time;
    uint64_t begin_cycles;
    int64_t clock_offset_ns;
    int64_t begin_ns;
    int64_t resume_ns;
    int64_t end_ns;
};

static inline struct loss_total loss_amount(const struct loss *loss)
{
    return (struct loss_total){loss->events, loss->packets, loss->kind == LOSS_IN_STREAM};
}

#endif
