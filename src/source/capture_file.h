/* Keeps the raw bytes of a live input as they arrive, since a run cannot be repeated. */
#ifndef CONTRAIL_SOURCE_CAPTURE_FILE_H
#define CONTRAIL_SOURCE_CAPTURE_FILE_H

#include "base/report.h"

#include <stdbool.h>

struct capture_file {
    int fd;
    char *path;
    uint64_t size;

    /* NULL if the file is another's, who sees to its room and its messages. */
    struct report *report;
    bool is_asked_for; /* A failed write then fails the command. */
    uint64_t checked_size;
};

/*
 * Creates a new file. With no path, it is named after the time and the input, in the user's state
 * directory. It fails if the disk is nearly full.
 */
struct capture_file *capture_file_create(const char *path, const char *input, struct report *report,
                                         GError **error);
/* Removes the file if it is empty, or it would be in the way of the next try. */
void capture_file_destroy(struct capture_file *capture);

/* Says where at the first bytes. It stops keeping them, and warns, before the disk is full. */
bool capture_file_write(struct capture_file *capture, const void *bytes, size_t size,
                        GError **error);

#endif
