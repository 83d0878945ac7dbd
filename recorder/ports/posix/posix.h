/* What the files of the POSIX port share. */
#ifndef CONTRAIL_POSIX_H
#define CONTRAIL_POSIX_H

#include "../../core/core.h"

#include <contrail/files.h>

#include <sys/stat.h>

/* ---- start.c ---- */

/* The handler of the signals whose default action kills the process. */
void contrail_posix_die(int number);

/* ---- threads.c ---- */

void contrail_posix_threads_init(void);
void contrail_posix_threads_reset_after_fork(void);

#define CONTRAIL_SPARE_STACK_SIZE ((size_t)64 * 1024)

/* For the handler of a stack overflow in this thread, unless it has a stack for that. */
void contrail_posix_offer_spare_stack(void *memory);

/* ---- capture_file.c ---- */

struct contrail_capture_file {
    struct contrail_sink sink;
    struct contrail_file_sink file;
    const char *path; /* Borrowed. */
    struct stat status;
};

/*
 * An earlier capture becomes PATH.old. Fails with EEXIST if that would cost anything else, and with
 * EWOULDBLOCK if another process, which may have started this one, is writing the file.
 */
bool contrail_capture_file_init(struct contrail_capture_file *capture, const char *path);
void contrail_capture_file_deinit(struct contrail_capture_file *capture);

bool contrail_posix_is_open_on(int descriptor, const struct stat *file);

/* ---- output.c ---- */

/* Opens the output and starts the thread that drains into it. */
void contrail_posix_output_init(const char *path);
void contrail_posix_output_reset_after_fork(void);

/* Writes out everything and stops recording. Signal handlers may call it. */
void contrail_posix_finish(void);

/* Prints "contrail: WHAT: REASON" on standard error. Signal handlers may call it. */
void contrail_posix_complain(const char *what, const char *reason);

/* ---- objects.c ---- */

void contrail_posix_find_build_id(struct contrail_config *config);

/* If any event is of a function, records where the program and its libraries are loaded. */
void contrail_posix_record_objects(void);

/* A forked child records them again in the first ring that it takes, and so only if it records. */
void contrail_posix_objects_reset_after_fork(void);
void contrail_posix_repeat_objects(struct contrail_ring *ring);

#endif
