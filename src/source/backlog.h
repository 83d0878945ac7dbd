/* Bytes that cannot be read again, kept whole: in memory, and past 16 MiB in a temporary file. */
#ifndef CONTRAIL_SOURCE_BACKLOG_H
#define CONTRAIL_SOURCE_BACKLOG_H

#include "base/auto.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct backlog {
    GByteArray *start; /* All of them, unless there is a spool. */
    uint64_t size;
    struct spool *spool;
};

struct backlog *backlog_create(void);
void backlog_destroy(struct backlog *backlog);
DEFINE_AUTO(backlog)

bool backlog_append(struct backlog *backlog, const uint8_t *bytes, size_t size, GError **error);

/* The result may borrow from the backlog. */
GBytes *backlog_map(const struct backlog *backlog, GError **error);

#endif
