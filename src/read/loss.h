/* What is missing among the events. */
#ifndef CONTRAIL_READ_LOSS_H
#define CONTRAIL_READ_LOSS_H

#include "ctf/decode/event.h"

struct trace_directory {
    const char *path;
    const struct schema *schema;
    GPtrArray *stream_paths;
};

struct loss {
    const struct stream_origin *origin;
    const struct packet *packet; /* The one that counts it, until the next read. NULL for damage. */
    int64_t cpu;                 /* Or CPU_UNKNOWN. */
    uint64_t events;             /* That the tracer discarded. */
    uint64_t packets;            /* Missing from the sequence. */
    bool is_damage; /* Bytes were unreadable, and nobody knows how many events they held. */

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

#endif
