/* A target that a GDB server holds halted for us. Nothing here can write to its memory. */
#ifndef CONTRAIL_SOURCE_GDB_TARGET_H
#define CONTRAIL_SOURCE_GDB_TARGET_H

#include "source/source.h"

/*
 * `url` is gdb://HOST:PORT, which ?leave=running or ?leave=halted may follow. It is borrowed.
 * Until the target is destroyed, and so let go, Ctrl-C only makes reading fail.
 */
struct gdb_target *gdb_target_create(const char *url, const struct source_options *options,
                                     struct report *report, GError **error);
void gdb_target_destroy(struct gdb_target *target);
DEFINE_AUTO(gdb_target)

/* Fails with ERROR_INVALID if only that memory cannot be read, and the next may well be. */
bool gdb_target_read(struct gdb_target *target, uint64_t address, uint8_t *bytes, size_t size,
                     GError **error);

#endif
