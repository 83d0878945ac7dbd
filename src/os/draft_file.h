/* A file that has no name until it is whole. A process writes one at a time. */
#ifndef CONTRAIL_OS_DRAFT_FILE_H
#define CONTRAIL_OS_DRAFT_FILE_H

#include <stdbool.h>

struct draft_file {
    int fd;
    char *final_path; /* Where any symbolic link leads. */
    char *draft_path;
    bool is_named;
};

/* Where these fail, errno says why. */
bool draft_file_init(struct draft_file *draft, const char *path, unsigned permissions);
bool draft_file_commit(struct draft_file *draft);

/* Removes what was not committed. */
void draft_file_deinit(struct draft_file *draft);

#endif
