/* What gives the merge its streams: trace directories, or an import. Private to read/. */
#ifndef CONTRAIL_READ_FEED_H
#define CONTRAIL_READ_FEED_H

#include "read/reader_options.h"
#include "read/stream.h"

/* Streams on one time line. */
struct recording {
    unsigned number;
    GPtrArray *streams;
    bool is_complete;
    int64_t horizon_ns; /* Until it is complete: all events before this time have arrived. */
};

struct feed {
    struct report *report;
    struct progress *progress;
    uint64_t size_bytes; /* 0 if it is not known. */
    struct planner *planner;
    struct burst_store store;
    GPtrArray *schemas;
    GPtrArray *recordings;
    GPtrArray *origins;
    GPtrArray *boots;
    GHashTable *boot_counts; /* By the machine's name. */
    GPtrArray *directories;
    GStringChunk *names;
    bool separates_boots;
    bool is_live;
    bool is_link;
    bool is_done;
    uint64_t held_records; /* As a packet sink's. */

    /* Reads more input. Not called once the feed is done. */
    bool (*step)(struct feed *feed, GError **error);
    void *state;
    GDestroyNotify destroy_state;
};

void feed_init(struct feed *feed, const struct reader_options *options, struct report *report);
void feed_deinit(struct feed *feed);

/* Takes the schema over. */
struct trace_plan *feed_add_schema(struct feed *feed, struct schema *schema, GError **error);
struct trace_directory *feed_add_directory(struct feed *feed, const char *path,
                                           const struct schema *schema);
const struct boot *feed_add_boot(struct feed *feed, const char *machine, const char *input);
struct recording *feed_add_recording(struct feed *feed);
struct stream *feed_add_stream(struct feed *feed, struct recording *recording, const char *name,
                               const char *trace_name, const struct schema *schema);

/* Orders the recording's traces as Babeltrace does for events of the same time. */
void recording_rank_traces(struct recording *recording);

/* A path may also be an archive. */
bool feed_open_directories(struct feed *feed, const char *const *paths, GError **error);
/* With the options' metadata. */
bool feed_open_lone_stream(struct feed *feed, const char *input,
                           const struct reader_options *options, GError **error);
/* The same, once that is loaded, for what is no plain file. */
bool feed_open_lone_source(struct feed *feed, const char *input, struct trace_plan *trace,
                           const struct source_options *options, GError **error);
bool feed_open_import(struct feed *feed, const char *input, const struct reader_options *options,
                      GError **error);
/* Takes the reader over. */
struct reader;
void feed_open_translation(struct feed *feed, struct reader *original, const char *input);

#endif
