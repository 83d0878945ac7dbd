/*
 * The waist. Every importer turns its input into schemas and CTF packets and pushes them here;
 * behind it is either a trace directory or the decoder.
 */
#ifndef CONTRAIL_CTF_PACKET_SINK_H
#define CONTRAIL_CTF_PACKET_SINK_H

#include "ctf/schema/schema.h"

#include <stddef.h>

/* Bytes that a sink may read past the end of a block, so that it can load whole words. */
#define PACKET_BLOCK_SLACK 64

/* One or more whole packets of one stream. */
struct packet_block {
    size_t size;
    size_t capacity;
    uint8_t data[];
};

struct trace_description {
    /*
     * Counts from 1. Each boot of the target is a recording with its own time line, and ends
     * before the next begins. Its traces share a clock.
     */
    unsigned recording;
    const char *name; /* "kernel", "ust": the directory within the recording. */
    /* Has grown to describe a block by the time that block is pushed. */
    const struct schema *schema;
    unsigned stream_count;
};

/*
 * Calls come from one thread at a time, and to a sink that wants marks from that of import_step().
 * They cannot fail, which keeps error paths out of the event loops.
 * A sink that is in trouble sets `error` and discards what follows, and the import stops.
 */
struct packet_sink {
    /* Returns the sink's handle for the trace. The schema lives until end_trace() returns. */
    void *(*begin_trace)(struct packet_sink *sink, const struct trace_description *description);
    /* Returns an empty block, from g_malloc(), of at least this capacity plus the slack. */
    struct packet_block *(*take_block)(struct packet_sink *sink, size_t capacity);
    /* Takes the block over. */
    void (*push_block)(struct packet_sink *sink, void *trace, unsigned stream,
                       struct packet_block *block);
    /*
     * Promises that no later block of the recording, in any trace that has begun or will begin,
     * has an event before this time. It lets a merge go on past a quiet stream.
     */
    void (*mark)(struct packet_sink *sink, uint64_t time_ns);
    void (*end_trace)(struct packet_sink *sink, void *trace);

    /* The sink merges by time, so it needs marks at short intervals even from a file. */
    bool wants_marks;
    /* A write may be killed at any page boundary, so packets should not cross one. */
    bool wants_whole_pages;
    /* Each stream becomes a file, which may later go missing. */
    bool writes_files;
    /* As of a live input's last flush: at least so many records have come and wait for more. */
    uint64_t held_records;
    GError *error;
};

#endif
