/* Files, by descriptor. Where there is no GError, errno says why a call failed. */
#ifndef CONTRAIL_OS_FILE_H
#define CONTRAIL_OS_FILE_H

#include "base/progress.h"

#include <glib.h>

enum {
    STANDARD_INPUT,
    STANDARD_OUTPUT,
    STANDARD_ERROR,
};

enum file_kind {
    FILE_OTHER,
    FILE_REGULAR,
    FILE_DIRECTORY,
};

struct file_status {
    enum file_kind kind;
    unsigned permissions;
    uint64_t size;
    uint64_t birth_ns; /* 0 if the file system does not keep it. */
    uint64_t device;   /* With the next, it is the same under every name of the file. */
    uint64_t inode;
};

/* Follows links. With no path, it tells of the descriptor. */
bool file_examine(const char *path, int fd, struct file_status *status);
/* Text that is the same under every name of a file, and for no other file. */
char *file_identity(const struct file_status *status);

/*
 * After this, a command cannot replace a file that it reads, under whatever names it meets it.
 * Whichever comes second fails: opening it as an input, or announcing it as an output.
 */
void file_guard_inputs(void);
/* Announce an output as early as possible, and again just before it is replaced. */
bool file_announce_output(const char *path, GError **error);
/* Neither needs the file to exist. */
bool file_announce_input(const char *path, GError **error);

/* These return a descriptor, or -1. The first two announce an input, and `status` may be NULL. */
int file_open(const char *path, struct file_status *status, GError **error);
int file_open_standard_input(GError **error);
int file_open_again(const char *path, struct file_status *status, GError **error);
int file_create(const char *path); /* It must be new. */
int file_overwrite(const char *path);
int file_from_memory(GBytes *contents); /* A nameless one, for a library that reads only files. */

/* Does nothing with -1. A write may fail as late as this. */
bool file_close(int fd);
void file_close_auto(const int *fd);
#define AUTO_FD __attribute__((cleanup(file_close_auto))) int

/* Both return the count, or -1. The second gives less only at the end of the file. */
gssize file_read(int fd, void *bytes, size_t size);
gssize file_read_at(int fd, uint64_t offset, void *bytes, size_t size);
bool file_write_all(int fd, const void *bytes, size_t size);

/* A copy, since a mapping would end the process if the file shrank. A zero byte follows it. */
GBytes *file_load(const char *path, GError **error);
/* The same for a file that this command has made, and may replace. */
GBytes *file_load_own(const char *path, GError **error);

/* To recognise a regular file by, without taking it for an input. Returns 0 for anything else. */
size_t file_peek(const char *path, void *bytes, size_t size);

/* Adds all of the bytes or none, and creates the file if need be. */
bool file_append(const char *path, const void *bytes, size_t size, GError **error);
bool file_copy(const char *from, const char *to, struct progress *progress, GError **error);

/* A symbolic one. */
bool file_make_link(const char *target, const char *path);

void file_remove(const char *path);
void file_remove_directory(const char *path); /* Only if it is empty. */
/* It follows no link. */
void file_remove_tree(const char *path);

/* Until `*fd` is closed. Fails only if another process holds the lock: not all can be locked. */
bool file_lock_directory(const char *path, int *fd);
bool file_is_writable(const char *path);

/* The absolute path, with links resolved if it exists. */
char *file_resolve(const char *path);

/* Of the file system, as far as this user may fill it. */
bool file_measure_space(int fd, uint64_t *free_bytes, uint64_t *total_bytes);

bool file_is_terminal(int fd);
bool file_can_seek(int fd);

#endif
