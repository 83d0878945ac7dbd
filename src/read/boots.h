/* Finds which traces come from the same boot of the same machine. Private to read/. */
#ifndef CONTRAIL_READ_BOOTS_H
#define CONTRAIL_READ_BOOTS_H

#include "read/feed.h"

/* A trace directory, with any rotated chunks that continue it. */
struct found_trace {
    const char *input;
    const char *path;
    const struct schema *schema;
    GPtrArray *streams;
    struct found_trace *earlier_chunk; /* If it is itself such a chunk. */
};

/* New text, which is the same for traces that may be of one boot. */
char *boots_identify(const struct schema *schema, const char *trace_path);
bool boots_is_of_kernel(const struct schema *schema);
size_t count_shared_directories(const char *left, const char *right);

/* Gives each stream of each `struct found_trace` its boot. */
void boots_assign(struct feed *feed, const GPtrArray *traces);

/* Gives each boot a recording of its own. */
void boots_separate(struct feed *feed);

#endif
