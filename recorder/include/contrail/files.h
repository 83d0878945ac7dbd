/* Transports over file descriptors, for systems that have them: transports/files.c. */
#ifndef CONTRAIL_FILES_H
#define CONTRAIL_FILES_H

#include <contrail/transport.h>

/* A file, a serial device or a socket, blocking or not. */
struct contrail_file_sink {
    struct contrail_sink sink;
    int descriptor;
    int error; /* The errno of the first write that failed, or 0. */
    /* Private. */
    size_t part_size; /* In a directory: what has been written of a packet or a declaration. */
};

CONTRAIL_EXTERN void contrail_file_sink_init(struct contrail_file_sink *file, int descriptor);

struct contrail_file_directory {
    struct contrail_directory directory; /* Drain and finish this. */
    /* Private. */
    const char *path;
    struct contrail_file_sink files[CONTRAIL_RING_COUNT + 1];
};

/* Borrows the path. Returns false, with errno set, if it cannot be made or has a trace already. */
CONTRAIL_EXTERN bool contrail_file_directory_init(struct contrail_file_directory *files,
                                                  const char *path);
CONTRAIL_EXTERN void contrail_file_directory_deinit(struct contrail_file_directory *files);

#endif
