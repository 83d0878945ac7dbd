/* How far long work has come. Each function takes NULL, for work that nobody watches. */
#ifndef CONTRAIL_BASE_PROGRESS_H
#define CONTRAIL_BASE_PROGRESS_H

#include <stdbool.h>
#include <stdint.h>

/* Set the callbacks and zero the rest. */
struct progress {
    /* Called a few times a second, from any thread that works, and never for quick work. */
    void (*show)(const struct progress *progress);
    void (*hide)(void);

    const char *verb;
    uint64_t total_bytes; /* 0 for live input. */
    _Atomic uint64_t done_bytes;
    _Atomic int64_t due_us;
    _Atomic bool is_shown;
};

/* `verb` is as in "Read 12 MB". */
void progress_begin(struct progress *progress, const char *verb, uint64_t total_bytes);
void progress_add(struct progress *progress, uint64_t bytes);
void progress_reach(struct progress *progress, uint64_t done_bytes);
void progress_end(struct progress *progress);

#endif
