#ifndef CONTRAIL_BASE_FILE_H
#define CONTRAIL_BASE_FILE_H

#include <glib.h>
#include <stdbool.h>
#include <stddef.h>

/* write(2) until all is written. On failure, errno says why. */
bool file_write_all(int fd, const void *bytes, size_t size);

#endif
